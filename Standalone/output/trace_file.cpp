#include "Standalone/output/trace_file.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <tuple>

#include "Standalone/output/json_report.hpp"
#include "Standalone/output/output_file.hpp"

namespace gpureco::standalone {
namespace {

/// A viewer adds a span's start and duration in floating point, and drops one that then overlaps
/// another. Eighths of a microsecond add exactly.
using Tick = std::chrono::duration<std::int64_t, std::ratio<1, 8'000'000>>;

double microseconds_of(Tick time) {
  return std::chrono::duration<double, std::micro>(time).count();
}

/// By stream and start, with a step before the commands that it encloses.
std::vector<const TraceSpan*> in_drawing_order(std::span<const TraceSpan> spans) {
  std::vector<const TraceSpan*> sorted;
  for (const TraceSpan& span : spans) sorted.push_back(&span);
  std::ranges::stable_sort(sorted, {}, [](const TraceSpan* span) {
    return std::tuple(span->stream, span->time.start, span->kind != TimerKind::step);
  });
  return sorted;
}

std::string name_record(std::string_view what, unsigned thread, const std::string& name) {
  return fmt::format(R"({{"ph":"M","name":"{}_name","pid":1,"tid":{},"args":{{"name":{}}}}})", what,
                     thread, json_string(name));
}

}  // namespace

void write_trace(const std::string& path, const DeviceReport& device) {
  constexpr std::array kinds = {"kernel", "transfer", "step"};
  Clock::time_point origin = Clock::time_point::max();
  for (const TraceSpan& span : device.trace) origin = std::min(origin, span.time.start);

  OutputFile file(path);
  file.write(fmt::format(R"({{"otherData":{{"version":"{}","lost_spans":{}}},"traceEvents":[)",
                         GPURECO_VERSION, device.lost_spans));
  const std::string gap = trace_gap(device);
  file.write("\n" + name_record("process", 0,
                                fmt::format("gpureco on {}{}", device.device.name,
                                            gap.empty() ? "" : " (" + gap + ")")));
  // Thread 0 is the idle task to Perfetto, and thread 1 would be the process itself.
  constexpr unsigned first_thread = 100;
  unsigned thread = 0;
  for (const TraceSpan* span : in_drawing_order(device.trace)) {
    if (thread != first_thread + span->stream) {
      thread = first_thread + span->stream;
      file.write(",\n" + name_record("thread", thread, fmt::format("stream {}", span->stream)));
    }
    const Tick start = std::chrono::floor<Tick>(span->time.start - origin);
    const Tick end = std::chrono::floor<Tick>(span->time.end - origin);
    file.write(",\n");
    file.write(fmt::format(R"({{"ph":"X","cat":"{}","name":{},"pid":1,"tid":{},"ts":{},"dur":{}}})",
                           kinds.at(static_cast<std::size_t>(span->kind)), json_string(span->name),
                           thread, microseconds_of(start), microseconds_of(end - start)));
  }
  file.write("\n]}\n");
  file.commit();
}

std::string trace_gap(const DeviceReport& device) {
  if (device.lost_spans == 0) return "";
  return fmt::format("only the first {} of {} spans", device.trace.size(),
                     device.trace.size() + device.lost_spans);
}

}  // namespace gpureco::standalone
