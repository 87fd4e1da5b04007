// What the program gpureco does without a device: settings, files, checks, simulation and analyses.
#pragma once

#include <deque>
#include <mutex>

#include "Kernels/Tpc/detector.hpp"
#include "Standalone/Runner/detail/cli/program.hpp"
#include "python/native/binding.hpp"

namespace gpureco::python {

/// Keeps what the library logs, on any thread, until Python asks for it.
class Messages {
 public:
  void add(LogLevel level, std::string_view text);
  /// Pairs of a level and a text.
  py::list take();

 private:
  std::mutex mutex_;
  std::deque<std::pair<LogLevel, std::string>> waiting_;
};

/// Checked settings, and the workflow that they give.
struct Setup {
  Setup(Settings given, std::shared_ptr<Messages> kept);

  [[nodiscard]] tpc::Detector detector() const;
  [[nodiscard]] LogSink sink() const;
  /// The checks that a file's event gets, and the workflow's preparation.
  void prepare(runner::Input& input) const;

  const runner::detail::Program& program;
  const Settings settings;
  const std::unique_ptr<const runner::Workflow> workflow;
  const std::shared_ptr<Messages> messages;
  const Logger log;
  const io::detail::ReadOptions reading;
};

py::dict dict_of(const DeviceInfo& device);

}  // namespace gpureco::python
