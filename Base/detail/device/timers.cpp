#include "Base/detail/device/timers.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace gpureco::detail {

namespace {

/// Empty unless the time between two readings of the device's clock is possible.
std::optional<Clock::duration> time_between(u64 from, u64 to, Clock::duration most) {
  const auto most_nanoseconds = static_cast<u64>(std::chrono::nanoseconds(most).count());
  if (to < from || to - from > most_nanoseconds) return std::nullopt;
  return std::chrono::nanoseconds(to - from);
}

}  // namespace

// Only lengths and gaps are taken from the device, so a wrong reading spoils no other command.
// From the last command backwards, each ends as late as it can.
void move_to_host_clock(std::span<TimedCommand> commands) {
  if (commands.empty()) return;
  const Clock::time_point begun = commands.front().time.start;
  Clock::time_point next_start = commands.back().time.end;
  std::optional<u64> next_device_start;
  for (auto command = commands.rbegin(); command != commands.rend(); ++command) {
    const auto device = command->device_times;
    const auto gap = device && next_device_start
                         ? time_between(device->end, *next_device_start, next_start - begun)
                         : std::nullopt;
    const Clock::time_point end =
        std::min(command->time.end, next_start - gap.value_or(Clock::duration()));
    const auto length =
        device ? time_between(device->start, device->end, end - begun) : std::nullopt;
    next_start = length ? end - *length : std::min(command->time.start, end);
    next_device_start = length ? std::optional(device->start) : std::nullopt;
    command->time = {next_start, end};
  }
}

Timers::Timers(std::size_t trace_limit) : trace_limit_(trace_limit) {
  for (const char* name : {"upload", "download", "copy", "fill"})
    timer(TimerKind::transfer, {}, name);
}

TimerId Timers::timer(TimerKind kind, std::string_view owner, std::string_view name) {
  const std::lock_guard lock(mutex_);
  std::string shown(name);
  for (TimerId id = 0; id < timers_.size(); ++id) {
    const auto& [its_owner, its_name] = owners_and_names_[id];
    if (timers_[id].kind != kind || its_name != name) continue;
    if (its_owner == owner) return id;
    timers_[id].name = fmt::format("{}/{}", its_owner, name);
    shown = fmt::format("{}/{}", owner, name);
  }
  owners_and_names_.emplace_back(owner, name);
  timers_.push_back({kind, shown});
  return static_cast<TimerId>(timers_.size() - 1);
}

void Timers::add(std::span<const TimedCommand> commands, unsigned stream) {
  const std::lock_guard lock(mutex_);
  std::size_t step_begin = 0;
  for (std::size_t i = 0; i < commands.size(); ++i) {
    const TimedCommand& command = commands[i];
    add({command.timer, stream, command.time}, command.bytes);
    if (i + 1 < commands.size() && commands[i + 1].step == command.step) continue;
    add({command.step, stream, {commands[step_begin].time.start, command.time.end}}, 0);
    step_begin = i + 1;
  }
}

void Timers::add(const Span& span, std::size_t bytes) {
  if (span.timer == no_timer) return;
  Timer& total = timers_[span.timer];
  ++total.calls;
  total.total += span.time.end - span.time.start;
  total.bytes += bytes;
  if (trace_.size() < trace_limit_) trace_.push_back(span);
}

std::vector<Timer> Timers::totals() const {
  const std::lock_guard lock(mutex_);
  std::vector<Timer> used = timers_;
  std::erase_if(used, [](const Timer& total) { return total.calls == 0; });
  return used;
}

std::vector<TraceSpan> Timers::trace() const {
  const std::lock_guard lock(mutex_);
  std::vector<TraceSpan> spans;
  spans.reserve(trace_.size());
  for (const Span& span : trace_) {
    spans.push_back({timers_[span.timer].kind, timers_[span.timer].name, span.stream, span.time});
  }
  return spans;
}

void Timers::reset() {
  const std::lock_guard lock(mutex_);
  for (Timer& total : timers_) total = {total.kind, total.name};
  trace_.clear();
}

}  // namespace gpureco::detail
