#include "Standalone/Runner/detail/process/supervisor.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <ctime>
#include <thread>
#include <utility>

#include "Standalone/Io/detail/bytes/output_file.hpp"
#include "Standalone/Runner/detail/process/failure.hpp"

namespace gpureco::runner::detail {
namespace {

using namespace std::chrono_literals;

constexpr timespec supervision_period = {0, 100'000'000};
constexpr int exit_code_of_signals = 128;
constexpr auto interruption_grace = 1s;
constexpr auto shutdown_grace = 3s;
/// After a signal, a rescue is ended once it has been idle for the first, or at the second.
constexpr auto idle_rescue_grace = 4s;
constexpr auto rescue_grace = 15s;
/// Added to the timeout, so that the library's watchdog, which can name the kernel, comes first.
constexpr auto stall_grace = 2s;
/// Of one core. Threads that only poll stay below it.
constexpr double idle_share = 0.02;

sigset_t ending_signals() {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGINT);
  sigaddset(&signals, SIGTERM);
  struct sigaction on_hang_up = {};
  sigaction(SIGHUP, nullptr, &on_hang_up);
  if (on_hang_up.sa_handler != SIG_IGN) sigaddset(&signals, SIGHUP);  // nohup ignores it.
  return signals;
}

/// 0 for the clock of a thread that has ended.
StallDetector::Seconds time_on(clockid_t clock) {
  timespec time = {};
  ::clock_gettime(clock, &time);
  return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
}

}  // namespace

void StallDetector::restart(Clock::time_point now, Seconds processor_time) {
  since_ = now;
  processor_time_ = processor_time;
}

bool StallDetector::has_stalled(Clock::time_point now, Seconds processor_time, Seconds limit) {
  if (processor_time - processor_time_ > idle_share * limit) restart(now, processor_time);
  return now - since_ >= limit;
}

Supervisor::DeviceCall::DeviceCall(Supervisor& supervisor, std::string_view what)
    : supervisor_(supervisor) {
  const std::scoped_lock lock(supervisor_.mutex_);
  if (supervisor_.device_calls_++ == 0) supervisor_.moved_ = true;
  supervisor_.activity_ = what;
}

Supervisor::DeviceCall::~DeviceCall() {
  const std::scoped_lock lock(supervisor_.mutex_);
  --supervisor_.device_calls_;
  supervisor_.moved_ = true;
}

Supervisor::Supervisor(Console& console) : console_(console), ending_signals_(ending_signals()) {
  sigset_t signals = ending_signals_;
  // With these two blocked, a closed pipe and a file size limit are errors of the write.
  sigaddset(&signals, SIGPIPE);
  sigaddset(&signals, SIGXFSZ);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
}

void Supervisor::run(const std::function<ExitCode()>& command) {
  try {
    std::thread([this] { console_.write_forever(); }).detach();
    std::thread([this] { rescue_when_asked(); }).detach();
    std::thread([&] {
      const ExitCode code = final_code(command());
      conclude(code);
      if (skips_destructors_) exit_now(code);
      std::exit(static_cast<int>(code));  // From here, because a driver can hang at exit too.
    }).detach();
  } catch (const std::exception& exception) {
    const Error error = as_error(exception);
    std::fprintf(stderr, "error: %s\n", error.what());
    std::_Exit(static_cast<int>(exit_code_for(error.kind())));
  }
  while (true) {
    const int signal = sigtimedwait(&ending_signals_, nullptr, &supervision_period);
    if (signal > 0) take_signal(signal);
    check();
  }
}

void Supervisor::take_signal(int signal) {
  {
    const std::scoped_lock lock(mutex_);
    signalled_ = static_cast<ExitCode>(exit_code_of_signals + signal);
    last_moment_ = std::min(last_moment_, Clock::now() + interruption_grace);
  }
  stop_.request_stop();
}

