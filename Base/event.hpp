// Events: handles to points in asynchronous work.
#pragma once

#include <chrono>
#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <stop_token>
#include <string>

#include "Base/error.hpp"

namespace gpureco {
namespace detail {
class Completion;
struct Access;
}  // namespace detail

using Clock = std::chrono::steady_clock;

/// When a wait gives up: after a duration, at a time, or by default never.
class Deadline {
 public:
  Deadline() = default;
  Deadline(Clock::time_point time) : time_(time) {}  // NOLINT(google-explicit-constructor)
  template <class Rep, class Period>
  Deadline(std::chrono::duration<Rep, Period> patience) {  // NOLINT(google-explicit-constructor)
    // Longer ones would overflow the clock, and mean "never".
    constexpr std::chrono::duration<double> longest = std::chrono::years(100);
    const std::chrono::duration<double> wanted = patience;
    if (wanted >= longest) return;
    time_ = Clock::now() + std::chrono::ceil<Clock::duration>(std::max(wanted, wanted.zero()));
  }
  [[nodiscard]] std::optional<Clock::time_point> time() const { return time_; }

 private:
  std::optional<Clock::time_point> time_;
};

enum class EventStatus {
  queued,     ///< Held on the host.
  submitted,  ///< Handed to the device.
  running,
  done,
  failed,
};

std::string_view to_string(EventStatus status);

struct TimeSpan {
  Clock::time_point start;
  Clock::time_point end;
};

/// An owning handle; copies share one state. It may outlive its stream and its Reconstruction.
/// A default-constructed one is done.
///
///     Event uploaded = upload.checkpoint();
///     compute.after(uploaded);
///     if (!uploaded.wait(500ms)) log("still uploading");
class Event {
 public:
  Event() = default;

  /// Never blocks.
  [[nodiscard]] EventStatus status() const;
  [[nodiscard]] bool has_ended() const { return status() >= EventStatus::done; }
  /// Why it failed, if it did.
  [[nodiscard]] std::optional<Error> error() const;
  /// From the first command since the previous checkpoint to the last. Nothing unless it is done
  /// and commands were timed.
  [[nodiscard]] std::optional<TimeSpan> times() const;

  /// True when it is done; false at the deadline or on a stop request, which end only this wait.
  /// Throws its error if it failed.
  bool wait(Deadline deadline = {}, const std::stop_token& stop = {}) const;

  /// Calls `callback` exactly once, after the event has ended, on the library's callback thread.
  /// An exception from it is logged. A default-constructed event has no thread, and calls it here.
  void on_end(std::function<void(const Event&)> callback) const;

 private:
  friend struct detail::Access;
  std::shared_ptr<detail::Completion> state_;
};

/// Like `Event::wait`, for all. If some failed, it throws the first one's error once all have
/// ended.
bool wait_all(std::span<const Event> events, Deadline deadline = {},
              const std::stop_token& stop = {});

/// The index of an event that has ended, well or not; nothing at the deadline or on a stop request.
std::optional<std::size_t> wait_any(std::span<const Event> events, Deadline deadline = {},
                                    const std::stop_token& stop = {});

/// An event that the host ends. Work behind it stays on the host, and never runs if it fails.
/// One that is dropped unset fails.
///
///     UserEvent gate = rec.user_event();
///     stream.after(gate.event()).launch<kernels::fit>(n, tracks);
///     gate.complete();
class UserEvent {
 public:
  UserEvent(UserEvent&&) noexcept = default;
  UserEvent& operator=(UserEvent&& other) noexcept;
  ~UserEvent();

  [[nodiscard]] const Event& event() const { return event_; }
  /// Setting it twice is an error.
  void complete();
  void fail(const std::string& reason);

 private:
  friend class Reconstruction;
  explicit UserEvent(Event event) : event_(std::move(event)) {}
  void drop() noexcept;
  Event event_;
};

/// Of a device's pool of events.
struct EventStatistics {
  std::size_t created = 0;
  std::size_t reused = 0;
  std::size_t live = 0;
  std::size_t peak = 0;
};

}  // namespace gpureco
