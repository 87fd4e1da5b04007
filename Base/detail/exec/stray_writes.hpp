// What `debug.guards` makes of the bytes that a kernel has left behind.
#pragma once

#include "Base/detail/exec/commands.hpp"

namespace gpureco::detail {

/// Throws if the guard after one of the kernel's outputs was written. With vector lanes, the last
/// pack may reach into it.
void check_guard(const LoadedKernel& kernel, const Place& output, std::span<const std::byte> guard);

/// Throws if an event's slot has changed anywhere but in the kernel's outputs and their guards.
/// `before` is overwritten.
void check_rest_of_slot(const LoadedKernel& kernel, std::span<const Place> outputs,
                        std::span<std::byte> before, std::span<const std::byte> after);

}  // namespace gpureco::detail
