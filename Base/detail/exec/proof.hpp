// A device proves itself by giving the bits that the host's backend gives.
#pragma once

#include <functional>
#include <span>
#include <string>

#include "Base/detail/exec/executor.hpp"

namespace gpureco::detail {

/// The self-test's kernels run over so many items, in a zeroed buffer with so many words for each.
constexpr std::size_t self_test_items = 256;
constexpr std::size_t self_test_words = 8;

/// Returns how the device differs from the host; empty if it does not.
using Trial = std::function<std::string()>;

/// Runs the trial, unless an earlier run has left a verdict on it for these modules as they are
/// built. A difference is a warning where the rules say so. Otherwise it fails the device, and is
/// thrown as a WrongAnswer.
void prove(Runtime& runtime, std::string_view subject, std::span<const Module* const> modules,
           const Trial& trial);

/// The proof by the registry's self-test module, which any device can give before it has a chain.
void run_self_test(Runtime& runtime, Executor& executor);

/// Launches each kernel with its body switched off, and throws unless each has run. A driver that
/// compiles a kernel at its first launch has then done so.
void launch_each_kernel(Runtime& runtime, Executor& executor, const Module& module);

}  // namespace gpureco::detail
