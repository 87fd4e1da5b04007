// Between the global frame and the sectors' frames, on the host.
#pragma once

#include <cmath>
#include <complex>
#include <numbers>
#include <vector>

#include "Kernels/Tpc/detector.hpp"

namespace gpureco::tpc::app {

/// A point or a vector seen along the beam: x + iy.
using Transverse = std::complex<double>;

class SectorFrames {
 public:
  explicit SectorFrames(const Detector& detector)
      : per_side_(detector.sectors),
        first_axis_(detector.first_sector_angle * std::numbers::pi / 180),
        width_(2 * std::numbers::pi / detector.sectors) {
    for (unsigned sector = 0; sector < 2 * per_side_; ++sector) {
      axes_.push_back(std::polar(1.0, first_axis_ + width_ * (sector % per_side_)));
    }
  }

  /// On both sides together.
  [[nodiscard]] unsigned count() const { return 2 * per_side_; }
  [[nodiscard]] bool at_positive_z(unsigned sector) const { return sector < per_side_; }

  [[nodiscard]] unsigned sector_at(Transverse point, double z) const {
    const long turns = std::lround((std::arg(point) - first_axis_) / width_);
    const long per_side = per_side_;
    return static_cast<unsigned>((turns % per_side + per_side) % per_side + (z < 0 ? per_side : 0));
  }

  /// This sector or the one that faces it. A number that is too large stays so.
  [[nodiscard]] unsigned on_side_of(unsigned sector, double z) const {
    if (sector >= count()) return sector;
    return (at_positive_z(sector) ? sector : sector - per_side_) + (z < 0 ? per_side_ : 0);
  }

  [[nodiscard]] Transverse to_local(unsigned sector, Transverse global) const {
    return global * std::conj(axes_[sector]);
  }

  [[nodiscard]] Transverse to_global(unsigned sector, Transverse local) const {
    return local * axes_[sector];
  }

 private:
  unsigned per_side_;
  double first_axis_;  // radians
  double width_;       // radians
  std::vector<Transverse> axes_;
};

}  // namespace gpureco::tpc::app
