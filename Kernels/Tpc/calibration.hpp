// What is measured of a TPC, and changes with time. docs/frames.md gives the conventions.
#pragma once

#include <vector>

#include "Kernels/Tpc/detector.hpp"

namespace gpureco::tpc {

/// Evenly spaced nodes. Beyond the first and the last, a map keeps its value there.
struct Axis {
  float first = 0;
  float last = 0;
  unsigned nodes = 0;
};

/// A field with the detector's symmetry, in tesla, by [r][z]. Bilinear between the nodes.
struct FieldMap {
  Axis r, z;  ///< cm
  std::vector<float> br, bz;

  [[nodiscard]] bool empty() const { return br.empty() && bz.empty(); }
};

/// What to add to a cluster's position in its sector's frame, in cm, by [sector][row][pad][drift].
/// Bilinear within a row.
struct Correction {
  Axis pad;    ///< pad / (the row's pads - 1)
  Axis drift;  ///< Uncorrected, cm.
  std::vector<float> dx, dy, dz;

  [[nodiscard]] bool empty() const { return dx.empty() && dy.empty() && dz.empty(); }
};

/// Any part may be empty: the field is then `tpc.bz` everywhere, nothing is corrected, or all gains
/// are 1.
struct Calibration {
  FieldMap field;
  Correction correction;
  /// By [sector][pad], the pads counted row after row. A sample is divided by it; 0 is a dead pad.
  std::vector<float> gains;
};

/// Throws an error of the kind `input` that names the cause, if the calibration is not a sound one
/// for this detector.
void validate(const Calibration& calibration, const Detector& detector);

/// Bz at the origin, tesla. The map must not be empty.
float central_field(const FieldMap& field);

}  // namespace gpureco::tpc
