#include "Backends/OpenCL/first_launch.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <ctime>
#include <utility>

#include "Backends/OpenCL/memory.hpp"
#include "Backends/OpenCL/queue.hpp"
#include "Base/detail/util/process_mark.hpp"

namespace gpureco::opencl {
namespace {

struct WarmUp {
  explicit WarmUp(const SharedContext& context)
      : slot(context, sizeof(ErrorRecord)), unused(context, sizeof(u64)), queue(context, false) {}
  DeviceMemory slot;
  DeviceMemory unused;
  CommandQueue queue;
};

/// Waits while the process is busy, which a compiler is and a stalled driver is not.
bool ends_while_compiling(CommandQueue& queue) {
  using namespace std::chrono_literals;
  constexpr auto period = 2s;
  constexpr int most_periods = 60;
  constexpr std::clock_t least_work = CLOCKS_PER_SEC / 25;
  queue.flush();
  for (int periods = 0; periods < most_periods; ++periods) {
    const std::clock_t work_before = std::clock();
    const auto end = std::chrono::steady_clock::now() + period;
    while (std::chrono::steady_clock::now() < end) {
      queue.wait(1, 50ms);
      if (queue.retire().status == backend::CommandState::done) return true;
    }
    if (std::clock() - work_before < least_work) break;
  }
  return false;
}

bool launch_each(WarmUp& warm_up, BuiltProgram& program, const Module& module,
                 std::span<const u32> group_sizes) {
  constexpr std::array stopped{std::byte{1}};
  warm_up.queue.fill(warm_up.slot, 0, sizeof(ErrorRecord), stopped);
  if (!ends_while_compiling(warm_up.queue)) return false;
  for (u32 index = 0; index < module.kernels.size(); ++index) {
    const detail::KernelInfo& kernel = module.kernels[index];
    const std::vector<std::byte> zeros(sizeof(LaunchHeader) + kernel.argument_count * sizeof(u64));
    const LaunchShape shape{1, std::min(group_sizes[index], program.max_group_size(index))};
    warm_up.queue.launch(
        {program, index, shape, warm_up.slot, warm_up.unused, warm_up.unused, zeros});
    if (!ends_while_compiling(warm_up.queue)) return false;
  }
  return true;
}

}  // namespace

bool launch_each_kernel(const SharedContext& context, BuiltProgram& program, const Module& module,
                        std::span<const u32> group_sizes) {
  try {
    auto warm_up = std::make_unique<WarmUp>(context);
    if (launch_each(*warm_up, program, module, group_sizes)) return true;
    detail::leak(std::move(warm_up));  // Releasing a queue that hangs may hang too.
    return false;
  } catch (const Error& error) {
    context->log().debug(fmt::format("first launches of {}: {}", module.name, error.what()));
    return false;
  }
}

}  // namespace gpureco::opencl
