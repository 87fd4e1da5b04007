#include "Base/detail/device/watchdog.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "Base/detail/util/shortage.hpp"
#include "Base/detail/util/waiting.hpp"

namespace gpureco::detail {
namespace {

constexpr int looks_per_timeout = 8;
constexpr std::chrono::microseconds longest_between_looks = std::chrono::milliseconds(250);
/// A build on a stuck device may never end, so it excuses only this much.
constexpr std::chrono::minutes longest_build{2};

}  // namespace

Watchdog::Watchdog(std::string device_name, std::chrono::milliseconds timeout, Logger log)
    : device_name_(std::move(device_name)), timeout_(timeout), log_(std::move(log)) {}

void Watchdog::start(std::function<void()> cancel) {
  const std::lock_guard lock(mutex_);
  thread_ = start_thread("to watch the device", [self = shared_from_this(),
                                                 call = std::move(cancel)] { self->run(call); });
}

void Watchdog::stop() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  changed_.notify_all();
  join_unless_current(thread_);
}

void Watchdog::watch(const Activity* activity) {
  const std::lock_guard lock(mutex_);
  watched_.push_back({activity});
}

void Watchdog::forget(const Activity* activity) {
  const std::lock_guard lock(mutex_);
  std::erase_if(watched_, [&](const Watched& watched) { return watched.activity == activity; });
}

void Watchdog::await_clearance() {
  if (!has_stall_) return;
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return !has_stall_ || has_failed(); });
}

void Watchdog::listen(const std::shared_ptr<FailureListener>& listener) {
  const std::lock_guard lock(mutex_);
  std::erase_if(listeners_, [&](const auto& known) {
    return known.expired() || (!known.owner_before(listener) && !listener.owner_before(known));
  });
  listeners_.push_back(listener);
  changed_.notify_all();
}

void Watchdog::await_listeners() {
  std::unique_lock lock(mutex_);
  if (!has_failed() || thread_.get_id() == std::this_thread::get_id()) return;
  changed_.wait(lock, [&] { return listeners_.empty() && !is_telling_; });
}

Error Watchdog::fail(const Error& error) {
  const std::lock_guard lock(mutex_);
  set_failure(error);
  return *error_;
}

void Watchdog::set_failure(const Error& error) {
  if (has_failed()) return;
  error_ = error;
  has_failed_ = true;
  changed_.notify_all();
}

void Watchdog::run(const std::function<void()>& cancel) {
  std::unique_lock lock(mutex_);
  await_failure(lock);
  if (!has_failed()) return;
  lock.unlock();
  cancel();
  log_.error(error_->what());
  lock.lock();
  while (!stopping_) {
    const auto listeners = std::exchange(listeners_, {});
    is_telling_ = true;
    lock.unlock();
    for (const auto& weak : listeners) {
      if (const auto listener = weak.lock()) listener->device_failed(*error_);
    }
    lock.lock();
    is_telling_ = false;
    changed_.notify_all();
    changed_.wait(lock, [&] { return stopping_ || !listeners_.empty(); });
  }
}

// Time is counted in looks, so that a process that was suspended does not wake up as stuck.
void Watchdog::await_failure(std::unique_lock<std::mutex>& lock) {
  const auto is_over = [&] { return stopping_ || has_failed(); };
  if (timeout_.count() == 0) return changed_.wait(lock, is_over);
  const auto pause =
      std::min(std::chrono::microseconds(timeout_) / looks_per_timeout, longest_between_looks);
  std::optional<std::uint64_t> progress_while_busy;
  std::chrono::microseconds stalled{};
  std::chrono::microseconds excused{};
  while (!changed_.wait_for(lock, pause, is_over)) {
    const bool is_excused = builds_ > 0 && excused < longest_build;
    look_for_stalls(is_excused ? pause.zero() : pause);
    const bool is_busy =
        std::ranges::any_of(watched_, [](const Watched& w) { return w.activity->command.load(); });
    const std::uint64_t completed = progress();
    if (!is_busy || completed != progress_while_busy) {
      progress_while_busy = is_busy ? std::optional(completed) : std::nullopt;
      stalled = excused = {};
    } else if (is_excused) {
      excused += pause;
    } else if ((stalled += pause) >= timeout_ && has_stall_) {
      return set_failure(Error(
          ErrorKind::stuck,
          fmt::format("the device {} is stuck: it completed nothing for {} ms, in {}. If that much "
                      "work is expected, raise timeout_ms",
                      device_name_, timeout_.count(), unfinished_work())));
    }
  }
}

void Watchdog::look_for_stalls(std::chrono::microseconds elapsed) {
  bool has_stall = false;
  for (auto& [activity, completed, stalled] : watched_) {
    const std::uint64_t before = std::exchange(completed, activity->completed);
    stalled =
        activity->command != nullptr && completed == before ? stalled + elapsed : elapsed.zero();
    has_stall |= stalled >= timeout_;
  }
  if (has_stall_.exchange(has_stall) && !has_stall) changed_.notify_all();
}

std::string Watchdog::unfinished_work() const {
  std::string text;
  for (const Watched& watched : watched_) {
    const std::string_view* command = watched.activity->command;
    if (command == nullptr) continue;
    text.append(text.empty() ? "" : " and ").append(*command);
    const unsigned stream = watched.activity->stream;
    if (stream != no_stream) text += fmt::format(" on stream {}", stream);
  }
  return text;
}

}  // namespace gpureco::detail
