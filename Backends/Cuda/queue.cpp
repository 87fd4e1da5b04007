#include "Backends/Cuda/queue.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <thread>
#include <utility>

#include "Backends/Cuda/memory.hpp"
#include "Backends/Cuda/program.hpp"
#include "Backends/polling.hpp"

namespace gpureco::cuda {
namespace {

template <class T>
T value_of(std::span<const std::byte> bytes) {
  T value{};
  std::memcpy(&value, bytes.data(), sizeof value);
  return value;
}

}  // namespace

// Non-blocking: it neither waits for the host program's default stream, nor holds that up.
StreamQueue::StreamQueue(SharedContext context, bool timed)
    : context_(std::move(context)),
      timed_(timed),
      handle_(create(*context_, cu().cuStreamCreate, CU_STREAM_NON_BLOCKING)) {}

template <class Enqueue>
void StreamQueue::submit(Enqueue enqueue) {
  Command command{timed_ ? take_event() : nullptr, take_event(), {}};
  if (timed_) context_->call(cu().cuEventRecord, command.start.get(), handle_.get()).check();
  enqueue();
  if (defer_failure(context_->call(cu().cuEventRecord, command.end.get(), handle_.get())))
    command.end.reset();
  unretired_.push(std::move(command));
}

template <class... Parameter, class... Argument>
void StreamQueue::submit_call(const Function<CUresult(Parameter...)>& function,
                              Argument... arguments) {
  submit([&] { context_->call(function, arguments..., handle_.get()).check(); });
}

void StreamQueue::write(backend::Memory& to, std::size_t offset, std::span<const std::byte> from) {
  submit_call(cu().cuMemcpyHtoDAsync, DeviceMemory::address_in(to, offset, from.size()),
              from.data(), from.size());
}

void StreamQueue::read(backend::Memory& from, std::size_t offset, std::span<std::byte> to) {
  submit_call(cu().cuMemcpyDtoHAsync, to.data(), DeviceMemory::address_in(from, offset, to.size()),
              to.size());
}

void StreamQueue::copy(backend::Memory& from, std::size_t from_offset, backend::Memory& to,
                       std::size_t to_offset, std::size_t bytes) {
  submit_call(cu().cuMemcpyDtoDAsync, DeviceMemory::address_in(to, to_offset, bytes),
              DeviceMemory::address_in(from, from_offset, bytes), bytes);
}

void StreamQueue::fill(backend::Memory& to, std::size_t offset, std::size_t bytes,
                       std::span<const std::byte> pattern) {
  const CUdeviceptr address = DeviceMemory::address_in(to, offset, bytes);
  const std::size_t count = bytes / pattern.size();
  switch (pattern.size()) {
    case sizeof(u8):
      return submit_call(cu().cuMemsetD8Async, address, value_of<u8>(pattern), count);
    case sizeof(u16):
      return submit_call(cu().cuMemsetD16Async, address, value_of<u16>(pattern), count);
    case sizeof(u32):
      return submit_call(cu().cuMemsetD32Async, address, value_of<u32>(pattern), count);
    default:
      return submit([&] { fill_words(address, count, pattern); });
  }
}

// CUDA has no fill of eight bytes. Each half is a column of a table with rows of eight.
void StreamQueue::fill_words(CUdeviceptr address, std::size_t count,
                             std::span<const std::byte> pattern) {
  const auto fill_half = [&](std::size_t offset) {
    return context_->call(cu().cuMemsetD2D32Async, address + offset, pattern.size(),
                          value_of<u32>(pattern.subspan(offset)), 1, count, handle_.get());
  };
  fill_half(0).check();
  defer_failure(fill_half(sizeof(u32)));
}

void StreamQueue::launch(const backend::Launch& launch) {
  submit([&] { static_cast<PtxProgram&>(launch.program).enqueue(handle_.get(), launch); });
}

// The driver sets commands going by itself.
void StreamQueue::flush() {
  if (deferred_failure_) throw Error(*std::exchange(deferred_failure_, std::nullopt));
}

// cuEventSynchronize has no time limit, and a host function is not called after an error.
void StreamQueue::wait(std::size_t count, std::chrono::microseconds patience) {
  flush();
  if (count == 0) return;
  Command& last = unretired_.at(count - 1);
  const auto now = std::chrono::steady_clock::now();
  if (!last.awaited_since) last.awaited_since = now;
  const Outcome state = state_of(last);
  if (state.code == CUDA_ERROR_NOT_READY) {
    std::this_thread::sleep_for(
        std::min(patience, detail::nap_after(now - *last.awaited_since, DeviceKind::gpu)));
  } else if (!state.is_sticky()) {  // `retire` reports that one.
    state.check();
  }
}

backend::CommandState StreamQueue::retire() {
  const Outcome state = state_of(unretired_.at(0));
  if (state.code == CUDA_ERROR_NOT_READY) return {backend::CommandState::running, {}};
  if (!state.is_sticky() && defer_failure(state)) return {};
  Command command = unretired_.pop();
  state.check();
  // What kernels print appears at such a call, and not at a query. This one returns at once.
  if (unretired_.empty() && command.end)
    context_->call(cu().cuEventSynchronize, command.end.get()).check();
  const auto times = advance_clock(command);
  give_back(std::move(command.start));
  give_back(times ? std::exchange(last_end_, std::move(command.end)) : std::move(command.end));
  return {backend::CommandState::done, times};
}

bool StreamQueue::defer_failure(Outcome outcome) {
  if (outcome.failed() && !deferred_failure_) deferred_failure_ = outcome.error();
  return outcome.failed();
}

Outcome StreamQueue::state_of(const Command& command) const {
  return command.end ? context_->call(cu().cuEventQuery, command.end.get())
                     : context_->call(cu().cuStreamQuery, handle_.get());
}

// CUDA gives only the time between two events, as a float. Measured from a fixed start, that would
// lose microseconds within a minute, so the clock is a sum of short steps.
std::optional<backend::DeviceTimes> StreamQueue::advance_clock(const Command& command) {
  if (!timed_ || !command.end) return std::nullopt;
  const auto between = [&](const Owned<CUevent>& first, const Owned<CUevent>& second) {
    constexpr double nanoseconds_per_millisecond = 1e6;
    float milliseconds = 0;
    context_->call(cu().cuEventElapsedTime, &milliseconds, first.get(), second.get()).check();
    return static_cast<u64>(
        std::llround(std::max(milliseconds, 0.F) * nanoseconds_per_millisecond));
  };
  try {
    const u64 start = last_end_time_ + (last_end_ ? between(last_end_, command.start) : 0);
    last_end_time_ = start + between(command.start, command.end);
    return backend::DeviceTimes{start, last_end_time_};
  } catch (const Error& error) {
    context_->log().debug(std::string("no profiling: ") + error.what());
    timed_ = false;
    return std::nullopt;
  }
}

Owned<CUevent> StreamQueue::take_event() {
  if (spare_events_.empty())
    return create(*context_, cu().cuEventCreate,
                  timed_ ? CU_EVENT_DEFAULT : CU_EVENT_DISABLE_TIMING);
  Owned<CUevent> event = std::move(spare_events_.back());
  spare_events_.pop_back();
  return event;
}

void StreamQueue::give_back(Owned<CUevent> event) {
  if (event) spare_events_.push_back(std::move(event));
}

}  // namespace gpureco::cuda
