// A made-up calibration, to simulate with and then to reconstruct with.
#pragma once

#include "Base/kernel/types.h"
#include "Kernels/Tpc/calibration.hpp"

namespace gpureco::tpc::app {

/// How far the detector is from ideal. A part of the calibration whose numbers are 0 stays empty.
struct Imperfections {
  double bz = 0.5;            ///< At the origin, tesla.
  double field_sag = 0.03;    ///< The share by which Bz falls from there to the end of the axis.
  double distortion = 0.05;   ///< The largest shift in drift, over the first row's radius.
  double gain_spread = 0.07;  ///< Relative, of pads and chambers together.
  double dead_pads = 0.005;   ///< Their share.
};

/// The same arguments give the same calibration. docs/simulation.md describes the model.
Calibration simulate_calibration(const Detector& detector, const Imperfections& imperfections,
                                 u64 seed);

}  // namespace gpureco::tpc::app
