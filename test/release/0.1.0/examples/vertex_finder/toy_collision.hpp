#pragma once

#include <vector>

#include "Kernels/Tpc/detector.hpp"
#include "Kernels/Tpc/event.h"

namespace vertex {

/// The clusters of particles that leave the beam line at `z` (cm) on helices.
std::vector<gpureco::tpc::Cluster> toy_collision(const gpureco::tpc::Detector& detector, float z,
                                                 unsigned particles);

}  // namespace vertex
