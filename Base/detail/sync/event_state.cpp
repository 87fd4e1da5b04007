#include "Base/detail/sync/event_state.hpp"

namespace gpureco::detail {

void EventState::advance(EventStatus status) {
  const std::lock_guard lock(mutex_);
  if (!has_ended()) status_ = status;
}

bool EventState::end(const std::optional<Error>& error, std::optional<TimeSpan> times) {
  {
    const std::lock_guard lock(mutex_);
    if (has_ended()) return false;
    error_ = error;
    if (!error) times_ = times;
    status_ = error ? EventStatus::failed : EventStatus::done;
    // Posted under the lock, so that they run before any that is registered late.
    for (auto& callback : callbacks_) post(std::move(callback));
    callbacks_.clear();
  }
  for (const auto& waiter : waiters_) waiter->wake();
  waiters_.clear();
  return true;
}

bool EventState::add_waiter(std::shared_ptr<Waiter> waiter) {
  const std::lock_guard lock(mutex_);
  if (has_ended()) return false;
  waiters_.push_back(std::move(waiter));
  return true;
}

void EventState::remove_waiter(const Waiter* waiter) {
  const std::lock_guard lock(mutex_);
  if (has_ended()) return;
  std::erase_if(waiters_, [&](const auto& added) { return added.get() == waiter; });
}

void EventState::on_end(std::function<void(const Event&)> callback) {
  const std::lock_guard lock(mutex_);
  if (has_ended()) return post(std::move(callback));
  callbacks_.push_back(std::move(callback));
}

void EventState::post(std::function<void(const Event&)> callback) {
  hub_->callbacks().post(
      [call = std::move(callback), event = Access::event(shared_from_this())] { call(event); });
}

void EventState::reset() {
  status_ = EventStatus::queued;
  error_.reset();
  times_.reset();
  waiters_.clear();
  callbacks_.clear();
  hub_.reset();
}

std::shared_ptr<EventState> EventHub::make_event() {
  std::shared_ptr<EventState> event = pool_.acquire();
  event->hub_ = shared_from_this();
  event->waiters_.reserve(1);  // Else the first wait that blocks would allocate, whenever that is.
  return event;
}

Error current_error(ErrorKind otherwise) {
  try {
    throw;
  } catch (const Error& error) {
    return error;
  } catch (const std::bad_alloc&) {
    return {ErrorKind::out_of_memory, "the host is out of memory"};
  } catch (const std::exception& error) {
    return {otherwise, error.what()};
  } catch (...) {
    return {otherwise, "an exception of an unknown type"};
  }
}

}  // namespace gpureco::detail
