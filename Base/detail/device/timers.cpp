#include "Base/detail/device/timers.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace gpureco::detail {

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
