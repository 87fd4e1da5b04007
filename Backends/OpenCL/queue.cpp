#include "Backends/OpenCL/queue.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "Backends/OpenCL/memory.hpp"
#include "Backends/OpenCL/program.hpp"
#include "Backends/polling.hpp"

namespace gpureco::opencl {
namespace {

/// CL_QUEUED down to CL_COMPLETE, which is 0, or an error below that.
cl_int status_of(cl_event event) {
  return query<cl_int>("clGetEventInfo", clGetEventInfo, event, CL_EVENT_COMMAND_EXECUTION_STATUS);
}

}  // namespace

CommandQueue::CommandQueue(SharedContext context, bool timed)
    : context_(std::move(context)), timed_(timed) {
  try {
    if (timed_) handle_ = context_->make_queue(CL_QUEUE_PROFILING_ENABLE);
  } catch (const Error& error) {
    context_->log().debug(fmt::format("no profiling: {}", error.what()));
    timed_ = false;
  }
  if (!timed_) handle_ = context_->make_queue(0);
}

template <class Function, class... Arguments>
void CommandQueue::enqueue(std::string_view call, Function function, Arguments... arguments) {
  cl_event event = nullptr;
  check(function(handle_.get(), arguments..., 0, nullptr, &event), call);
  remember(event, call);
}

void CommandQueue::remember(cl_event event, std::string_view call) {
  unretired_.push({Owned<cl_event>(event, Release{&context_->log()}), call});
}

void CommandQueue::write(backend::Memory& to, std::size_t offset, std::span<const std::byte> from) {
  enqueue("clEnqueueWriteBuffer", clEnqueueWriteBuffer, DeviceMemory::handle_of(to), CL_FALSE,
          offset, from.size(), from.data());
}

void CommandQueue::read(backend::Memory& from, std::size_t offset, std::span<std::byte> to) {
  enqueue("clEnqueueReadBuffer", clEnqueueReadBuffer, DeviceMemory::handle_of(from), CL_FALSE,
          offset, to.size(), to.data());
}

void CommandQueue::copy(backend::Memory& from, std::size_t from_offset, backend::Memory& to,
                        std::size_t to_offset, std::size_t bytes) {
  enqueue("clEnqueueCopyBuffer", clEnqueueCopyBuffer, DeviceMemory::handle_of(from),
          DeviceMemory::handle_of(to), from_offset, to_offset, bytes);
}

void CommandQueue::fill(backend::Memory& to, std::size_t offset, std::size_t bytes,
                        std::span<const std::byte> pattern) {
  enqueue("clEnqueueFillBuffer", clEnqueueFillBuffer, DeviceMemory::handle_of(to), pattern.data(),
          pattern.size(), offset, bytes);
}

void CommandQueue::launch(const backend::Launch& launch) {
  remember(static_cast<BuiltProgram&>(launch.program).enqueue(handle_.get(), launch),
           "clEnqueueNDRangeKernel");
}

void CommandQueue::flush() { check(clFlush(handle_.get()), "clFlush"); }

void CommandQueue::wait(std::size_t count, std::chrono::microseconds patience) {
  if (failed_query_) throw Error(*std::exchange(failed_query_, std::nullopt));
  if (count == 0) return;
  Command& last = unretired_.at(count - 1);
  const auto now = std::chrono::steady_clock::now();
  if (!std::exchange(last.rings, true)) {
    waiting_since_ = now;
    bell_.ring_at_end_of(last.event.get());
  }
  const std::uint64_t seen = bell_.rings();
  if (status_of(last.event.get()) <= CL_COMPLETE) return;
  bell_.sleep(seen,
              std::min(patience, detail::nap_after(now - waiting_since_, context_->facts().kind)));
}

backend::CommandState CommandQueue::retire() {
  const cl_int status = oldest_status();
  if (status == CL_RUNNING) return {backend::CommandState::running, {}};
  if (status > CL_COMPLETE) return {};
  const Command command = unretired_.pop();
  if (status < CL_COMPLETE) {
    throw Error(ErrorKind::device, fmt::format("the command of {} ended with the status {}",
                                               command.call, describe_code(status)));
  }
  // A polled status is no synchronisation point for memory. This wait is, and returns at once.
  auto* const event = command.event.get();
  check(clWaitForEvents(1, &event), "clWaitForEvents");
  return {backend::CommandState::done, times_of(event)};
}

// An error from `retire` says that the command has ended, which a failed query does not tell.
// So `wait` reports that one.
cl_int CommandQueue::oldest_status() {
  try {
    return status_of(unretired_.at(0).event.get());
  } catch (const Error& error) {
    failed_query_ = error;
    return CL_QUEUED;
  }
}

std::optional<backend::DeviceTimes> CommandQueue::times_of(cl_event event) {
  if (!timed_) return std::nullopt;
  const auto time = [event](cl_profiling_info which) {
    return query<cl_ulong>("clGetEventProfilingInfo", clGetEventProfilingInfo, event, which);
  };
  try {
    const backend::DeviceTimes times{time(CL_PROFILING_COMMAND_START),
                                     time(CL_PROFILING_COMMAND_END)};
    if (times.start != 0 && times.start <= times.end) return times;
  } catch (const Error& error) {
    context_->log().debug(fmt::format("no profiling: {}", error.what()));
    timed_ = false;
  }
  return std::nullopt;
}

}  // namespace gpureco::opencl
