#include "Base/event.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "Base/detail/sync/completion.hpp"
#include "Base/detail/util/waiting.hpp"
#include "Base/future.hpp"

namespace gpureco {
namespace {

/// Wakes one blocked thread. A late wake from an earlier wait only makes it look again.
class Sleeper : public detail::Waiter {
 public:
  void wake() override {
    {
      const std::lock_guard lock(mutex_);
      is_woken_ = true;
    }
    changed_.notify_one();
  }

  bool wait(Deadline deadline) {
    std::unique_lock lock(mutex_);
    return detail::wait_until(changed_, lock, deadline,
                              [&] { return std::exchange(is_woken_, false); });
  }

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
  bool is_woken_ = false;
};

/// A static object's destructor may wait after its thread's sleeper is gone, and then gets a fresh
/// one.
std::shared_ptr<Sleeper> this_thread() {
  thread_local bool is_gone = false;
  struct Holder {
    std::shared_ptr<Sleeper> sleeper = std::make_shared<Sleeper>();
    ~Holder() { is_gone = true; }
  };
  if (is_gone) return std::make_shared<Sleeper>();
  thread_local const Holder holder;
  return holder.sleeper;
}

std::optional<std::size_t> first_ended(std::span<const Event> events) {
  const auto found = std::ranges::find_if(events, &Event::has_ended);
  if (found == events.end()) return std::nullopt;
  return static_cast<std::size_t>(found - events.begin());
}

void set_user_event(const Event& event, const std::optional<Error>& error) {
  const auto& state = detail::Access::completion(event);
  if (!state || !state->end(error)) {
    throw Error(ErrorKind::usage,
                "this user event was already set, moved away, or made before fork()");
  }
}

}  // namespace

std::string_view to_string(EventStatus status) {
  constexpr std::array names{"queued", "submitted", "running", "done", "failed"};
  return names.at(static_cast<std::size_t>(status));
}

EventStatus Event::status() const { return state_ ? state_->status() : EventStatus::done; }

std::optional<Error> Event::error() const {
  return status() == EventStatus::failed ? state_->error() : std::nullopt;
}

std::optional<TimeSpan> Event::times() const {
  return state_ && has_ended() ? state_->times() : std::nullopt;
}

bool Event::wait(Deadline deadline, const std::stop_token& stop) const {
  return wait_all({this, 1}, deadline, stop);
}

void Event::on_end(std::function<void(const Event&)> callback) const {
  if (!callback) throw Error(ErrorKind::usage, "on_end needs a function to call");
  if (state_) return state_->on_end([call = std::move(callback), self = *this] { call(self); });
  detail::call_contained([&] { callback(*this); }, {});
}

bool wait_all(std::span<const Event> events, Deadline deadline, const std::stop_token& stop) {
  for (const Event& event : events) {
    if (!detail::wait_for_end(event, deadline, stop)) return false;
  }
  for (const Event& event : events) {
    if (const auto error = event.error()) throw Error(*error);
  }
  return true;
}

std::optional<std::size_t> wait_any(std::span<const Event> events, Deadline deadline,
                                    const std::stop_token& stop) {
  if (events.empty()) throw Error(ErrorKind::usage, "wait_any needs at least one event");
  const std::shared_ptr<Sleeper> sleeper = this_thread();
  if (const auto ended = first_ended(events)) return ended;

  const std::stop_callback on_stop(stop, [&] { sleeper->wake(); });
  for (const Event& event : events) detail::Access::completion(event)->add_waiter(sleeper);
  while (!first_ended(events) && !stop.stop_requested() && sleeper->wait(deadline)) {
  }
  for (const Event& event : events) detail::Access::completion(event)->remove_waiter(sleeper.get());
  return first_ended(events);
}

void detail::wait_or_throw(const Event& event, Deadline deadline, const std::stop_token& stop) {
  if (event.wait(deadline, stop)) return;
  if (stop.stop_requested()) throw Error(ErrorKind::cancelled, "the wait for a result was stopped");
  throw Error(ErrorKind::timeout, "the result was not ready by the deadline; the work goes on");
}

UserEvent& UserEvent::operator=(UserEvent&& other) noexcept {
  if (this == &other) return *this;
  drop();
  event_ = std::move(other.event_);
  return *this;
}

UserEvent::~UserEvent() { drop(); }

void UserEvent::complete() { set_user_event(event_, std::nullopt); }

void UserEvent::fail(const std::string& reason) {
  set_user_event(event_, Error(ErrorKind::cancelled, "a user event failed: " + reason));
}

void UserEvent::drop() noexcept {
  if (event_.has_ended()) return;
  detail::Access::completion(event_)->end(
      Error(ErrorKind::cancelled, "a user event was dropped unset"));
}

}  // namespace gpureco
