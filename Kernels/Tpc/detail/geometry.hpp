// What the tracker derives from a detector: pure functions of plain data.
#pragma once

#include <vector>

#include "Kernels/Tpc/detector.hpp"
#include "Kernels/Tpc/kernels/data.h"

namespace gpureco::tpc::detail {

enum class ReadoutKind { triggered, continuous };

Geometry geometry_of(const Detector& described, ReadoutKind readout = ReadoutKind::triggered);

/// The searches for seeds, in order.
std::vector<Pass> passes_for(u32 rows);

}  // namespace gpureco::tpc::detail
