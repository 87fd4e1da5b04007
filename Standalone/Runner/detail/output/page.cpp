#include "Standalone/Runner/detail/output/page.hpp"

#include <boost/algorithm/string/replace.hpp>
#include <map>
#include <nlohmann/json.hpp>

#include "Standalone/Io/detail/bytes/output_file.hpp"
#include "Standalone/Runner/detail/output/json_report.hpp"
#include "gpureco_page.hpp"

namespace gpureco::runner::detail {
namespace {

using Json = nlohmann::ordered_json;

constexpr std::size_t max_listed_events = 500;  // Of each status.

Json arena_json(const MemoryStatistics& memory) {
  Json slots = Json::array();
  for (const SlotPlace& slot : memory.peak_map) {
    Json buffers = Json::array();
    for (const auto& [name, offset, bytes, lifetime] : slot.buffers) {
      buffers.push_back(
          {{"name", name}, {"offset", offset}, {"bytes", bytes}, {"lifetime", lifetime}});
    }
    slots.push_back({{"name", slot.name},
                     {"offset", slot.offset},
                     {"bytes", slot.bytes},
                     {"buffers", std::move(buffers)}});
  }
  return slots;
}

Json defaults_json(const Program& program, const Settings& settings) {
  Json json = Json::object();
  for (const SettingsTable table : program.all_tables()) {
    for (const Setting& setting : table) {
      if (!is_given(settings, setting) && !setting.key.ends_with('*')) {
        json[setting.key] = setting.preset;
      }
    }
  }
  return json;
}

Json events_json(const Program& program, std::span<const EventRecord> events) {
  Json json = Json::array();
  std::map<Status, std::size_t> counts;
  for (const EventRecord& event : events) {
    if (++counts[event.status] <= max_listed_events) json.push_back(event_json(program, event));
  }
  return json;
}

Json data_of(const RunReport& report) {
  const Program& program = *report.program;
  Json data = head_json(report);
  data["names"] = {{"program", program.program},
                   {"input", program.layout.input.name},
                   {"output", program.layout.output.name},
                   {"counters", program.input_counters}};
  data["events"] = events_json(program, report.events);
  data["defaults"] = defaults_json(program, report.settings);
  data["device_properties"] = report.device.device.properties;
  data["arena"] = arena_json(report.device.memory);
  for (const Findings& findings : report.findings) {
    if (!findings.page_json.empty()) data.update(Json::parse(findings.page_json));
  }
  return data;
}

std::string filled_page(const Page& added, std::string_view own_script, const std::string& data) {
  std::string page(web::html);
  boost::replace_first(page, "{{script}}",
                       std::string(web::elements).append(added.script).append(own_script));
  boost::replace_first(page, "{{sections}}", added.html);
  boost::replace_first(page, "{{style}}", std::string(web::style).append(added.style));
  // Without "<", no text can end the script element that holds the data.
  boost::replace_first(page, "{{data}}", boost::replace_all_copy(data, "<", "\\u003c"));
  return page;
}

}  // namespace

void write_page(const std::string& path, const RunReport& report) {
  io::detail::write_file(path,
                         filled_page(report.program->page, web::script, one_line(data_of(report))));
}

std::string page_of(const Page& added, const std::string& data) {
  return filled_page(added, "", data);
}

}  // namespace gpureco::runner::detail
