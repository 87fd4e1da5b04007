// From decoded blocks to sorted columns.
#pragma once

#include <span>

#include "Kernels/Tpc/compression/data.h"
#include "Kernels/Tpc/frame.hpp"

namespace gpureco::tpc::detail::ctf {

/// A checksum of clusters that does not depend on their order.
u64 digest_of(std::span<const Packed> clusters);

/// Its clusters have sectors and rows that exist.
struct DecodedBlock {
  int first_time = 0;  ///< In bins.
  std::span<const Packed> clusters;
};

/// By sector, row, time and pad, and where those are equal, as they came. The blocks are in the
/// order of time.
FrameClusters sorted_columns(std::span<const DecodedBlock> blocks, const Layout& layout);

}  // namespace gpureco::tpc::detail::ctf
