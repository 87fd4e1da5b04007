#include "Standalone/page/page.hpp"

#include <bit>
#include <boost/archive/iterators/base64_from_binary.hpp>
#include <boost/archive/iterators/transform_width.hpp>
#include <nlohmann/json.hpp>

#include "Standalone/output/json_report.hpp"
#include "Standalone/output/output_file.hpp"
#include "Standalone/settings.hpp"

namespace gpureco::standalone::page {
namespace {

using Json = nlohmann::ordered_json;

constexpr std::string_view data_mark = "{{data}}";
constexpr std::size_t max_listed_events = 500;  // Of those that are ok, and again of the others.

std::string base64_of(std::span<const std::int16_t> numbers) {
  static_assert(std::endian::native == std::endian::little, "the page reads them so");
  using Encoder = boost::archive::iterators::base64_from_binary<
      boost::archive::iterators::transform_width<const char*, 6, 8>>;
  const auto* bytes = reinterpret_cast<const char*>(numbers.data());
  return {Encoder(bytes), Encoder(bytes + numbers.size_bytes())};  // Points need no padding.
}

Json scene_json(const Scene& scene) {
  Json tracks = Json::array();
  for (const tpc::Track& t : scene.tracks) {
    tracks.push_back({t.x, t.y, t.z, t.px, t.py, t.pz, t.charge, t.sigma_q_over_pt, t.chi2, t.ndf,
                      t.cluster_count});
  }
  return {{"name", scene.name},
          {"clusters", scene.clusters},
          {"thinning", scene.thinning},
          {"step", scene.step},
          {"tracks", std::move(tracks)},
          {"track_ends", scene.track_ends},
          {"points", base64_of(scene.points)}};
}

Json geometry_json(const tpc::Detector& detector) {
  return {{"sectors", detector.sectors},
          {"first_sector_angle", detector.first_sector_angle},
          {"drift_length", detector.drift_length},
          {"inner", detector.rows.front().x - detector.rows.front().pad_length},
          {"outer", detector.rows.back().x + detector.rows.back().pad_length}};
}

Json arena_json(const MemoryStatistics& memory) {
  Json slots = Json::array();
  for (const SlotPlace& slot : memory.map) {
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

Json defaults_json(const Settings& settings) {
  Json json = Json::object();
  for (const SettingsTable table : all_tables()) {
    for (const Setting& setting : table) {
      if (!is_given(settings, setting) && !setting.key.ends_with('*')) {
        json[setting.key] = setting.preset;
      }
    }
  }
  return json;
}

Json events_json(std::span<const EventRecord> events) {
  Json json = Json::array();
  std::size_t ok = 0;
  std::size_t others = 0;
  for (const EventRecord& event : events) {
    std::size_t& count = event.status == Status::ok ? ok : others;
    if (++count <= max_listed_events) json.push_back(event_json(event));
  }
  return json;
}

/// Without "<", no text can end the script element that holds the data.
void write_as_script_text(OutputFile& file, std::string_view json) {
  for (std::size_t at = 0; (at = json.find('<')) != json.npos; json.remove_prefix(at + 1)) {
    file.write(json.substr(0, at));
    file.write("\\u003c");
  }
  file.write(json);
}

}  // namespace

void write_page(const std::string& path, const RunReport& report, const tpc::Detector& detector,
                std::span<const Scene> scenes) {
  Json data = head_json(report);
  data["events"] = events_json(report.events);
  data["defaults"] = defaults_json(report.settings);
  data["device_properties"] = report.device.device.properties;
  data["arena"] = arena_json(report.device.memory);
  data["geometry"] = geometry_json(detector);
  data["scenes"] = Json::array();
  for (const Scene& scene : scenes) data["scenes"].push_back(scene_json(scene));

  const std::string_view html = page_template();
  const std::size_t mark = html.find(data_mark);
  OutputFile file(path);
  file.write(html.substr(0, mark));
  write_as_script_text(file, one_line(data));
  file.write(html.substr(mark + data_mark.size()));
  file.commit();
}

}  // namespace gpureco::standalone::page
