// One part of `check` on one device. It runs in a process of its own, because drivers crash.
#pragma once

#include "Standalone/Runner/detail/cli/invocation.hpp"

namespace gpureco::runner::detail {

struct Trial {
  enum class Outcome {
    passed,
    wrong,    ///< The device ran, and gave other bits than the CPU.
    crashed,  ///< The process did.
    failed,   ///< For a cause that may pass, such as a busy device.
    untried,  ///< For a cause that is not the device's, such as bad settings.
  };
  Outcome outcome = Outcome::untried;
  std::string reason{};
  std::string program{};    ///< What the kernels were built from.
  double milliseconds = 0;  ///< For one event.
  io::Texts warnings{};

  /// One line of text, and back from any output that holds such lines. The last counts.
  [[nodiscard]] std::string line() const;
  static std::optional<Trial> found_in(std::string_view output);
};

/// `part` is a value of the setting check.part, and `settings` name the device. Ctrl-C ends it with
/// an error of the kind `cancelled`.
Trial run_trial(const Invocation& invocation, Settings settings, std::string_view part,
                const io::Texts& paths = {});

/// The same settings, but for this device alone.
Settings on_device(Settings settings, const DeviceInfo& device);

}  // namespace gpureco::runner::detail
