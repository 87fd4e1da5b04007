// A calibration in the form that the tracker's kernels use: pure functions of plain data.
#pragma once

#include <vector>

#include "Kernels/Tpc/calibration.hpp"
#include "Kernels/Tpc/kernels/data.h"

namespace gpureco::tpc::detail {

/// Maps, and its nodes after it. The calibration must be valid.
std::vector<MapWord> maps_of(const Calibration& calibration, const Detector& detector);

Bending bending_of(const Correction& correction, const Detector& detector);

}  // namespace gpureco::tpc::detail
