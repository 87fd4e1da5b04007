#include "Base/detail/exec/stream_state.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace gpureco::detail {
namespace {

/// Out of commands, the worker dozes this long, and only a checkpoint wakes it. A burst of commands
/// then costs one hand-over and not one each, and still none is left lying.
constexpr std::chrono::microseconds doze{200};
/// Bounds what the driver holds, and how long the arena waits for a stream that never pauses.
constexpr std::size_t most_commands_in_lease = 1024;

void drop(const std::shared_ptr<const void>& /*kept*/) {}

}  // namespace

void StreamState::schedule(Lock& lock, bool is_urgent) {
  const bool was_scheduled = std::exchange(is_scheduled_, true);
  is_urgent_ |= is_urgent;
  lock.unlock();
  if (!was_scheduled) return runtime_->workers().post(shared_from_this());
  if (is_urgent) urged_.notify_one();
}

Event StreamState::checkpoint() {
  const auto completion = runtime_->device().completions().make();
  Lock lock(mutex_);
  const std::optional<Error> error = error_ ? error_ : runtime_->watchdog().failure();
  const bool had_new_work = std::exchange(has_new_work_, false);
  if (error || (!had_new_work && markers_.empty())) {
    completion->end(error);
  } else {
    if (markers_.empty()) completion->advance(status_);
    markers_.push(completion);
    queued_.add_completion(Command::Kind::marker, completion);
    schedule(lock, true);
  }
  return Access::handle(completion);
}

Event StreamState::join() {
  Event last = checkpoint();
  Lock lock(mutex_);
  is_joined_ = true;
  recycle_if_over(lock);
  return last;
}

Event StreamState::unfinished() {
  {
    const std::lock_guard lock(mutex_);
    if (!has_new_work_) return markers_.empty() ? Event() : Access::handle(markers_.back());
  }
  return checkpoint();
}

Event StreamState::unreported() {
  runtime_->throw_if_inherited();
  {
    const std::lock_guard lock(mutex_);
    if (!std::exchange(has_unreported_work_, false)) return {};
  }
  return checkpoint();
}

void StreamState::abort(const Error& error) {
  CommandList discarded;
  const std::lock_guard lock(mutex_);
  if (!error_ && is_scheduled_) runtime_->note_stream_failure(error);
  if (!error_) error_ = error;
  std::swap(discarded, queued_);
  while (!markers_.empty()) markers_.pop()->end(error_);
}

void StreamState::close(const Error& reason) {
  Lock lock(mutex_);
  refusal_ = reason;
  if (!is_scheduled_ && !has_new_work_) return;
  lock.unlock();
  abort(reason);
}

void StreamState::recycle_if_over(Lock& lock) {
  if (!is_joined_ || is_scheduled_) return;
  is_joined_ = has_new_work_ = has_unreported_work_ = false;
  error_.reset();
  own_error_.reset();
  times_.reset();
  status_ = EventStatus::queued;
  lock.unlock();
  runtime_->recycle(shared_from_this());
}

void StreamState::advance(EventStatus status) {
  const std::lock_guard lock(mutex_);
  status_ = status;
  if (!markers_.empty()) markers_.front()->advance(status);
}

template <class Action>
void StreamState::attempt(Action action) noexcept {
  try {
    if (!own_error_) action();
  } catch (...) {
    own_error_ = current_error(ErrorKind::device);
  }
}

void StreamState::run(Executor& executor) noexcept {
  while ((!taken_.empty() || take_commands(executor)) && work_on_front(executor)) {
  }
  if (own_error_) check_launched_slots(executor);
  end_lease(executor);
}

bool StreamState::take_commands(Executor& executor) {
  Lock lock(mutex_);
  if (queued_.empty() && lease_) {
    lock.unlock();
    attempt([&] { executor.poll(); });
    lock.lock();
    urged_.wait_for(lock, doze, [&] { return is_urgent_; });
  }
  is_urgent_ = false;
  if (queued_.empty()) return false;
  std::swap(taken_, queued_);
  if (error_ && !own_error_) {
    const Error aborted = *error_;
    lock.unlock();
    end_lease(executor);
    own_error_ = aborted;
  }
  return true;
}

