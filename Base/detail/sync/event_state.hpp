// What an Event refers to.
#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "Base/detail/sync/callback_thread.hpp"
#include "Base/detail/util/pool.hpp"
#include "Base/event.hpp"

namespace gpureco {
class Reconstruction;
}

namespace gpureco::detail {

class EventHub;
class Runtime;

/// Told when an event ends, on the thread that ends it. Must not block.
class Waiter {
 public:
  virtual ~Waiter() = default;
  virtual void wake() = 0;
};

class EventState : public std::enable_shared_from_this<EventState> {
 public:
  [[nodiscard]] EventStatus status() const { return status_; }
  [[nodiscard]] bool has_ended() const { return status() >= EventStatus::done; }
  /// This and `times` never change once the event has ended, and may be read only then.
  [[nodiscard]] const std::optional<Error>& error() const { return error_; }
  [[nodiscard]] const std::optional<TimeSpan>& times() const { return times_; }
  [[nodiscard]] const EventHub* hub() const { return hub_.get(); }

  /// Sets a status short of the end.
  void advance(EventStatus status);
  /// Done, or failed if there is an error. The first call wins, and only it returns true.
  bool end(const std::optional<Error>& error, std::optional<TimeSpan> times = {});

  /// False, and not added, if the event has ended.
  bool add_waiter(std::shared_ptr<Waiter> waiter);
  void remove_waiter(const Waiter* waiter);
  void on_end(std::function<void(const Event&)> callback);

  void reset();

 private:
  friend class EventHub;
  void post(std::function<void(const Event&)> callback);

  std::shared_ptr<EventHub> hub_;
  std::atomic<EventStatus> status_ = EventStatus::queued;
  std::mutex mutex_;
  std::optional<Error> error_;
  std::optional<TimeSpan> times_;
  // Once the event has ended, only `end` touches these two.
  std::vector<std::shared_ptr<Waiter>> waiters_;
  std::vector<std::function<void(const Event&)>> callbacks_;
};

/// The events of one device. They keep it alive, but not the device.
class EventHub : public std::enable_shared_from_this<EventHub> {
 public:
  explicit EventHub(Logger log) : callbacks_(std::move(log)) {}
  std::shared_ptr<EventState> make_event();
  [[nodiscard]] EventStatistics statistics() const { return pool_.statistics(); }
  CallbackThread& callbacks() { return callbacks_; }

 private:
  Pool<EventState> pool_;
  CallbackThread callbacks_;
};

/// The way from the public handles to their insides.
struct Access {
  static const std::shared_ptr<EventState>& state(const Event& event) { return event.state_; }
  static Event event(std::shared_ptr<EventState> state) {
    Event event;
    event.state_ = std::move(state);
    return event;
  }
  static const std::shared_ptr<Runtime>& runtime(Reconstruction& rec);
};

/// Waits until the event has ended, well or not. False if only the wait ended.
bool wait_for_end(const Event& event, Deadline deadline, const std::stop_token& stop);

/// The exception in flight as an Error; one of another type gets the kind `otherwise`.
Error current_error(ErrorKind otherwise);

}  // namespace gpureco::detail
