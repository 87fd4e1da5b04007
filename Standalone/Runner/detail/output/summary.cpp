#include "Standalone/Runner/detail/output/summary.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "Standalone/Runner/detail/process/progress.hpp"

namespace gpureco::runner::detail {
namespace {

double milliseconds_of(std::chrono::nanoseconds time) {
  return std::max(std::chrono::duration<double, std::milli>(time).count(), 0.0);
}

double mebibytes(std::size_t bytes) { return static_cast<double>(bytes) / (1 << 20); }

/// The share is rounded down, so that a column never sums to more than 100%.
std::string timer_line(const Timer& timer, double runs, double total) {
  const double time = milliseconds_of(timer.total);
  return fmt::format("  {:28}{:8.1f}{:11.3f}{:7.1f}%\n", timer.name,
                     static_cast<double>(timer.calls) / runs, time / runs,
                     std::floor(1000 * (time / total)) / 10);
}

std::string timer_table(const RunReport& report) {
  double commands = 0;
  double steps = 0;  // A step also holds the gaps between its commands.
  for (const Timer& timer : report.device.timers) {
    (timer.kind == TimerKind::step ? steps : commands) += milliseconds_of(timer.total);
  }
  if (commands <= 0 || report.executions == 0) return "";
  std::string text;
  for (const auto& [kind, title] :
       {std::pair(TimerKind::kernel, "Kernel"), std::pair(TimerKind::transfer, "Transfer"),
        std::pair(TimerKind::step, "Step")}) {
    if (std::ranges::count(report.device.timers, kind, &Timer::kind) == 0) continue;
    text += fmt::format("{:30}{:>8}{:>11}{:>8}\n", title, "calls", "ms/event", "share");
    const double total = kind == TimerKind::step ? std::max(steps, commands) : commands;
    for (const Timer& timer : report.device.timers) {
      if (timer.kind == kind)
        text += timer_line(timer, static_cast<double>(report.executions), total);
    }
  }
  return text + "\n";
}

std::string names_with(const RunReport& report, Status status) {
  constexpr std::size_t most_named = 10;
  std::string names;
  std::size_t count = 0;
  for (const EventRecord& event : report.events) {
    if (event.status == status && ++count <= most_named)
      names += (count > 1 ? ", " : "") + event.name;
  }
  return count > most_named ? fmt::format("{} and {} more", names, count - most_named) : names;
}

std::string line(std::string_view label, const std::string& text) {
  return text.empty() ? "" : fmt::format("{:12}{}\n", label, text);
}

std::string fate_of(const DeviceShare& share) {
  if (share.reopened == 0) return share.has_failed ? "; it failed" : "";
  return fmt::format("; it failed, and was opened again {}",
                     share.reopened == 1 ? "once" : fmt::format("{} times", share.reopened));
}

/// The id tells cards of one model apart.
std::string device_text(const DeviceShare& share, bool is_alone) {
  const bool is_plain = is_alone || share.is_fallback;
  const bool has_program = !share.program.empty() && !share.is_fallback;
  std::string name = fmt::format("{} (backend {}{}{})", share.device.name, share.device.backend,
                                 is_plain ? "" : ", device " + share.device.id,
                                 has_program ? ", program " + share.program : "");
  if (is_alone && !share.has_failed) return name;
  return fmt::format("{}{}: {} event{}{}{}", name, share.host.empty() ? "" : " on " + share.host,
                     share.events, share.events == 1 ? "" : "s",
                     share.is_fallback ? " fell back to it" : "", fate_of(share));
}

std::string device_lines(const RunReport& report) {
  constexpr std::size_t most_named = 8;
  std::vector<DeviceShare> shares = devices_of(report);
  std::ranges::stable_sort(shares, std::greater(), &DeviceShare::events);
  std::string text;
  for (std::size_t i = 0; i < std::min(shares.size(), most_named); ++i) {
    text += line(i == 0 ? "Device" : "", device_text(shares[i], shares.size() == 1));
  }
  if (shares.size() <= most_named) return text;
  return text + line("", fmt::format("and {} more; --json lists them", shares.size() - most_named));
}

std::string ranks_text(std::span<const RankReport> ranks) {
  if (ranks.empty()) return "";
  const auto [least, most] = std::ranges::minmax_element(ranks, {}, &RankReport::turns);
  const auto left = std::ranges::count_if(ranks, [](auto& r) { return !r.stop_reason.empty(); });
  return fmt::format("{}, with {} to {} events each{}", ranks.size(), least->turns, most->turns,
                     left > 0 ? fmt::format("; {} left early", left) : "");
}

std::string speed_lines(const RunReport& report, const RunTotals& totals) {
  if (totals.ok == 0) return "";
  const std::string output = report.settings.text(option::output);
  const io::Layout& layout = report.program->layout;
  std::string found =
      line("Found",
           fmt::format("{} {} in {} {}; {}", totals.output_rows, layout.output.name,
                       totals.input_rows, layout.input.name,
                       output.empty() ? "--output FOLDER writes them" : "written to " + output));
  if (totals.latency.max == 0) return found;
  return found +
         line("Throughput",
              fmt::format("{} events/s, {:.2f} million {}/s, without input and output",
                          rate_text(totals.events_per_second), totals.rows_per_second / 1e6,
                          layout.input.name)) +
         line("Latency", fmt::format("p50 {:.2f} ms, p90 {:.2f} ms, p99 {:.2f} ms, max {:.2f} ms",
                                     totals.latency.median, totals.latency.p90, totals.latency.p99,
                                     totals.latency.max));
}

}  // namespace

std::string findings_of(const RunReport& report) {
  std::string text;
  for (const Findings& findings : report.findings) {
    if (!findings.text.empty()) text += findings.text + "\n";
  }
  return text;
}

std::string summary_of(const RunReport& report) {
  const RunTotals totals = totals_of(report);
  return timer_table(report) + findings_of(report) + device_lines(report) +
         line("Ranks", ranks_text(report.ranks)) +
         line("Events",
              fmt::format("{} ok, {} failed, {} skipped, in {:.2f} s with input and output",
                          totals.ok, totals.failed, totals.skipped, report.wall_seconds)) +
         line("Resumed",
              totals.resumed > 0 ? fmt::format("{} were already done", totals.resumed) : "") +
         line("Failed", names_with(report, Status::failed)) +
         line("Skipped", names_with(report, Status::skipped)) +
         line("Stopped", report.stop_reason) + speed_lines(report, totals) +
         line("Peak memory", fmt::format("{:.1f} MiB resident, {:.1f} MiB in the arena",
                                         mebibytes(report.peak_resident_bytes),
                                         mebibytes(report.device.memory.peak_bytes)));
}

}  // namespace gpureco::runner::detail
