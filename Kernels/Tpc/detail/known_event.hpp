// The event on which a device proves itself.
#pragma once

#include <vector>

#include "Kernels/Tpc/detector.hpp"
#include "Kernels/Tpc/frame.hpp"

namespace gpureco::tpc::detail {

/// Small, but with work for every kernel: short tracks, one with a gap, a curler, outliers, and a
/// crowded spot of noise. `field` is the curvature of a track with pT = 1 GeV/c, 1/cm.
std::vector<Cluster> known_event(const Detector& detector, float field);

/// The same event as a time frame has it, from time 0.
FrameClusters known_frame(const Detector& detector, float field);

}  // namespace gpureco::tpc::detail
