// A cylindrical TPC, as data. docs/detectors.md describes the file format.
#pragma once

#include <string>
#include <vector>

namespace gpureco::tpc {

/// One straight pad row, the same in every sector. Lengths in cm.
struct PadRow {
  float x = 0;  ///< From the beam line, along the sector's axis.
  float pad_length = 0;
  float pad_width = 0;
  unsigned pads = 0;

  /// How far from the sector's axis a cluster can lie: the centre of the last pad.
  [[nodiscard]] float half_width() const { return 0.5F * static_cast<float>(pads - 1) * pad_width; }
};

/// The variance of one cluster coordinate, cm^2:
/// base^2 + diffusion^2 * drift distance + angular^2 * pad length * (the track's slope)^2.
struct ClusterError {
  float base = 0;       ///< cm
  float diffusion = 0;  ///< sqrt(cm)
  float angular = 0;    ///< sqrt(cm)
};

/// The same for a time frame, whose clusters have a charge but no known drift:
/// base^2 + charge^2 / q_total + angular^2 * pad length * (the track's slope)^2.
struct FrameClusterError {
  float base = 0;     ///< cm. With 0, frames go by the ClusterError.
  float charge = 0;   ///< cm sqrt(ADC counts)
  float angular = 0;  ///< sqrt(cm)
  float width = 0;    ///< cm. A cluster whose sigma exceeds it is trusted less; with 0, none is.
};

struct Gas {
  float radiation_length = 0;  ///< cm
  float density = 0;           ///< g/cm^3
  float z_over_a = 0;          ///< mol/g
  float mean_excitation = 0;   ///< eV
};

/// Two drift volumes, either side of z = 0, with `sectors` equal sectors each.
/// Sector s has its x axis at azimuth first_sector_angle + (s mod sectors) * 360 / sectors.
struct Detector {
  std::string name;
  unsigned sectors = 0;          ///< On one side.
  float first_sector_angle = 0;  ///< degrees
  float drift_length = 0;        ///< cm
  std::vector<PadRow> rows;      ///< From the inside.
  ClusterError error_y;          ///< Along the pad row.
  ClusterError error_z;          ///< Along the drift.
  Gas gas;
  float inner_material = 0;  ///< Between the beam line and the first row, in radiation lengths.
  FrameClusterError frame_error_y = {};
  FrameClusterError frame_error_z = {};
};

/// The preset "alice-run1" or "alice-run3", or else the detector that the file of this name
/// describes. Throws an error that names the file, the line and the cause.
Detector detector(const std::string& preset_or_file);

/// Throws an error that names the cause if the tracker cannot work with this detector.
void validate(const Detector& detector);

}  // namespace gpureco::tpc
