#include "Standalone/Runner/detail/output/trace_file.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <tuple>
#include <utility>

#include "Standalone/Io/detail/bytes/output_file.hpp"
#include "Standalone/Runner/detail/output/json_report.hpp"

namespace gpureco::runner::detail {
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

std::string name_record(std::string_view what, std::size_t process, std::size_t thread,
                        const std::string& name) {
  return fmt::format(R"({{"ph":"M","name":"{}_name","pid":{},"tid":{},"args":{{"name":{}}}}})",
                     what, process, thread, json_string(name));
}

std::string gap_text(std::size_t kept, std::size_t lost) {
  return lost == 0 ? "" : fmt::format("only the first {} of {} spans", kept, kept + lost);
}

/// Its time starts with its first span, because the clocks of two hosts have nothing in common.
void write_process(io::detail::OutputFile& file, std::size_t process, const std::string& name,
                   const DeviceReport& device, std::size_t& last_thread) {
  constexpr std::array kinds = {"kernel", "transfer", "step"};
  const std::string gap = gap_text(device.trace.size(), device.lost_spans);
  file.write(name_record(
      "process", process, process,
      fmt::format("{} on {}{}", name, device.device.name, gap.empty() ? "" : " (" + gap + ")")));
  Clock::time_point origin = Clock::time_point::max();
  for (const TraceSpan& span : device.trace) origin = std::min(origin, span.time.start);
  std::optional<unsigned> stream;
  for (const TraceSpan* span : in_drawing_order(device.trace)) {
    if (std::exchange(stream, span->stream) != span->stream) {
      file.write(",\n" +
                 name_record("thread", process, ++last_thread, fmt::format("stream {}", *stream)));
    }
    const Tick start = std::chrono::floor<Tick>(span->time.start - origin);
    const Tick end = std::chrono::floor<Tick>(span->time.end - origin);
    file.write(",\n");
    file.write(
        fmt::format(R"({{"ph":"X","cat":"{}","name":{},"pid":{},"tid":{},"ts":{},"dur":{}}})",
                    kinds.at(static_cast<std::size_t>(span->kind)), json_string(span->name),
                    process, last_thread, microseconds_of(start), microseconds_of(end - start)));
  }
}

}  // namespace

void write_trace(const std::string& path, const RunReport& report) {
  io::detail::OutputFile file(path);
  file.write("{\"traceEvents\":[\n");
  // Perfetto takes these numbers as those of an operating system: none may be 0 or occur twice.
  std::size_t last_thread = report.ranks.size() + 1;
  if (report.ranks.empty())
    write_process(file, 1, std::string(report.program->program), report.device, last_thread);
  for (std::size_t rank = 0; rank < report.ranks.size(); ++rank) {
    if (rank > 0) file.write(",\n");
    write_process(file, rank + 1, fmt::format("rank {}", rank), report.ranks[rank].device,
                  last_thread);
  }
  file.write("\n]}\n");
  file.commit();
}

std::string trace_gap(const RunReport& report) {
  if (report.ranks.empty()) return gap_text(report.device.trace.size(), report.device.lost_spans);
  std::size_t kept = 0;
  std::size_t lost = 0;
  for (const RankReport& rank : report.ranks) {
    kept += rank.device.trace.size();
    lost += rank.device.lost_spans;
  }
  return gap_text(kept, lost);
}

}  // namespace gpureco::runner::detail
