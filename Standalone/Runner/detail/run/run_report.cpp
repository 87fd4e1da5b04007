#include "Standalone/Runner/detail/run/run_report.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <fstream>
#include <map>
#include <utility>

namespace gpureco::runner::detail {
namespace {

void add_share(std::vector<DeviceShare>& shares, const DeviceShare& share) {
  const auto same = std::ranges::find_if(shares, [&](const DeviceShare& other) {
    return other.host == share.host && other.device.backend == share.device.backend &&
           other.device.id == share.device.id && other.is_fallback == share.is_fallback;
  });
  if (same == shares.end()) return shares.push_back(share);
  same->events += share.events;
  same->has_failed |= share.has_failed;
  same->reopened += share.reopened;
}

}  // namespace

std::string_view to_string(Status status) {
  constexpr std::array names = {"ok", "failed", "skipped"};
  return names.at(static_cast<std::size_t>(status));
}

DeviceReport DeviceReport::of(const Reconstruction& rec) {
  DeviceReport report{rec.device(), rec.device_choice(),    rec.program(), rec.timers(),
                      rec.memory(), rec.event_statistics(), rec.trace()};
  std::size_t spans = 0;
  for (const Timer& timer : report.timers) spans += timer.calls;
  if (!report.trace.empty()) report.lost_spans = spans - std::min(spans, report.trace.size());
  for (const auto& [info, origin, failure, reopened, is_stand_in] : rec.devices())
    report.all.push_back({"", info, origin, 0, failure || reopened > 0, is_stand_in, reopened});
  return report;
}

double percentile(std::vector<float> values, double percent) {
  if (values.empty()) return 0;
  const double rank = percent / 100 * static_cast<double>(values.size() - 1);
  const auto below = values.begin() + static_cast<std::ptrdiff_t>(rank);
  std::ranges::nth_element(values, below);
  const float above =
      below + 1 == values.end() ? *below : *std::min_element(below + 1, values.end());
  return std::lerp(double{*below}, double{above}, rank - std::floor(rank));
}

RunTotals totals_of(const RunReport& report) {
  RunTotals totals;
  std::vector<float> times;
  std::size_t timed_rows = 0;
  for (const EventRecord& event : report.events) {
    times.insert(times.end(), event.milliseconds.begin(), event.milliseconds.end());
    timed_rows += event.input_rows * event.milliseconds.size();
    if (event.status == Status::failed) ++totals.failed;
    if (event.status == Status::skipped) ++totals.skipped;
    if (event.status != Status::ok) continue;
    ++totals.ok;
    if (event.resumed) ++totals.resumed;
    totals.input_rows += event.input_rows;
    totals.output_rows += event.output_rows;
  }
  if (report.busy_seconds > 0) {
    totals.events_per_second = static_cast<double>(times.size()) / report.busy_seconds;
    totals.rows_per_second = static_cast<double>(timed_rows) / report.busy_seconds;
  }
  totals.latency = {percentile(times, 50), percentile(times, 90), percentile(times, 99),
                    percentile(times, 100)};
  return totals;
}

std::vector<DeviceShare> devices_of(const RunReport& report) {
  const bool is_job = !report.ranks.empty();
  using Counts = std::map<std::pair<std::string, std::string>, std::size_t>;  // By backend and id.
  std::vector<Counts> of_ranks(is_job ? report.ranks.size() : 1);
  for (const EventRecord& event : report.events) {
    if (event.status == Status::ok && !event.resumed)
      ++of_ranks.at(event.rank)[{event.backend, event.device_id}];
  }
  std::vector<DeviceShare> shares;
  for (std::size_t rank = 0; rank < of_ranks.size(); ++rank) {
    const DeviceReport& opened = is_job ? report.ranks[rank].device : report.device;
    const std::string host = is_job ? report.ranks[rank].host : "";
    for (DeviceShare share : opened.all) {
      share.host = host;
      share.events = std::exchange(of_ranks[rank][{share.device.backend, share.device.id}], 0);
      if (share.events > 0 || !share.is_fallback) add_share(shares, share);
    }
    for (const auto& [place, events] : of_ranks[rank]) {
      DeviceInfo unnamed;  // Its rank was lost, or blocked, before it could say.
      std::tie(unnamed.backend, unnamed.id) = place;
      unnamed.name = "an unknown device";
      if (events > 0) add_share(shares, {host, unnamed, "", events, false, !opened.all.empty()});
    }
  }
  return shares;
}

ExitCode exit_code_of(std::span<const EventRecord> events) {
  const auto is_ok = [](const EventRecord& event) { return event.status == Status::ok; };
  if (std::ranges::all_of(events, is_ok)) return ExitCode::done;
  return std::ranges::all_of(events, &EventRecord::unreadable) ? ExitCode::bad_usage
                                                               : ExitCode::events_failed;
}

ExitCode exit_code_of(const RunReport& report) {
  const auto lacks_device = [](const RankReport& r) { return r.device.device.backend.empty(); };
  const auto is_idle = [](const RankReport& rank) { return rank.turns == 0; };
  const bool never_started =
      std::ranges::any_of(report.ranks, lacks_device) && std::ranges::all_of(report.ranks, is_idle);
  return never_started ? ExitCode::no_device : exit_code_of(report.events);
}

std::size_t peak_resident_bytes() {
  // getrusage would give the peak of the parent, if that was larger when it forked.
  constexpr std::size_t bytes_per_kib = 1024;
  std::ifstream status("/proc/self/status");
  std::size_t kib = 0;
  for (std::string word; status >> word;) {
    if (word == "VmHWM:" && status >> kib) break;
  }
  return kib * bytes_per_kib;
}

}  // namespace gpureco::runner::detail
