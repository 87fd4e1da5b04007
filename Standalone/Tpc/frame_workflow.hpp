// Time frames as the runner's workflow.
#pragma once

#include "Standalone/Runner/command.hpp"
#include "Standalone/Tpc/apparatus.hpp"

namespace gpureco::tpc::app {

class FrameWorkflow : public runner::Workflow, runner::OwnFiles {
 public:
  explicit FrameWorkflow(const Settings& settings);

  [[nodiscard]] std::unique_ptr<runner::Pipeline> open(Reconstruction& rec) const override;
  [[nodiscard]] runner::Output output(const runner::Input& input,
                                      const Results& results) const override;

  [[nodiscard]] const OwnFiles* own_files() const override { return this; }
  [[nodiscard]] std::string check(const io::Source& source,
                                  const runner::Wanted& wanted) const override;
  [[nodiscard]] std::vector<std::unique_ptr<runner::Analysis>> analyses(
      const runner::Wanted& wanted) const override;
  [[nodiscard]] Bytes event_bytes(const runner::Input& input) const override;
  [[nodiscard]] std::string file_bytes() const override { return apparatus_.fingerprint(); }

 private:
  [[nodiscard]] std::vector<io::Source> list(const std::string& path,
                                             const Logger& log) const override;
  void read(const io::Source& source, runner::Input& input) const override;
  void simulate_into(std::uint64_t seed, runner::Input& input) const override;

  Settings settings_;
  Apparatus apparatus_;
  bool has_digits_;
};

/// The two differ in the name of their input, and in whether clusters are written.
struct FramesOfDigits : FrameWorkflow {
  static runner::Description description();
  using FrameWorkflow::FrameWorkflow;
};
struct FramesOfClusters : FrameWorkflow {
  static runner::Description description();
  using FrameWorkflow::FrameWorkflow;
};

/// The command `generate`, with --frames.
bool generate_frames(runner::Session& session);

}  // namespace gpureco::tpc::app
