#include "Base/detail/sync/completion.hpp"
#include "Base/detail/util/shortage.hpp"

namespace gpureco::detail {

EventStatus Completion::status() const {
  const EventStatus status = status_;
  return status < EventStatus::done && process_.is_inherited() ? EventStatus::failed : status;
}

std::optional<Error> Completion::error() const {
  if (status_ >= EventStatus::done) return error_;
  return process_.is_inherited() ? std::optional(inherited_error()) : std::nullopt;
}

void Completion::advance(EventStatus status) {
  const std::lock_guard lock(mutex_);
  if (!has_ended()) status_ = status;
}

bool Completion::end(const std::optional<Error>& error, std::optional<TimeSpan> times) {
  if (process_.is_inherited()) return false;
  {
    const std::lock_guard lock(mutex_);
    if (has_ended()) return false;
    error_ = error;
    if (!error) times_ = times;
    status_ = error ? EventStatus::failed : EventStatus::done;
    // Posted under the lock, so that they run before any that is registered late.
    for (auto& callback : callbacks_) pool_->callbacks().post(std::move(callback));
    callbacks_.clear();
  }
  for (const auto& waiter : waiters_) waiter->wake();
  waiters_.clear();
  return true;
}

bool Completion::add_waiter(std::shared_ptr<Waiter> waiter) {
  if (process_.is_inherited()) return false;
  const std::lock_guard lock(mutex_);
  if (has_ended()) return false;
  waiters_.push_back(std::move(waiter));
  return true;
}

void Completion::remove_waiter(const Waiter* waiter) {
  if (process_.is_inherited()) return;
  const std::lock_guard lock(mutex_);
  if (has_ended()) return;
  std::erase_if(waiters_, [&](const auto& added) { return added.get() == waiter; });
}

void Completion::on_end(std::function<void()> callback) {
  process_.throw_if_inherited();
  pool_->callbacks().start();
  const std::lock_guard lock(mutex_);
  if (has_ended()) return pool_->callbacks().post(std::move(callback));
  callbacks_.push_back(std::move(callback));
}

void Completion::reset() {
  status_ = EventStatus::queued;
  error_.reset();
  times_.reset();
  waiters_.clear();
  callbacks_.clear();
  pool_.reset();
}

std::shared_ptr<Completion> CompletionPool::make() {
  std::shared_ptr<Completion> made = spare_.acquire();
  made->pool_ = shared_from_this();
  made->waiters_.reserve(1);  // Else the first wait that blocks would allocate, whenever that is.
  return made;
}

bool wait_for_end(const Event& handle, Deadline deadline, const std::stop_token& stop) {
  return wait_any({&handle, 1}, deadline, stop).has_value();
}

Error current_error(ErrorKind otherwise, std::string_view wanted) {
  try {
    throw;
  } catch (const Error& error) {
    return error;
  } catch (const std::bad_alloc&) {
    return no_memory_for(wanted);
  } catch (const std::exception& error) {
    return {otherwise, error.what()};
  } catch (...) {
    return {otherwise, "an exception of an unknown type"};
  }
}

}  // namespace gpureco::detail