void Supervisor::check() {
  std::unique_lock lock(mutex_);
  const Clock::time_point now = Clock::now();
  // After a pause of the whole process, as by Ctrl-Z, the command has had no chance to move.
  const bool was_paused = now - std::exchange(last_check_, now) > stall_grace;
  if (std::exchange(moved_, false) || was_paused) stall_.restart(now, processor_time());
  if (given_up_) return end_a_blocked_rescue(now);
  if (now >= last_moment_) {
    if (!concluded_) return give_up("the run was interrupted", ExitCode::interrupted);
    const ExitCode code = *concluded_;
    lock.unlock();
    exit_now(code);
  }
  if (device_calls_ == 0 || timeout_ == 0ms || concluded_) return;
  if (!stall_.has_stalled(now, processor_time(), timeout_ + stall_grace)) return;
  const std::string reason = fmt::format(
      "the device is stuck: a driver call has blocked for over {} ms while {}; try another device, "
      "or --backend cpu",
      timeout_.count(), activity_);
  give_up(reason, code_if_blocked_);
}

StallDetector::Seconds Supervisor::processor_time() const {
  const StallDetector::Seconds all = time_on(CLOCK_PROCESS_CPUTIME_ID);
  return disregarded_ ? all - time_on(*disregarded_) : all;
}

void Supervisor::disregard_this_thread() {
  const std::scoped_lock lock(mutex_);
  pthread_getcpuclockid(pthread_self(), &disregarded_.emplace());
}

bool Supervisor::is_signalled() const {
  sigset_t pending;
  sigpending(&pending);
  return stop_.stop_requested() ||
         std::ranges::any_of(std::array{SIGINT, SIGTERM, SIGHUP},
                             [&](int signal) { return sigismember(&pending, signal) == 1; });
}

void Supervisor::give_up(const std::string& reason, ExitCode code) {
  given_up_.emplace(reason, code);
  stall_.restart(Clock::now(), processor_time());
  rescue_asked_.notify_one();
}

void Supervisor::end_a_blocked_rescue(Clock::time_point now) {
  if (!signalled_ || now < last_moment_) return;
  const bool is_idle = stall_.has_stalled(now, processor_time(), idle_rescue_grace);
  if (!is_idle && now < last_moment_ + rescue_grace) return;
  io::detail::remove_staged_files();
  std::_Exit(static_cast<int>(*signalled_));
}

void Supervisor::rescue_when_asked() {
  const auto [reason, code] = [&] {
    std::unique_lock lock(mutex_);
    rescue_asked_.wait(lock, [&] { return given_up_.has_value(); });
    return *given_up_;
  }();
  const bool is_failure = code != ExitCode::interrupted;
  if (is_failure) console_.message(LogLevel::error, reason);
  const std::scoped_lock lock(rescue_mutex_);
  try {
    if (rescue_) rescue_(reason, is_failure);
  } catch (const std::exception& error) {
    console_.message(LogLevel::error, error.what());
  }
  io::detail::remove_staged_files();
  if (is_failure) console_.flush();
  exit_now(code);
}

ExitCode Supervisor::final_code(ExitCode code) {
  if (console_.lost_output() && code == ExitCode::done) {
    console_.message(LogLevel::error, "cannot write to standard output; is the disk full?");
    code = ExitCode::events_failed;
  }
  const std::scoped_lock lock(mutex_);
  return signalled_.value_or(code);
}

void Supervisor::exit_now(ExitCode code) { std::_Exit(static_cast<int>(final_code(code))); }

void Supervisor::set_timeout(std::chrono::milliseconds timeout) {
  const std::scoped_lock lock(mutex_);
  timeout_ = timeout;
}

void Supervisor::device_is_ready() {
  const std::scoped_lock lock(mutex_);
  code_if_blocked_ = ExitCode::events_failed;
}

void Supervisor::note_progress() {
  const std::scoped_lock lock(mutex_);
  moved_ = true;
}

void Supervisor::set_rescue(Rescue rescue) {
  const std::scoped_lock lock(rescue_mutex_);
  rescue_ = std::move(rescue);
}

void Supervisor::conclude(ExitCode code) {
  console_.flush();
  const std::scoped_lock lock(mutex_);
  concluded_ = code;
  last_moment_ = std::min(last_moment_, Clock::now() + shutdown_grace);
}

}  // namespace gpureco::runner::detail
