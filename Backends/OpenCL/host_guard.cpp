#include "Backends/OpenCL/host_guard.hpp"

namespace gpureco::opencl {
namespace {

std::recursive_mutex& guard_mutex() {
  static std::recursive_mutex mutex;
  return mutex;
}

}  // namespace

HostGuard::HostGuard() : only_one_(guard_mutex()) {
  for (int signal = 1; signal < standard_signals; ++signal) {
    sigaction(signal, nullptr, &actions_.at(signal));
  }
  sigaltstack(nullptr, &stack_);
  std::fegetenv(&float_mode_);
  std::fesetenv(FE_DFL_ENV);
}

HostGuard::~HostGuard() {
  std::fesetenv(&float_mode_);
  sigaltstack(&stack_, nullptr);
  for (int signal = 1; signal < standard_signals; ++signal) {
    struct sigaction now {};
    sigaction(signal, nullptr, &now);
    const struct sigaction& before = actions_.at(signal);
    if (now.sa_handler != before.sa_handler) sigaction(signal, &before, nullptr);
  }
}

}  // namespace gpureco::opencl
