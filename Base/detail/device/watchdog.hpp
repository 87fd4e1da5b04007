// Decides that a device is stuck, holds its failure, and tells those who have work on it.
#pragma once

#include <atomic>
#include <condition_variable>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "Base/event.hpp"
#include "Base/log.hpp"

namespace gpureco::detail {

constexpr unsigned no_stream = ~0U;

/// What one queue is waiting for. Its thread writes, and the watchdog reads.
struct Activity {
  std::atomic<const std::string_view*> command = nullptr;  ///< As "kernel fit"; null when idle.
  std::atomic<unsigned> stream = no_stream;
  std::atomic<std::uint64_t> completed = 0;
};

class FailureListener {
 public:
  virtual ~FailureListener() = default;
  /// Called once, on the watchdog's thread.
  virtual void device_failed(const Error& error) = 0;
};

/// Never waits for a driver, so one that blocks cannot stop it.
class Watchdog : public std::enable_shared_from_this<Watchdog> {
 public:
  /// A timeout of 0 never finds the device stuck.
  Watchdog(std::string device_name, std::chrono::milliseconds timeout, Logger log);
  /// `cancel` is called after a failure, before the listeners, and never after `stop`.
  void start(std::function<void()> cancel);
  void stop();

  /// The activity must stay until `forget`.
  void watch(const Activity* activity);
  void forget(const Activity* activity);
  void note_progress(Activity& activity) {
    activity.completed.fetch_add(1, std::memory_order_relaxed);
    progress_.fetch_add(1, std::memory_order_relaxed);
  }
  /// How many commands all queues have completed.
  [[nodiscard]] std::uint64_t progress() const { return progress_.load(std::memory_order_relaxed); }
  /// For an idle queue, before it takes work. While another has stalled for the timeout, this waits
  /// until that one moves or the device is found stuck: new work would hide an endless kernel.
  void await_clearance();
  /// A build may hold up the commands of other queues, which is no sign of a stuck device.
  void begin_build() { ++builds_; }
  void end_build() { --builds_; }

  void listen(const std::shared_ptr<FailureListener>& listener);
  /// If the device has failed, waits until the listeners have been told, and are no longer held.
  void await_listeners();
  /// The first failure is the device's, for good. Returns that.
  Error fail(const Error& error);
  [[nodiscard]] bool has_failed() const { return has_failed_; }
  [[nodiscard]] bool is_stuck() const { return has_failed() && error_->kind() == ErrorKind::stuck; }
  [[nodiscard]] std::optional<Error> failure() const {
    return has_failed() ? error_ : std::nullopt;
  }
  void throw_if_failed() const {
    if (has_failed()) throw Error(*error_);
  }
  [[nodiscard]] std::chrono::milliseconds timeout() const { return timeout_; }

 private:
  struct Watched {
    const Activity* activity;
    std::uint64_t completed = 0;  ///< At the last look.
    std::chrono::microseconds stalled{};
  };

  void run(const std::function<void()>& cancel);
  void await_failure(std::unique_lock<std::mutex>& lock);
  void look_for_stalls(std::chrono::microseconds elapsed);
  [[nodiscard]] std::string unfinished_work() const;
  void set_failure(const Error& error);

  const std::string device_name_;
  const std::chrono::milliseconds timeout_;
  const Logger log_;
  std::atomic<std::uint64_t> progress_ = 0;
  std::atomic<unsigned> builds_ = 0;
  std::atomic<bool> has_stall_ = false;  ///< Changes under the mutex.
  std::atomic<bool> has_failed_ = false;
  std::optional<Error> error_;  ///< Written once, before has_failed_.

  std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<Watched> watched_;
  std::vector<std::weak_ptr<FailureListener>> listeners_;
  bool is_telling_ = false;
  bool stopping_ = false;
  std::thread thread_;
};

/// Shows the watchdog a driver call that belongs to no queue, for as long as this lives.
class WatchedCall {
 public:
  WatchedCall(Watchdog& watchdog, const std::string_view& name) : watchdog_(watchdog) {
    activity_.command = &name;
    watchdog_.watch(&activity_);
  }
  WatchedCall(const WatchedCall&) = delete;
  WatchedCall& operator=(const WatchedCall&) = delete;
  ~WatchedCall() { watchdog_.forget(&activity_); }

 private:
  Watchdog& watchdog_;
  Activity activity_;
};

}  // namespace gpureco::detail
