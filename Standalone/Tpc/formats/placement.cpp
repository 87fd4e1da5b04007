#include "Standalone/Tpc/formats/placement.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <vector>

#include "Kernels/Tpc/detector_text.hpp"

namespace gpureco::tpc::app {
namespace {

// Real clusters lie up to 0.43 pad lengths off their row, and half a centimetre past its last pad.
constexpr double row_tolerance = 0.75;  // pad lengths
constexpr double edge_tolerance = 2;    // cm

struct Explanation {
  std::string advice;
  Detector detector;
  std::function<void(Cluster&)> correct = [](Cluster&) {};
};

std::function<void(Cluster&)> scaling(float factor) {
  return [factor](Cluster& c) { c = {c.x * factor, c.y * factor, c.z * factor, c.sector, c.row}; };
}

std::function<void(Cluster&)> counting_from_one(u16 Cluster::*index) {
  return [index](Cluster& c) {
    if (c.*index != not_given && c.*index > 0) --(c.*index);
  };
}

std::vector<Explanation> explanations(const Detector& detector) {
  std::vector<Explanation> all;
  const std::string millimetres = "the coordinates seem to be in millimetres (mm); give them in cm";
  all.push_back({millimetres, detector, scaling(0.1F)});
  all.push_back({"the coordinates seem to be in metres; give them in cm", detector, scaling(100)});
  for (const auto& preset : detail::detector_presets()) {
    const std::string name(preset.name);
    const std::string advice = "they fit another detector: try --detector " + name;
    all.push_back({advice, tpc::detector(name)});
    all.push_back({millimetres + "; and " + advice, tpc::detector(name), scaling(0.1F)});
  }
  all.push_back({"rows seem to be counted from 1; count them from 0", detector,
                 counting_from_one(&Cluster::row)});
  all.push_back({"sectors seem to be counted from 1; count them from 0", detector,
                 counting_from_one(&Cluster::sector)});
  all.push_back({"x and y seem to be in each sector's frame; give them in the global one", detector,
                 [frames = SectorFrames(detector)](Cluster& c) {
                   if (c.sector >= frames.count()) return;
                   const Transverse global = frames.to_global(c.sector, {c.x, c.y});
                   c.x = static_cast<float>(global.real());
                   c.y = static_cast<float>(global.imag());
                 }});
  return all;
}

std::size_t count_strays(std::span<const Cluster> clusters, const Explanation& explanation) {
  const Placement placement(explanation.detector);
  std::size_t strays = 0;
  for (Cluster cluster : clusters) {
    explanation.correct(cluster);
    if (!placement.place(cluster)) ++strays;
  }
  return strays;
}

}  // namespace

unsigned Placement::nearest_row(double x) const {
  const auto& rows = detector_.rows;
  auto above = std::ranges::lower_bound(rows.begin() + 1, rows.end() - 1, x, {}, &PadRow::x);
  if (x - (above - 1)->x < above->x - x) --above;
  return static_cast<unsigned>(above - rows.begin());
}

bool Placement::place(Cluster& cluster) const {
  const Transverse point(cluster.x, cluster.y);
  const unsigned sector = cluster.sector == not_given
                              ? frames_.sector_at(point, cluster.z)
                              : frames_.on_side_of(cluster.sector, cluster.z);
  if (sector >= frames_.count()) return false;
  const Transverse local = frames_.to_local(sector, point);
  const unsigned row = cluster.row == not_given ? nearest_row(local.real()) : cluster.row;
  if (row >= detector_.rows.size()) return false;
  const PadRow& pads = detector_.rows[row];
  const bool inside = std::abs(local.real() - pads.x) <= row_tolerance * pads.pad_length &&
                      std::abs(local.imag()) <= pads.half_width() + edge_tolerance &&
                      std::abs(cluster.z) <= detector_.drift_length + edge_tolerance;
  if (!inside) return false;
  cluster.sector = static_cast<u16>(sector);
  cluster.row = static_cast<u16>(row);
  return true;
}

std::string likely_cause_of_strays(std::span<const Cluster> clusters, const Detector& detector) {
  constexpr std::size_t convincing_gain = 5;
  std::size_t fewest =
      (count_strays(clusters, {"", detector}) + convincing_gain - 1) / convincing_gain;
  std::string advice;
  for (const Explanation& explanation : explanations(detector)) {
    const std::size_t strays = count_strays(clusters, explanation);
    if (strays >= fewest) continue;
    fewest = strays;
    advice = explanation.advice;
  }
  return advice;
}

std::size_t count_of(std::string_view what, const Detector& detector) {
  return what == "row" ? detector.rows.size() : std::size_t{2} * detector.sectors;
}

std::string why_out_of_range(std::string_view what, double index, const Detector& detector) {
  static const std::vector<Detector> presets = [] {
    std::vector<Detector> all;
    for (const auto& preset : detail::detector_presets()) {
      all.push_back(tpc::detector(std::string(preset.name)));
    }
    return all;
  }();
  const auto other = std::ranges::find_if(presets, [&](const Detector& preset) {
    return index >= 0 && index < static_cast<double>(count_of(what, preset));
  });
  return fmt::format("but the detector {} has {}s 0 to {}; is --detector right?{}", detector.name,
                     what, count_of(what, detector) - 1,
                     other == presets.end() ? "" : " " + other->name + " has it");
}

}  // namespace gpureco::tpc::app
