// A calibration's maps, read on the host. They share no code with the kernels that they test.
#pragma once

#include "Kernels/Tpc/calibration.hpp"
#include "Standalone/Tpc/simulation/sector_frames.hpp"

namespace gpureco::tpc::app {

struct Field {
  double br = 0, bz = 0;  ///< tesla
};

Field field_at(const FieldMap& field, double r, double z);

/// A point, or a shift of one, cm.
struct Point {
  Transverse xy;
  double z = 0;
};

/// Between pads and bins, and the sectors' frames. The detector and the correction must outlive it.
class DriftVolume {
 public:
  DriftVolume(const Detector& detector, const Correction& correction)
      : detector_(detector), correction_(correction), frames_(detector) {}

  [[nodiscard]] const SectorFrames& frames() const { return frames_; }
  [[nodiscard]] bool is_distorted() const { return !correction_.empty(); }

  [[nodiscard]] double side(unsigned sector) const {
    return frames_.at_positive_z(sector) ? 1 : -1;
  }
  /// Of a point in its sector's frame.
  [[nodiscard]] double pad_at(unsigned sector, unsigned row, double y) const;
  [[nodiscard]] double drift_at(unsigned sector, double z) const {
    return detector_.drift_length - side(sector) * z;
  }

  /// Where a cluster's charge came from, in the global frame. `drift` is uncorrected, cm.
  [[nodiscard]] Point origin(unsigned sector, unsigned row, double pad, double drift) const;
  /// The reverse: where charge from a point seems to come from. Both are in the global frame.
  [[nodiscard]] Point apparent(const Point& origin) const;

 private:
  [[nodiscard]] Point shift(unsigned sector, unsigned row, double pad, double drift) const;
  [[nodiscard]] Point shift_between_rows(unsigned sector, const Point& local) const;
  [[nodiscard]] Point apparent_in(unsigned sector, const Point& origin) const;

  const Detector& detector_;
  const Correction& correction_;
  SectorFrames frames_;
};

}  // namespace gpureco::tpc::app
