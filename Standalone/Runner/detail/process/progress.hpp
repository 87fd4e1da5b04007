// A bar on a terminal, plain lines elsewhere.
#pragma once

#include <mutex>
#include <string>

#include "Base/event.hpp"
#include "Standalone/Runner/detail/process/console.hpp"

namespace gpureco::runner::detail {

struct ProgressState {
  std::size_t done = 0;
  std::size_t total = 0;
  double elapsed = 0;    ///< seconds
  double duration = 0;   ///< Of a run for a set time, in seconds; else 0.
  double under_way = 0;  ///< The runs so far of events that have not ended, in events.
};

/// "30/100 events, 15.0 events/s, 0:05 left", after a bar of this width unless that is 0.
std::string progress_line(const ProgressState& state, std::size_t bar_columns);

/// "15.0", or "0.043" for a slow run.
std::string rate_text(double per_second);

/// Any thread may call it.
class Progress {
 public:
  Progress(Console& console, const Logger& log, std::size_t events, double duration);
  ~Progress();

  /// `outcome` is a few words on the event that has just ended.
  void advance(const std::string& name, const std::string& outcome);
  /// One of the many runs of an event has ended, which is this share of them.
  void note_run(double share);

 private:
  void show_if_due();
  void draw_bar();

  Console& console_;
  const Logger& log_;
  const bool has_bar_;
  const Clock::time_point start_ = Clock::now();
  std::mutex mutex_;
  ProgressState state_;
  double shown_at_ = 0;
};

}  // namespace gpureco::runner::detail
