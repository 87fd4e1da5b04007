// What the tracker derives from a detector: pure functions of plain data.
#pragma once

#include <cstddef>
#include <vector>

#include "Kernels/Tpc/detector.hpp"
#include "Kernels/Tpc/kernels/data.h"

namespace gpureco::tpc::detail {

Geometry geometry_of(const Detector& detector);

/// The bins of each layer that give about one cell for each cluster: half on each side.
u32 bins_for(std::size_t clusters, u32 layers);

/// The searches for seeds, in order.
std::vector<Pass> passes_for(u32 rows);

}  // namespace gpureco::tpc::detail
