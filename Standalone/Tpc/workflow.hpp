// Triggered events as the runner's workflow.
#pragma once

#include "Kernels/Tpc/tracking.hpp"
#include "Standalone/Runner/workflow.hpp"
#include "Standalone/Tpc/apparatus.hpp"

namespace gpureco::tpc::app {

class Workflow : public runner::WorkflowOf<Tracking> {
 public:
  static runner::Description description();
  explicit Workflow(const Settings& settings);

  Tracking& add_chain(Reconstruction& rec) const override;
  Future<Results> submit(Tracking& chain, const Input& input,
                         const SubmitOptions& options) const override;
  [[nodiscard]] Output output(const Input& input, const Results& results) const override;

  void narrow(io::TableFormat& input) const override;
  void prepare(Input& input) const override;
  [[nodiscard]] std::vector<io::Table> simulate(std::uint64_t seed) const override;
  [[nodiscard]] std::string check(const io::Source& source,
                                  const runner::Wanted& wanted) const override;
  [[nodiscard]] std::vector<std::unique_ptr<runner::Analysis>> analyses(
      const runner::Wanted& wanted) const override;
  [[nodiscard]] Bytes event_bytes(const Input& input) const override;
  [[nodiscard]] std::string file_bytes() const override;

 private:
  Settings settings_;
  Apparatus apparatus_;
};

/// With the caps as its counts, and a warning if any was reached.
runner::Output output_with_caps(io::Table tracks, const Caps& caps);

}  // namespace gpureco::tpc::app
