// How often a queue looks whether a command has ended.
#pragma once

#include <algorithm>
#include <chrono>

#include "Base/backend.hpp"

namespace gpureco::detail {

/// How long to sleep before looking again: a part of the time waited so far, which is the most that
/// the sleep can cost. Looking often would take the core from a CPU device.
inline std::chrono::microseconds nap_after(std::chrono::steady_clock::duration waited,
                                           DeviceKind kind) {
  using namespace std::chrono_literals;
  const auto time = std::chrono::duration_cast<std::chrono::microseconds>(waited);
  return kind == DeviceKind::cpu ? std::max(5000us, time / 2) : std::max(20us, time / 16);
}

}  // namespace gpureco::detail
