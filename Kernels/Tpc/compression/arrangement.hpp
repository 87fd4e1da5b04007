// From columns and tracks to the order in which clusters are coded. None of its choices is part of
// the format: any order of a block's clusters decodes.
#pragma once

#include <span>
#include <vector>

#include "Kernels/Tpc/compression/data.h"
#include "Kernels/Tpc/frame.hpp"

namespace gpureco::tpc::detail::ctf {

/// The clusters of a stretch of time, leg after leg.
struct PlainBlock {
  int first_time = 0;  ///< In bins.
  std::vector<Packed> clusters;
  std::vector<u8> continues;  ///< 1 for a cluster on the leg of the one before.
};

class Arrangement {
 public:
  /// Throws for a value that the format cannot hold exactly, and for an id that no cluster has.
  Arrangement(const FrameClusters& frame, std::span<const std::span<const u32>> tracks,
              const Layout& layout);

  [[nodiscard]] std::size_t blocks() const { return first_times_.size(); }
  [[nodiscard]] PlainBlock block(std::size_t index) const;

 private:
  struct Leg {
    u64 key;           ///< The sector, row and time of its first cluster.
    u32 first, count;  ///< In `ids_`.
  };

  void cut_into_blocks(std::span<const float> times);
  void add_track(std::span<const u32> track, int sectors, std::vector<bool>& is_taken);
  /// Makes a leg of `ids_` from `first` on.
  void end_leg(std::size_t first, bool runs_inward);

  std::vector<int> first_times_;  ///< By block.
  std::vector<u16> blocks_;       ///< By cluster.
  std::vector<Packed> clusters_;
  std::vector<u32> ids_;
  std::vector<std::vector<Leg>> legs_;  ///< By block.
};

}  // namespace gpureco::tpc::detail::ctf
