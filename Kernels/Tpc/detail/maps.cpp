#include "Kernels/Tpc/detail/maps.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>

namespace gpureco::tpc::detail {
namespace {

/// A steady bend counts as the scattering that adds up to the same angle over this share of the
/// radius. It is short, because the filter's curvature takes up most of the bend.
constexpr double bending_length_share = 0.004;

MapAxis axis_of(const Axis& axis) {
  return {axis.first, static_cast<float>(axis.nodes - 1) / (axis.last - axis.first),
          axis.nodes - 1};
}

void add_field(const FieldMap& field, Maps& maps, std::vector<MapWord>& words) {
  const float central = central_field(field);
  if (central == 0) return;
  maps.field_start = static_cast<u32>(words.size());
  maps.r = axis_of(field.r);
  maps.z = axis_of(field.z);
  for (std::size_t node = 0; node < field.bz.size(); ++node) {
    words.push_back({std::bit_cast<u32>(field.bz[node] / central)});
    words.push_back({std::bit_cast<u32>(field.br[node] / central)});
  }
}

float largest_of(const std::vector<float>& values) {
  const auto [least, most] = std::ranges::minmax(values);
  return std::max(-least, most);
}

/// One component of the correction, in fixed point.
class Rounding {
 public:
  Rounding(const std::vector<float>& values, int bits)
      : values_(values),
        zero_(static_cast<float>(1 << (bits - 1))),
        unit_(std::max(largest_of(values), 1e-6F) / (zero_ - 1)) {}

  [[nodiscard]] float unit() const { return unit_; }
  u32 operator[](std::size_t node) const {
    return static_cast<u32>(values_[node] / unit_ + (zero_ + 0.5F));
  }

 private:
  const std::vector<float>& values_;
  float zero_, unit_;
};

/// A track moves from row to row, and only slowly from node to node, so the row runs fastest.
void add_correction(const Correction& map, std::size_t rows, Maps& maps,
                    std::vector<MapWord>& words) {
  const Rounding x(map.dx, correction_x_bits);
  const Rounding y(map.dy, correction_y_bits);
  const Rounding z(map.dz, correction_z_bits);
  maps.correction_start = static_cast<u32>(words.size());
  maps.pad = axis_of(map.pad);
  maps.drift = axis_of(map.drift);
  maps.x_unit = x.unit();
  maps.y_unit = y.unit();
  maps.z_unit = z.unit();
  for (std::size_t node = 0; node < map.dz.size(); node += map.drift.nodes) {
    maps.dz_at_pads = std::max(maps.dz_at_pads, std::abs(map.dz[node]));
  }
  maps.largest_dz = largest_of(map.dz);
  const std::size_t row_nodes = std::size_t{map.pad.nodes} * map.drift.nodes;
  words.reserve(words.size() + map.dx.size());
  for (std::size_t sector = 0; sector < map.dx.size(); sector += rows * row_nodes) {
    for (std::size_t node = sector; node < sector + row_nodes; ++node) {
      for (std::size_t at = node; at < node + rows * row_nodes; at += row_nodes) {
        words.push_back({(x[at] << correction_y_bits | y[at]) << correction_z_bits | z[at]});
      }
    }
  }
}

/// The correction in the middle of each row, at the longest drift.
class Profiles {
 public:
  Profiles(const Correction& map, const Detector& detector) : map_(map), rows_(detector.rows) {}

  [[nodiscard]] double at(const std::vector<float>& values, std::size_t sector,
                          std::size_t row) const {
    const std::size_t pad = (sector * rows_.size() + row) * map_.pad.nodes + map_.pad.nodes / 2;
    return values[(pad + 1) * map_.drift.nodes - 1];
  }

  /// The second derivative in x.
  [[nodiscard]] double bend(const std::vector<float>& values, std::size_t sector,
                            std::size_t row) const {
    constexpr std::size_t reach = 4;
    row = std::clamp(row, reach, rows_.size() - 1 - reach);
    const auto slope = [&](std::size_t from) {
      return (at(values, sector, from + reach) - at(values, sector, from)) /
             (rows_[from + reach].x - rows_[from].x);
    };
    return 2 * (slope(row) - slope(row - reach)) / (rows_[row + reach].x - rows_[row - reach].x);
  }

 private:
  const Correction& map_;
  const std::vector<PadRow>& rows_;
};

double square(double x) { return x * x; }

std::vector<MapWord> words_of(const Calibration& calibration, const Detector& detector) {
  Maps maps{};
  std::vector<MapWord> words(sizeof maps / sizeof(MapWord));
  if (!calibration.field.empty()) add_field(calibration.field, maps, words);
  if (!calibration.correction.empty())
    add_correction(calibration.correction, detector.rows.size(), maps, words);
  std::memcpy(words.data(), &maps, sizeof maps);
  return words;
}

Bending bending_of(const Correction& correction, const Detector& detector) {
  Bending bending{};
  if (correction.empty()) return bending;
  bending.is_present = 1;
  const Profiles profiles(correction, detector);
  const std::size_t sectors = 2 * std::size_t{detector.sectors};
  const double length = bending_length_share * detector.rows.back().x;
  for (std::size_t row = 0; row < detector.rows.size(); ++row) {
    double across = 0;
    double along = 0;
    double jump = 0;
    for (std::size_t sector = 0; sector < sectors; ++sector) {
      const std::size_t twin = (sector + detector.sectors) % sectors;
      across += square(profiles.bend(correction.dy, sector, row)) +
                square(profiles.bend(correction.dz, sector, row));
      along += square(profiles.bend(correction.dx, sector, row));
      for (const auto* values : {&correction.dx, &correction.dy}) {
        jump += square(profiles.at(*values, sector, row) - profiles.at(*values, twin, row));
      }
    }
    bending.across[row] = static_cast<float>(across / static_cast<double>(sectors) * length);
    bending.along[row] = static_cast<float>(along / static_cast<double>(sectors) * length);
    bending.jump[row] = static_cast<float>(jump / static_cast<double>(sectors));
  }
  double shift = 0;
  for (std::size_t sector = 0; sector < sectors; ++sector) {
    for (const auto* values : {&correction.dx, &correction.dy, &correction.dz})
      shift += square(profiles.at(*values, sector, 0));
  }
  bending.inner_shift = static_cast<float>(shift / static_cast<double>(sectors));
  return bending;
}

}  // namespace

TrackerMaps maps_of(const Calibration& calibration, const Detector& detector) {
  validate(calibration, detector);
  TrackerMaps maps{
      {}, words_of(calibration, detector), bending_of(calibration.correction, detector)};
  if (!calibration.field.empty()) maps.bz = central_field(calibration.field);
  return maps;
}

}  // namespace gpureco::tpc::detail
