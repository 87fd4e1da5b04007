// Completions: what the public Event handles refer to. Inside `detail`, an event is a collision.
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

namespace gpureco::detail {

class CompletionPool;

/// Told when a completion ends, on the thread that ends it. Must not block.
class Waiter {
 public:
  virtual ~Waiter() = default;
  virtual void wake() = 0;
};

class Completion {
 public:
  /// In the child of a fork, one that had not ended has failed.
  [[nodiscard]] EventStatus status() const;
  [[nodiscard]] bool has_ended() const { return status() >= EventStatus::done; }
  /// This and `times` never change once it has ended, and may be read only then.
  [[nodiscard]] std::optional<Error> error() const;
  [[nodiscard]] const std::optional<TimeSpan>& times() const { return times_; }
  [[nodiscard]] const CompletionPool* pool() const { return pool_.get(); }

  /// Sets a status short of the end.
  void advance(EventStatus status);
  /// Done, or failed if there is an error. The first call wins, and only it returns true.
  bool end(const std::optional<Error>& error, std::optional<TimeSpan> times = {});

  /// False, and not added, if it has ended.
  bool add_waiter(std::shared_ptr<Waiter> waiter);
  void remove_waiter(const Waiter* waiter);
  void on_end(std::function<void()> callback);

  void reset();

 private:
  friend class CompletionPool;

  const ProcessMark process_;
  std::shared_ptr<CompletionPool> pool_;
  std::atomic<EventStatus> status_ = EventStatus::queued;
  std::mutex mutex_;
  std::optional<Error> error_;
  std::optional<TimeSpan> times_;
  // Once it has ended, only `end` touches these two.
  std::vector<std::shared_ptr<Waiter>> waiters_;
  std::vector<std::function<void()>> callbacks_;
};

/// The completions of one device. They keep it alive, but not the device.
class CompletionPool : public std::enable_shared_from_this<CompletionPool> {
 public:
  explicit CompletionPool(Logger log) : callbacks_(std::move(log)) {}
  std::shared_ptr<Completion> make();
  [[nodiscard]] EventStatistics statistics() const { return spare_.statistics(); }
  CallbackThread& callbacks() { return callbacks_; }

 private:
  Pool<Completion> spare_;
  CallbackThread callbacks_;
};

/// The way from the public handles to their insides.
struct Access {
  static const std::shared_ptr<Completion>& completion(const Event& handle) {
    return handle.state_;
  }
  static Event handle(std::shared_ptr<Completion> state) {
    Event handle;
    handle.state_ = std::move(state);
    return handle;
  }
};

/// Waits until it has ended, well or not. False if only the wait ended.
bool wait_for_end(const Event& handle, Deadline deadline, const std::stop_token& stop);

/// The exception in flight as an Error; one of another type gets the kind `otherwise`.
/// `wanted` says what a std::bad_alloc was about.
Error current_error(ErrorKind otherwise,
                    std::string_view wanted = "the work on an event or stream");

}  // namespace gpureco::detail
