#include "Standalone/Tpc/simulation/maps.hpp"

#include <algorithm>
#include <utility>

namespace gpureco::tpc::app {
namespace {

/// The four nodes around a point of a table.
class Cell {
 public:
  Cell(const Axis& slow, double at_slow, const Axis& fast, double at_fast) : stride_(fast.nodes) {
    first_ = node_before(slow, at_slow, slow_share_) * stride_;
    first_ += node_before(fast, at_fast, fast_share_);
  }

  double operator()(const float* table) const {
    const auto along_fast = [&](const float* node) {
      return node[0] + fast_share_ * (node[1] - node[0]);
    };
    const double low = along_fast(table + first_);
    return low + slow_share_ * (along_fast(table + first_ + stride_) - low);
  }

 private:
  static std::size_t node_before(const Axis& axis, double at, double& share) {
    const double last = axis.nodes - 1;
    const double place = std::clamp((at - axis.first) / (axis.last - axis.first) * last, 0.0, last);
    const unsigned node = std::min(static_cast<unsigned>(place), axis.nodes - 2);
    share = place - node;
    return node;
  }

  std::size_t stride_;
  std::size_t first_ = 0;
  double slow_share_ = 0, fast_share_ = 0;
};

}  // namespace

Field field_at(const FieldMap& field, double r, double z) {
  const Cell cell(field.r, r, field.z, z);
  return {cell(field.br.data()), cell(field.bz.data())};
}

double DriftVolume::pad_at(unsigned sector, unsigned row, double y) const {
  const PadRow& pads = detector_.rows[row];
  return side(sector) * y / pads.pad_width + 0.5 * (pads.pads - 1);
}

Point DriftVolume::origin(unsigned sector, unsigned row, double pad, double drift) const {
  const PadRow& pads = detector_.rows[row];
  const Transverse local(pads.x, side(sector) * (pad - 0.5 * (pads.pads - 1)) * pads.pad_width);
  const Point by = is_distorted() ? shift(sector, row, pad, drift) : Point();
  return {frames_.to_global(sector, local + by.xy),
          side(sector) * (detector_.drift_length - drift) + by.z};
}

Point DriftVolume::apparent(const Point& origin) const {
  if (!is_distorted()) return origin;
  const unsigned sector = frames_.sector_at(origin.xy, origin.z);
  const Point seen = apparent_in(sector, origin);
  const unsigned reached = frames_.sector_at(seen.xy, origin.z);
  return reached == sector ? seen : apparent_in(reached, origin);
}

Point DriftVolume::shift(unsigned sector, unsigned row, double pad, double drift) const {
  const Correction& map = correction_;
  const Cell cell(map.pad, pad / (detector_.rows[row].pads - 1), map.drift, drift);
  const std::size_t table =
      (sector * detector_.rows.size() + row) * map.pad.nodes * map.drift.nodes;
  return {{cell(&map.dx[table]), cell(&map.dy[table])}, cell(&map.dz[table])};
}

Point DriftVolume::shift_between_rows(unsigned sector, const Point& local) const {
  const auto& rows = detector_.rows;
  const double x = local.xy.real();
  const auto above = std::ranges::upper_bound(rows.begin() + 1, rows.end() - 1, x, {}, &PadRow::x);
  const double share = std::clamp((x - above[-1].x) / (above->x - above[-1].x), 0.0, 1.0);
  const auto on = [&](unsigned row) {
    return shift(sector, row, pad_at(sector, row, local.xy.imag()), drift_at(sector, local.z));
  };
  const auto row = static_cast<unsigned>(above - rows.begin());
  const Point inner = on(row - 1), outer = on(row);
  return {inner.xy + share * (outer.xy - inner.xy), inner.z + share * (outer.z - inner.z)};
}

// Solves seen + shift(seen) = origin by iteration, which settles as a shift changes slowly.
Point DriftVolume::apparent_in(unsigned sector, const Point& origin) const {
  constexpr int most_iterations = 20;
  constexpr double settled = 1e-3;  // cm
  const Point truly{frames_.to_local(sector, origin.xy), origin.z};
  Point seen = truly;
  for (int i = 0; i < most_iterations; ++i) {
    const Point by = shift_between_rows(sector, seen);
    const Point last = std::exchange(seen, {truly.xy - by.xy, truly.z - by.z});
    if (std::norm(seen.xy - last.xy) + std::norm(seen.z - last.z) < settled * settled) break;
  }
  return {frames_.to_global(sector, seen.xy), seen.z};
}

}  // namespace gpureco::tpc::app
