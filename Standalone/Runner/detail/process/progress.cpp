#include "Standalone/Runner/detail/process/progress.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace gpureco::runner::detail {
namespace {

constexpr double bar_period = 0.1;  // seconds
constexpr double line_period = 2;   // seconds
constexpr std::size_t most_listed_events = 20;
constexpr std::size_t widest_bar = 30;

std::string clock_text(double seconds) {
  const long whole = std::lround(std::max(seconds, 0.0));
  return whole < 3600 ? fmt::format("{}:{:02}", whole / 60, whole % 60)
                      : fmt::format("{}:{:02}:{:02}", whole / 3600, whole / 60 % 60, whole % 60);
}

}  // namespace

std::string rate_text(double per_second) {
  return per_second < 1 ? fmt::format("{:.2g}", per_second) : fmt::format("{:.1f}", per_second);
}

std::string progress_line(const ProgressState& state, std::size_t bar_columns) {
  const auto done = static_cast<double>(state.done) + state.under_way;
  const bool is_timed = state.duration > 0;
  const double share =
      std::min(1.0, is_timed ? state.elapsed / state.duration
                             : done / std::max(static_cast<double>(state.total), 1.0));
  const auto filled = static_cast<std::size_t>(share * static_cast<double>(bar_columns));
  std::string line;
  if (bar_columns > 0) line = fmt::format("[{:{}}] ", std::string(filled, '#'), bar_columns);
  line += is_timed ? fmt::format("{} events", state.done)
                   : fmt::format("{}/{} events", state.done, state.total);
  if (share <= 0 || state.elapsed <= 0) return line;
  return line + fmt::format(", {} events/s, {} left", rate_text(done / state.elapsed),
                            clock_text(state.elapsed / share - state.elapsed));
}

Progress::Progress(Console& console, const Logger& log, std::size_t events, double duration)
    : console_(console),
      log_(log),
      has_bar_(console.terminal_columns() > 0 && log.wants(LogLevel::info)),
      state_{.total = events, .duration = duration} {
  if (has_bar_) draw_bar();
}

Progress::~Progress() {
  if (has_bar_) console_.set_status("");
}

void Progress::advance(const std::string& name, const std::string& outcome) {
  const std::scoped_lock lock(mutex_);
  ++state_.done;
  state_.under_way = std::max(state_.under_way - 1, 0.0);
  state_.elapsed = std::chrono::duration<double>(Clock::now() - start_).count();
  if (!has_bar_ && state_.total <= most_listed_events && state_.duration == 0) {
    shown_at_ = state_.elapsed;
    return log_.info(fmt::format("{}/{} {}: {}", state_.done, state_.total, name, outcome));
  }
  show_if_due();
}

void Progress::note_run(double share) {
  const std::scoped_lock lock(mutex_);
  state_.under_way += share;
  state_.elapsed = std::chrono::duration<double>(Clock::now() - start_).count();
  show_if_due();
}

void Progress::show_if_due() {
  if (state_.elapsed - shown_at_ < (has_bar_ ? bar_period : line_period)) return;
  shown_at_ = state_.elapsed;
  if (has_bar_) {
    draw_bar();
  } else {
    log_.info(progress_line(state_, 0));
  }
}

void Progress::draw_bar() {
  const std::size_t columns = std::min<std::size_t>(widest_bar, console_.terminal_columns() / 3);
  console_.set_status(progress_line(state_, columns));
}

}  // namespace gpureco::runner::detail
