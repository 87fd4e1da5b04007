#include "Standalone/Runner/detail/output/json_report.hpp"

#include <nlohmann/json.hpp>

#include "Standalone/Io/detail/bytes/output_file.hpp"

namespace gpureco::runner::detail {
namespace {

using Json = nlohmann::ordered_json;

Json summary_json(const RunReport& report) {
  const RunTotals totals = totals_of(report);
  const io::Layout& layout = report.program->layout;
  const Latency& latency = totals.latency;
  return {{"ok", totals.ok},
          {"failed", totals.failed},
          {"skipped", totals.skipped},
          {"resumed", totals.resumed},
          {layout.input.name, totals.input_rows},
          {layout.output.name, totals.output_rows},
          {"chain_runs", report.executions},
          {"wall_seconds", report.wall_seconds},
          {"hand_out_seconds", report.hand_out_seconds},
          {"events_per_second", totals.events_per_second},
          {layout.input.name + "_per_second", totals.rows_per_second},
          {"latency_ms",
           {{"p50", latency.median},
            {"p90", latency.p90},
            {"p99", latency.p99},
            {"max", latency.max}}}};
}

Json ranks_json(std::span<const RankReport> ranks) {
  Json json = Json::array();
  for (const RankReport& rank : ranks) {
    json.push_back({{"host", rank.host},
                    {"backend", rank.device.device.backend},
                    {"device", rank.device.device.name},
                    {"device_id", rank.device.device.id},
                    {"turns", rank.turns},
                    {"waiting_seconds", rank.waiting_seconds},
                    {"peak_resident_bytes", rank.peak_resident_bytes},
                    {"arena_peak_bytes", rank.device.memory.peak_bytes},
                    {"stopped", rank.stop_reason.empty() ? Json() : Json(rank.stop_reason)}});
  }
  return json;
}

Json devices_json(const RunReport& report) {
  Json json = Json::array();
  for (const DeviceShare& share : devices_of(report)) {
    json.push_back({{"host", share.host.empty() ? Json() : Json(share.host)},
                    {"backend", share.device.backend},
                    {"device", share.device.name},
                    {"device_id", share.device.id},
                    {"events", share.events},
                    {"failed", share.has_failed},
                    {"reopened", share.reopened},
                    {"fallback", share.is_fallback}});
  }
  return json;
}

Json warnings_json(const Warnings& warnings) {
  Json json = Json::array();
  for (const auto& [level, text] : warnings.kept) {
    json.push_back({{"level", to_string(level)}, {"text", text}});
  }
  return json;
}

Json timers_json(std::span<const Timer> timers) {
  constexpr std::array kinds = {"kernel", "transfer", "step"};
  Json json = Json::array();
  for (const Timer& timer : timers) {
    json.push_back({{"kind", kinds.at(static_cast<std::size_t>(timer.kind))},
                    {"name", timer.name},
                    {"calls", timer.calls},
                    {"total_ms", std::chrono::duration<double, std::milli>(timer.total).count()},
                    {"bytes", timer.bytes}});
  }
  return json;
}

/// A count that is not known is 0.
void add_counts(Json& json, const io::Texts& names, std::span<const std::size_t> counts) {
  for (std::size_t i = 0; i < names.size(); ++i) {
    Json* place = &json;
    for (const std::string& key : split_list(names[i], '.')) place = &(*place)[key];
    *place = i < counts.size() ? counts[i] : 0;
  }
}

}  // namespace

std::string one_line(const Json& json) {
  return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

std::string json_string(std::string_view text) { return one_line(text); }

Json event_json(const Program& program, const EventRecord& event) {
  const bool is_timed = event.status == Status::ok && !event.milliseconds.empty();
  Json json = {{"name", event.name},
               {"file", event.file},
               {"status", to_string(event.status)},
               {"resumed", event.resumed},
               {"rank", event.rank},
               {"backend", event.backend.empty() ? Json() : Json(event.backend)},
               {"device_id", event.device_id.empty() ? Json() : Json(event.device_id)},
               {program.layout.input.name, event.input_rows},
               {program.layout.output.name, event.output_rows},
               {"runs", event.milliseconds.size()},
               {"median_ms", is_timed ? Json(percentile(event.milliseconds, 50)) : Json()},
               {"reruns", event.reruns}};
  add_counts(json, program.input_counters, event.input_counts);
  add_counts(json, program.output_counters, event.output_counts);
  if (event.status != Status::ok) json["error"] = event.error;
  return json;
}

Json head_json(const RunReport& report) {
  const auto& [device, choice, program, timers, memory, handles, trace, lost_spans, all] =
      report.device;
  Json settings = Json::object();
  for (const auto& [key, entry] : report.settings.entries()) settings[key] = entry.value;
  Json json = {{"version", GPURECO_VERSION},
               {"backend", device.backend},
               {"device", device.name},
               {"device_id", device.id},
               {"device_choice", choice},
               {"program", program},
               {"devices", devices_json(report)},
               {"settings", settings},
               {"stopped", report.stop_reason.empty() ? Json() : Json(report.stop_reason)},
               {"warnings", warnings_json(report.warnings)},
               {"warnings_left_out", report.warnings.left_out},
               {"summary", summary_json(report)},
               {"ranks", ranks_json(report.ranks)},
               {"memory",
                {{"peak_resident_bytes", report.peak_resident_bytes},
                 {"arena_bytes", memory.arena_bytes},
                 {"arena_peak_bytes", memory.peak_bytes},
                 {"arena_growths", memory.growths}}},
               {"event_handles",
                {{"created", handles.created},
                 {"reused", handles.reused},
                 {"live", handles.live},
                 {"peak", handles.peak}}},
               {"timers", timers_json(timers)}};
  for (const Findings& findings : report.findings) {
    if (!findings.json.empty()) json.update(Json::parse(findings.json));
  }
  return json;
}

// Written piece by piece, because a tree of a million events would take gigabytes.
void write_json_report(const std::string& path, const RunReport& report) {
  io::detail::OutputFile file(path);
  file.write("{\n");
  const Json head = head_json(report);
  for (const auto& item : head.items()) {
    file.write("  " + one_line(item.key()) + ": " + one_line(item.value()) + ",\n");
  }
  file.write("  \"events\": [");
  for (const EventRecord& event : report.events) {
    file.write(&event == report.events.data() ? "\n    " : ",\n    ");
    file.write(one_line(event_json(*report.program, event)));
  }
  file.write("\n  ]\n}\n");
  file.commit();
}

}  // namespace gpureco::runner::detail
