// PoCL compiles a kernel when it is first launched with a group size, which can take seconds.
// Launching each one while the module loads makes that a part of the build: the watchdog does not
// count it, the first event is as fast as the others, and the cached binary holds the result.
#pragma once

#include "Backends/OpenCL/program.hpp"

namespace gpureco::opencl {

/// Launches every kernel on a slot that is marked as failed, so that no body runs. Returns whether
/// all of them ended well. A device that fails or hangs here is left to do so again for real work,
/// where Base knows what to do about it.
bool launch_each_kernel(const SharedContext& context, BuiltProgram& program, const Module& module,
                        std::span<const u32> group_sizes);

}  // namespace gpureco::opencl
