// Cuts a frame's digits into parts that a device takes one at a time.
#pragma once

#include <optional>
#include <vector>

#include "Kernels/Tpc/clusters/kernels/data.h"
#include "Kernels/Tpc/frame.hpp"

namespace gpureco::tpc::detail::clusters {

/// The digits that go to the device at once, and those that one group takes.
struct Portions {
  std::size_t part = 0, tile = 0;
};

/// A part, and which of the frame's digits it needs.
struct Cut {
  std::size_t begin = 0, end = 0;
  Part part{};
};

/// Each digit is the own digit of one part, and a part has about `part_digits` of them.
///
/// It looks at only a few digits, and gives nothing if those are out of order or too far apart.
/// If the kernels then find each part in order, the whole frame is.
std::optional<std::vector<Cut>> cut_into_parts(const Digits& digits, std::size_t part_digits);

}  // namespace gpureco::tpc::detail::clusters
