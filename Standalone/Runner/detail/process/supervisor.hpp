// Sees to it that the process ends: on Ctrl-C, and though a driver call never returns.
#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <csignal>
#include <ctime>
#include <functional>
#include <mutex>
#include <optional>
#include <stop_token>
#include <string>

#include "Base/event.hpp"
#include "Standalone/Runner/detail/process/console.hpp"
#include "Standalone/Runner/detail/process/exit_code.hpp"

namespace gpureco::runner::detail {

/// Tells a call that is blocked from one that is slow. A program build takes as long as it takes,
/// but it keeps the processor busy.
class StallDetector {
 public:
  using Seconds = std::chrono::duration<double>;

  /// Something was seen to move.
  void restart(Clock::time_point now, Seconds processor_time);
  /// Whether the process has been all but idle for `limit`.
  [[nodiscard]] bool has_stalled(Clock::time_point now, Seconds processor_time, Seconds limit);

 private:
  Clock::time_point since_;
  Seconds processor_time_{};
};

/// The command, the rescue and the console each have a thread. The main thread makes no call that
/// could block, and takes all signals, so it does not matter which handlers a driver installs.
class Supervisor {
 public:
  /// While one exists, the command is in a call that may reach a driver.
  class DeviceCall {
   public:
    DeviceCall(Supervisor& supervisor, std::string_view what);
    DeviceCall(const DeviceCall&) = delete;
    DeviceCall& operator=(const DeviceCall&) = delete;
    ~DeviceCall();

   private:
    Supervisor& supervisor_;
  };

  /// Saves what can be saved when the command itself cannot. It must not call into the library.
  using Rescue = std::function<void(const std::string& reason, bool is_failure)>;

  /// Construct it before any other thread starts.
  explicit Supervisor(Console& console);

  /// Ends the process with the command's code.
  [[noreturn]] void run(const std::function<ExitCode()>& command);

  /// Stopped by Ctrl-C, SIGTERM and SIGHUP. The command then has a moment to finish.
  [[nodiscard]] std::stop_token interruption() const { return stop_.get_token(); }

  /// Whether one of those has come. Unlike the token, it also tells during a rescue.
  [[nodiscard]] bool is_signalled() const;

  /// The calling thread only polls, so its processor time is no sign that the command moves.
  void disregard_this_thread();

  /// 0 lets device calls take for ever.
  void set_timeout(std::chrono::milliseconds timeout);
  /// The device is open, so from now on a blocked call means failed events.
  void device_is_ready();
  void note_progress();
  /// Once this returns, the previous one is not running and never will.
  void set_rescue(Rescue rescue);
  /// The results are safe. It waits for the console, and then, whatever destructors and drivers do
  /// now, the process soon ends so.
  void conclude(ExitCode code);
  /// Threads that were left behind may still use what the destructors of globals would take away.
  void skip_destructors() { skips_destructors_ = true; }

 private:
  void take_signal(int signal);
  void check();
  [[nodiscard]] StallDetector::Seconds processor_time() const;
  void give_up(const std::string& reason, ExitCode code);
  [[noreturn]] void rescue_when_asked();
  void end_a_blocked_rescue(Clock::time_point now);
  [[noreturn]] void exit_now(ExitCode code);
  ExitCode final_code(ExitCode code);

  Console& console_;
  sigset_t ending_signals_;
  std::stop_source stop_;
  std::atomic<bool> skips_destructors_ = false;
  std::mutex rescue_mutex_;
  Rescue rescue_;

  std::mutex mutex_;
  std::chrono::milliseconds timeout_{};
  unsigned device_calls_ = 0;
  std::string_view activity_;
  StallDetector stall_;
  std::optional<clockid_t> disregarded_;
  bool moved_ = false;  // Since the last check.
  Clock::time_point last_check_;
  ExitCode code_if_blocked_ = ExitCode::no_device;
  std::optional<ExitCode> signalled_;
  std::optional<ExitCode> concluded_;
  std::optional<std::pair<std::string, ExitCode>> given_up_;
  std::condition_variable rescue_asked_;
  Clock::time_point last_moment_ = Clock::time_point::max();
};

}  // namespace gpureco::runner::detail
