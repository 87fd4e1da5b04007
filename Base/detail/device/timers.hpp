// The time that kernels, transfers and steps took.
#pragma once

#include <atomic>
#include <mutex>
#include <span>
#include <string_view>
#include <vector>

#include "Base/backend.hpp"
#include "Base/statistics.hpp"

namespace gpureco::detail {

using TimerId = u32;
constexpr TimerId no_timer = ~TimerId{0};

struct TimedCommand {
  TimerId timer = no_timer;
  TimerId step = no_timer;
  std::size_t bytes = 0;
  TimeSpan time;  ///< At first the host's view: from when it could begin to when its end was seen.
  std::optional<backend::DeviceTimes> device_times{};
};

/// Puts the device's times of commands that ran one after the other on the host's clock. Whatever
/// a driver has said, they are then in order, and lie within what the host saw.
void move_to_host_clock(std::span<TimedCommand> commands);

class Timers {
 public:
  /// The timers of transfers exist from the start.
  enum : TimerId { upload, download, copy, fill };

  /// The trace keeps the first `trace_limit` spans.
  explicit Timers(std::size_t trace_limit);

  /// Finds or makes one. `owner` is a step's chain or a kernel's module. Where two owners use one
  /// name, both timers are called "owner/name".
  TimerId timer(TimerKind kind, std::string_view owner, std::string_view name);
  /// Takes commands that ran one after the other. A step lasts from its first command to its last.
  void add(std::span<const TimedCommand> commands, unsigned stream);

  /// Numbers the streams of all devices that share these timers.
  unsigned next_stream_id() { return stream_ids_++; }

  [[nodiscard]] std::vector<Timer> totals() const;
  [[nodiscard]] std::vector<TraceSpan> trace() const;
  void reset();

 private:
  struct Span {
    TimerId timer;
    unsigned stream;
    TimeSpan time;
  };
  void add(const Span& span, std::size_t bytes);

  const std::size_t trace_limit_;
  std::atomic<unsigned> stream_ids_ = 0;
  mutable std::mutex mutex_;
  std::vector<Timer> timers_;
  std::vector<std::pair<std::string, std::string>> owners_and_names_;  ///< One for each timer.
  std::vector<Span> trace_;
};

}  // namespace gpureco::detail
