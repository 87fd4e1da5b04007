#include "Base/detail/exec/reopener.hpp"

#include "Base/detail/util/shortage.hpp"
#include "Base/detail/util/waiting.hpp"

namespace gpureco::detail {

void Reopener::start(std::chrono::milliseconds pause, Attempt attempt) {
  thread_ = start_thread(
      "to open failed devices again",
      [self = shared_from_this(), pause, call = std::move(attempt)] { self->run(pause, call); });
}

void Reopener::device_failed(const Error& /*error*/) {
  const std::lock_guard lock(mutex_);
  is_due_ = true;
  changed_.notify_all();
}

void Reopener::run(std::chrono::milliseconds pause, const Attempt& attempt) {
  std::unique_lock lock(mutex_);
  while (true) {
    changed_.wait(lock, [&] { return is_due_ || is_stopped_; });
    if (changed_.wait_for(lock, pause, [&] { return is_stopped_; })) return;
    is_due_ = false;
    is_trying_ = true;
    lock.unlock();
    const bool tries_again = attempt();
    lock.lock();
    is_due_ |= tries_again;
    is_trying_ = false;
    changed_.notify_all();
  }
}

void Reopener::stop(Deadline deadline) {
  std::unique_lock lock(mutex_);
  is_stopped_ = true;
  changed_.notify_all();
  const bool has_ended = wait_until(changed_, lock, deadline, [&] { return !is_trying_; });
  lock.unlock();
  has_ended ? join_unless_current(thread_) : thread_.detach();
}

}  // namespace gpureco::detail