// False if the stream has to wait for a completion.
bool StreamState::work_on_front(Executor& executor) {
  const Command& command = taken_.front();
  if (command.kind == Command::Kind::marker) {
    end_marker(executor);
  } else if (own_error_) {
    taken_.pop(drop);
  } else if (command.kind != Command::Kind::wait) {
    submit_front(executor);
  } else {
    if (!command.completion->has_ended()) return false;
    if (const std::optional<Error> failure = command.completion->error()) {
      end_lease(executor);
      if (!own_error_) own_error_ = failure;
    }
    taken_.pop(drop);
  }
  return true;
}

void StreamState::submit_front(Executor& executor) {
  attempt([&] {
    begin_lease(executor);
    const Command& command = taken_.front();
    const auto is_known = [&](const LaunchedSlot& slot) {
      return &slot.anchor->heap->region() == command.place.region;
    };
    if (command.kind != Command::Kind::launch) return executor.run_front(taken_);
    auto slot = std::ranges::find_if(launched_, is_known);
    if (slot == launched_.end()) {
      slot = launched_.insert(
          slot, {command.place.buffer->shared_from_this(), command.place.region->clearings_done});
    }
    executor.run_front(taken_);
    ++slot->launches;
  });
  if (++commands_in_lease_ >= most_commands_in_lease) end_lease(executor);
}

void StreamState::begin_lease(Executor& executor) {
  if (lease_) return;
  lease_.emplace(runtime_->arena().lease());
  commands_in_lease_ = 0;
  executor.serve(id_, this);
  advance(EventStatus::submitted);
}

void StreamState::end_lease(Executor& executor) noexcept {
  if (!lease_) return;
  attempt([&] { executor.drain(); });
  lease_.reset();
  if (const auto span = executor.finish()) times_ = {times_.value_or(*span).start, span->end};
}

std::optional<Error> StreamState::take_kernel_error(Executor& executor,
                                                    const LaunchedSlot& launched) {
  Region& slot = launched.anchor->heap->region();
  begin_lease(executor);
  const ErrorRecord record = executor.read_errors(slot, slot.launches_seen + launched.launches);
  slot.launches_seen += launched.launches;
  if (record.code != no_kernel_error) {
    ++slot.clearings_begun;
    executor.clear_errors(slot);
    ++slot.clearings_done;
    return Error(ErrorKind::kernel, runtime_->device().programs().describe(record));
  }
  if (slot.clearings_begun == launched.clearings) return std::nullopt;
  return Error(ErrorKind::kernel,
               fmt::format("another stream's kernel raised an error in the slot {}, which may have "
                           "stopped the launches of stream {}",
                           slot.name, id_));
}

// Also after a failure, since a record that stays would be charged to the slot's next stream. The
// kernel's error is then the earlier one.
void StreamState::check_launched_slots(Executor& executor) noexcept {
  std::optional<Error> first;
  try {
    for (const LaunchedSlot& launched : launched_) {
      const std::optional<Error> error = take_kernel_error(executor, launched);
      if (!first) first = error;
    }
  } catch (...) {
    if (!own_error_) own_error_ = current_error(ErrorKind::device);
  }
  if (first) own_error_ = first;
  end_lease(executor);
  launched_.clear();
}

void StreamState::end_marker(Executor& executor) {
  check_launched_slots(executor);
  const std::shared_ptr<Completion> completion = taken_.pop(drop).completion;
  if (own_error_) publish_failure();
  completion->end(own_error_, std::exchange(times_, std::nullopt));
  const std::lock_guard lock(mutex_);
  if (!markers_.empty() && markers_.front() == completion) markers_.pop();
  status_ = EventStatus::queued;
}

void StreamState::publish_failure() {
  const std::lock_guard lock(mutex_);
  if (error_) return;
  error_ = own_error_;
  runtime_->note_stream_failure(*error_);
}

void StreamState::conclude() noexcept {
  if (own_error_) publish_failure();
  if (!taken_.empty()) {
    advance(EventStatus::queued);
    const std::shared_ptr<Completion> awaited = taken_.front().completion;
    if (!awaited->add_waiter(shared_from_this())) wake();
    return;
  }
  Lock lock(mutex_);
  is_scheduled_ = false;
  if (!queued_.empty()) return schedule(lock, false);
  recycle_if_over(lock);
}

void StreamState::wake() { runtime_->workers().post(shared_from_this()); }

}  // namespace gpureco::detail
