// A calibration in the form that the tracker's kernels use: pure functions of plain data.
#pragma once

#include <optional>
#include <vector>

#include "Kernels/Tpc/calibration.hpp"
#include "Kernels/Tpc/kernels/data.h"

namespace gpureco::tpc::detail {

struct TrackerMaps {
  std::optional<float> bz;     ///< At the origin, if there is a field map.
  std::vector<MapWord> words;  ///< Maps, and its nodes after it.
  Bending bending;
};

/// Throws an error of the kind `input` if the calibration is not the detector's.
TrackerMaps maps_of(const Calibration& calibration, const Detector& detector);

}  // namespace gpureco::tpc::detail
