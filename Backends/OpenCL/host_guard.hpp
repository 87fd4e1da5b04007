// Drivers change the process when they start. This puts it back.
#pragma once

#include <array>
#include <cfenv>
#include <csignal>
#include <mutex>

namespace gpureco::opencl {

/// While it lives, the thread has the default floating-point mode, which the driver's new threads
/// inherit. At its end the mode, the signal handlers and the signal stack are the host's again.
class HostGuard {
 public:
  HostGuard();
  HostGuard(const HostGuard&) = delete;
  HostGuard& operator=(const HostGuard&) = delete;
  ~HostGuard();

 private:
  static constexpr int standard_signals = 32;

  /// A second guard would take the driver's handlers for the host's.
  std::unique_lock<std::recursive_mutex> only_one_;
  std::array<struct sigaction, standard_signals> actions_{};
  stack_t stack_{};
  std::fenv_t float_mode_{};
};

}  // namespace gpureco::opencl
