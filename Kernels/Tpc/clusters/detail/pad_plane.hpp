// The detector's pads and their gains, as the kernels read them.
#pragma once

#include <span>
#include <vector>

#include "Kernels/Tpc/clusters/kernels/data.h"
#include "Kernels/Tpc/detector.hpp"
#include "Kernels/Tpc/frame.hpp"

namespace gpureco::tpc::detail::clusters {

/// Throws an error of the kind `input` if a digit or a channel cannot name each of its pads.
void check_pads(const Detector& detector);

/// For a detector that `check_pads` refuses, it has no rows.
PadPlane pad_plane_of(const Detector& detector);

/// From ADC counts to steps of charge, by [sector][channel]; 0 for a dead pad and between rows.
/// Without `gains`, all are 1.
std::vector<float> scales_of(const PadPlane& plane, std::span<const float> gains);

/// Random samples on a few rows, dense and sparse, with which a device proves itself.
Digits known_digits(const PadPlane& plane);

}  // namespace gpureco::tpc::detail::clusters
