#include "Base/detail/device/watched_queue.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <thread>
#include <utility>

namespace gpureco::detail {
namespace {

/// Progress and failure are noticed this often while a queue waits.
std::chrono::microseconds patience_for(std::chrono::microseconds timeout) {
  constexpr std::chrono::microseconds longest = std::chrono::milliseconds(10);
  constexpr int waits_per_timeout = 4;
  return timeout.count() == 0 ? longest : std::min(longest, timeout / waits_per_timeout);
}

}  // namespace

WatchedQueue::WatchedQueue(std::shared_ptr<Device> device, bool timed)
    : device_(std::move(device)),
      watchdog_(device_->watchdog()),
      timed_(timed),
      runs_inline_(device_->limits().runs_inline) {
  activity_.stream = 0;
  watchdog_.watch(&activity_);
}

WatchedQueue::~WatchedQueue() { watchdog_.forget(&activity_); }

void WatchedQueue::serve(unsigned stream, StartListener* listener) {
  activity_.stream = stream;
  listener_ = listener;
}

void WatchedQueue::before_submit(const CommandLabel& label) {
  if (unretired_.empty()) watchdog_.await_clearance();
  watchdog_.throw_if_failed();
  if (!unretired_.empty()) return;
  activity_.command.store(label.name, std::memory_order_release);
  if (!queue_) queue_ = device_->create([&](backend::Device& d) { return d.make_queue(timed_); });
  if (runs_inline_) note_started();
  if (timed_) last_time_ = Clock::now();
}

void WatchedQueue::after_submit(const CommandLabel& label) {
  if (runs_inline_) {
    note_done(label, std::nullopt);
  } else {
    unretired_.push(label);
    is_flushed_ = false;
  }
}

void WatchedQueue::flush() {
  if (unretired_.empty()) return;
  try {
    watchdog_.throw_if_failed();
    flush_once();
  } catch (...) {
    give_up(unretired_.front());
  }
}

void WatchedQueue::flush_once() {
  if (!is_flushed_) queue_->flush();
  is_flushed_ = true;
}

void WatchedQueue::poll() {
  flush();
  retire_done();
}

void WatchedQueue::drain() {
  flush();
  const auto patience = patience_for(watchdog_.timeout());
  while (!unretired_.empty()) {
    try {
      // The host's clock can time a command only if the host sees it end.
      queue_->wait(timed_ && !has_profiling_ ? 1 : unretired_.size(), patience);
      watchdog_.throw_if_failed();
    } catch (...) {
      give_up(unretired_.front());
    }
    retire_done();
  }
  launched_in_ = nullptr;
  // A kernel that was cancelled returns as if it were done.
  watchdog_.throw_if_failed();
}

void WatchedQueue::retire_done() {
  while (!unretired_.empty()) {
    backend::CommandState state;
    try {
      state = queue_->retire();
    } catch (...) {
      give_up(unretired_.pop());
    }
    if (state.status != backend::CommandState::waiting) note_started();
    if (state.status != backend::CommandState::done) return;
    has_profiling_ = state.times.has_value();
    note_done(unretired_.pop(), state.times);
  }
}

void WatchedQueue::note_started() {
  if (listener_ != nullptr) std::exchange(listener_, nullptr)->work_started();
}

void WatchedQueue::note_done(const CommandLabel& label,
                             std::optional<backend::DeviceTimes> device_times) {
  watchdog_.note_progress(activity_);
  activity_.command.store(unretired_.empty() ? nullptr : unretired_.front().name,
                          std::memory_order_release);
  if (!timed_) return;
  const Clock::time_point now = Clock::now();
  const TimeSpan seen{std::exchange(last_time_, now), now};
  times_.push_back({label.timer, label.step, label.bytes, seen, device_times});
}

void WatchedQueue::give_up(CommandLabel label) {
  const Error cause = current_error(ErrorKind::device);
  const Error failure = watchdog_.fail(Error(
      ErrorKind::device,
      fmt::format("the device {} failed in {} on stream {}: {}{}", device_->info().name,
                  *label.name, activity_.stream.load(), cause.what(), readable_kernel_error())));
  if (!settle(settling_time)) {
    device_->abandon();
    for (auto& object : kept_) leak(std::move(object));
  }
  unretired_.clear();
  times_.clear();
  activity_.command = nullptr;
  throw Error(failure);
}

std::string WatchedQueue::readable_kernel_error() {
  constexpr std::chrono::milliseconds patience{100};
  backend::Memory* const slot = std::exchange(launched_in_, nullptr);
  if (slot == nullptr || !queue_ || watchdog_.has_failed()) return {};
  const auto record = std::make_shared<ErrorRecord>();
  keep(record);
  try {
    queue_->read(*slot, 0, std::as_writable_bytes(std::span(record.get(), 1)));
  } catch (...) {
    return {};
  }
  unretired_.push({activity_.command});
  is_flushed_ = false;
  if (!settle(patience) || record->code == no_kernel_error) return {};
  return "; before that, " + device_->programs().describe(*record);
}

// Whether the queue came to rest.
bool WatchedQueue::settle(Clock::duration time) noexcept {
  const Clock::time_point deadline = Clock::now() + time;
  while (!unretired_.empty() && !device_->is_abandoned() && Clock::now() < deadline) {
    watchdog_.note_progress(activity_);  // The failure in hand must not be taken for a hang.
    try {
      flush_once();
      queue_->wait(1, patience_for(watchdog_.timeout()));
    } catch (...) {  // The device has failed already; only `retire` can tell whether it is at rest.
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
    try {
      if (queue_->retire().status == backend::CommandState::done) unretired_.pop();
    } catch (...) {
      unretired_.pop();
    }
  }
  return unretired_.empty();
}

}  // namespace gpureco::detail
