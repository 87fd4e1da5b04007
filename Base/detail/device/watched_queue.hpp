// A backend's queue under the watchdog's eye, with the times of its commands.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "Base/detail/device/device.hpp"
#include "Base/detail/device/timers.hpp"
#include "Base/detail/util/fifo.hpp"

namespace gpureco::detail {

/// How long the other commands of a failed device get to end before their memory is leaked.
constexpr std::chrono::seconds settling_time{1};

/// A command, for errors and timers.
struct CommandLabel {
  const std::string_view* name = nullptr;  ///< As "kernel fit". Outlives the queue.
  TimerId timer = no_timer;
  TimerId step = no_timer;
  std::size_t bytes = 0;
};

/// Told when the device is first seen to work on the commands.
class StartListener {
 public:
  virtual ~StartListener() = default;
  virtual void work_started() = 0;
};

/// For one thread at a time. Any failure fails the device, and is thrown as the device's error;
/// the queue is empty after that.
class WatchedQueue {
 public:
  WatchedQueue(std::shared_ptr<Device> device, bool timed);
  WatchedQueue(const WatchedQueue&) = delete;
  WatchedQueue& operator=(const WatchedQueue&) = delete;
  ~WatchedQueue();

  /// Whose commands follow. The queue must be empty.
  void serve(unsigned stream, StartListener* listener = nullptr);

  /// `enqueue(queue)` gives the backend one command.
  template <class Enqueue>
  void submit(const CommandLabel& label, Enqueue enqueue) {
    try {
      before_submit(label);
      enqueue(*queue_);
    } catch (...) {
      give_up(label);
    }
    after_submit(label);
  }
  /// Holds an object until `release`, or for ever if commands are left behind.
  void keep(std::shared_ptr<const void> object) { kept_.push_back(std::move(object)); }
  /// A failure before the next `drain` ends also reports this slot's kernel error, if it can.
  void note_launch_in(backend::Memory& slot) { launched_in_ = &slot; }
  /// Sets the commands going, and notes those that are done. Does not wait.
  void poll();
  /// Waits until every command is done.
  void drain();
  /// Drops what was kept. The queue must be empty.
  void release() { kept_.clear(); }

  /// Of the commands that are done; the caller clears it.
  std::vector<TimedCommand>& times() { return times_; }

 private:
  void before_submit(const CommandLabel& label);
  void after_submit(const CommandLabel& label);
  void flush();
  void flush_once();
  void retire_done();
  void note_done(const CommandLabel& label, std::optional<backend::DeviceTimes> device_times);
  void note_started();
  [[noreturn]] void give_up(CommandLabel label);
  std::string readable_kernel_error();
  bool settle(Clock::duration time) noexcept;

  const std::shared_ptr<Device> device_;
  Watchdog& watchdog_;
  const bool timed_;
  const bool runs_inline_;
  std::shared_ptr<backend::Queue> queue_;  ///< Made at the first command.
  backend::Memory* launched_in_ = nullptr;
  Activity activity_;
  StartListener* listener_ = nullptr;
  Fifo<CommandLabel> unretired_;
  std::vector<std::shared_ptr<const void>> kept_;
  bool is_flushed_ = true;

  std::vector<TimedCommand> times_;
  Clock::time_point last_time_;  ///< On the host's clock, when the oldest command could begin.
  bool has_profiling_ = true;
};

}  // namespace gpureco::detail
