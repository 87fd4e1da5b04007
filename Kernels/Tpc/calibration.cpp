#include "Kernels/Tpc/calibration.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "Base/error.hpp"

namespace gpureco::tpc {
namespace {

constexpr unsigned most_nodes = 4096;
constexpr float strongest_field = 10;  // T
constexpr float largest_gain = 100;
/// Of the first row's distance from the beam line.
constexpr float largest_shift_share = 0.5F;

[[noreturn]] void refuse(const std::string& cause) {
  throw Error(ErrorKind::input, "the calibration's " + cause);
}

void check_axis(const Axis& axis, std::string_view name) {
  if (axis.nodes < 2 || axis.nodes > most_nodes) {
    refuse(fmt::format("{} has {} nodes, and needs 2 to {}", name, axis.nodes, most_nodes));
  }
  if (!std::isfinite(axis.last - axis.first) || axis.last <= axis.first) {
    refuse(fmt::format("{} must rise, but runs from {} to {}", name, axis.first, axis.last));
  }
}

/// `shape` says why there must be `count` values.
void check_values(const std::vector<float>& values, std::string_view name, std::size_t count,
                  const std::string& shape, float low, float high) {
  if (values.size() != count) {
    refuse(fmt::format("{} has {} values, but {} make {}", name, values.size(), shape, count));
  }
  const auto bad = std::ranges::find_if(values, [&](float x) { return !(low <= x && x <= high); });
  if (bad == values.end()) return;
  refuse(fmt::format("{} is {} at place {}, and must be from {} to {}", name, *bad,
                     bad - values.begin(), low, high));
}

/// An axis that covers so little of the detector is in other units.
void check_reach(const Axis& axis, std::string_view name, float length) {
  constexpr float least_share = 0.1F;
  const float reach = std::max(-axis.first, axis.last);
  if (reach >= least_share * length) return;
  refuse(
      fmt::format("{} ends at {}, but the detector at {}; it must be in cm", name, reach, length));
}

void check_field(const FieldMap& field, const Detector& detector) {
  check_axis(field.r, "field_r");
  check_axis(field.z, "field_z");
  const std::size_t count = std::size_t{field.r.nodes} * field.z.nodes;
  const std::string shape = fmt::format("{} by {} nodes", field.r.nodes, field.z.nodes);
  check_values(field.br, "field_br", count, shape, -strongest_field, strongest_field);
  check_values(field.bz, "field_bz", count, shape, -strongest_field, strongest_field);
  if (std::ranges::min(field.bz) == std::ranges::max(field.bz)) return;  // Any axes will do.
  check_reach(field.r, "field_r", detector.rows.back().x);
  check_reach(field.z, "field_z", detector.drift_length);
}

void check_correction(const Correction& map, const Detector& detector) {
  check_axis(map.pad, "correction_pad");
  check_axis(map.drift, "correction_drift");
  check_reach(map.drift, "correction_drift", detector.drift_length);
  if (map.pad.last > 2) {
    refuse(fmt::format("correction_pad ends at {}, but is a share of the row, from 0 to 1",
                       map.pad.last));
  }
  const std::size_t count =
      detector.rows.size() * 2 * detector.sectors * map.pad.nodes * map.drift.nodes;
  const std::string shape = fmt::format(
      "the {} sectors and {} rows of the detector {}, with {} by {} nodes,", 2 * detector.sectors,
      detector.rows.size(), detector.name, map.pad.nodes, map.drift.nodes);
  const float largest = largest_shift_share * detector.rows.front().x;
  check_values(map.dx, "correction_dx", count, shape, -largest, largest);
  check_values(map.dy, "correction_dy", count, shape, -largest, largest);
  check_values(map.dz, "correction_dz", count, shape, -largest, largest);
}

void check_gains(const std::vector<float>& gains, const Detector& detector) {
  std::size_t pads = 0;
  for (const PadRow& row : detector.rows) pads += row.pads;
  check_values(gains, "gain", pads * 2 * detector.sectors,
               fmt::format("the {} sectors of the detector {}, with {} pads each,",
                           2 * detector.sectors, detector.name, pads),
               0, largest_gain);
}

/// The node before 0, and how far it is from there to the next.
std::pair<std::size_t, float> around_zero(const Axis& axis) {
  const auto last = static_cast<float>(axis.nodes - 1);
  const float place = std::clamp(-axis.first / (axis.last - axis.first) * last, 0.0F, last);
  const float node = std::min(std::floor(place), last - 1);
  return {static_cast<std::size_t>(node), place - node};
}

}  // namespace

void validate(const Calibration& calibration, const Detector& detector) {
  if (!calibration.correction.empty()) check_correction(calibration.correction, detector);
  if (!calibration.gains.empty()) check_gains(calibration.gains, detector);
  if (!calibration.field.empty()) check_field(calibration.field, detector);
}

float central_field(const FieldMap& field) {
  const auto [r, r_share] = around_zero(field.r);
  const auto [z, z_share] = around_zero(field.z);
  const auto along_z = [&, z = z, z_share = z_share](std::size_t at_r) {
    const float* node = &field.bz[at_r * field.z.nodes + z];
    return node[0] + z_share * (node[1] - node[0]);
  };
  return along_z(r) + r_share * (along_z(r + 1) - along_z(r));
}

}  // namespace gpureco::tpc
