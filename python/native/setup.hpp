// What the program gpureco does without a device: settings, files, checks, simulation and analyses.
#pragma once

#include <deque>
#include <mutex>

#include "Kernels/Tpc/calibration.hpp"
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

/// Checked settings, a calibration, and the workflow that they give.
struct Setup {
  using Calibration = std::shared_ptr<const tpc::Calibration>;

  /// `given` names no calibration file: the workflow would read it again at every change.
  Setup(const runner::detail::Program& of, Settings given, Calibration measured,
        std::shared_ptr<Messages> kept);

  /// With the field of its map, if it has one. Unless that `may_replace` a given one, they must
  /// agree.
  [[nodiscard]] std::shared_ptr<Setup> calibrated(Calibration other, bool may_replace) const;
  [[nodiscard]] bool is_for_frames() const { return workflow->own_files() != nullptr; }
  [[nodiscard]] LogSink sink() const;

  const runner::detail::Program& program;
  const Settings settings;
  const Calibration calibration;  ///< Never null.
  const tpc::Detector detector;
  const std::unique_ptr<const runner::Workflow> workflow;
  const std::shared_ptr<Messages> messages;
  const Logger log;
  const io::detail::ReadOptions reading;
};

py::dict dict_of(const DeviceInfo& device);

}  // namespace gpureco::python
