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

/// What one queue is waiting for. Its thread writes, and the watchdog reads.
struct Activity {
  std::atomic<const std::string_view*> command = nullptr;  ///< As "kernel fit"; null when idle.
  std::atomic<unsigned> stream = 0;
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
  void note_progress() { progress_.fetch_add(1, std::memory_order_relaxed); }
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
  void run(const std::function<void()>& cancel);
  void await_failure(std::unique_lock<std::mutex>& lock);
  [[nodiscard]] std::string unfinished_work() const;
  void set_failure(const Error& error);

  const std::string device_name_;
  const std::chrono::milliseconds timeout_;
  const Logger log_;
  std::atomic<std::uint64_t> progress_ = 0;
  std::atomic<unsigned> builds_ = 0;
  std::atomic<bool> has_failed_ = false;
  std::optional<Error> error_;  ///< Written once, before has_failed_.

  std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<const Activity*> activities_;
  std::vector<std::weak_ptr<FailureListener>> listeners_;
  bool is_telling_ = false;
  bool stopping_ = false;
  std::thread thread_;
};

}  // namespace gpureco::detail
