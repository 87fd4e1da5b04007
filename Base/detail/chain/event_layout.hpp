// The sizes and places of one event's buffers.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "Base/detail/chain/chain_plan.hpp"

namespace gpureco::detail {

struct LayoutRequest {
  std::size_t input_size = 0;
  std::span<const u32> least_capacities;  ///< Learnt from overflows.
  bool input_stays_on_host = false;
  bool guarded = false;
  bool starved = false;  ///< To rehearse an overflow: estimates are ignored.
};

/// The capacity to try after `size` was too small for `needed`, which may itself fall short.
u32 enlarged_capacity(u32 size, u32 needed);

/// Reused from event to event, so that it allocates nothing.
class EventLayout {
 public:
  void compute(const ChainPlan& plan, const LayoutRequest& request);

  [[nodiscard]] const Sizes& sizes() const { return sizes_; }
  [[nodiscard]] std::size_t slot_bytes() const { return slot_bytes_; }
  [[nodiscard]] std::span<const LiveRange> ranges() const { return ranges_; }
  [[nodiscard]] const Footprint& footprint_of(u32 buffer) const { return footprints_[buffer]; }
  /// For a buffer whose used length the host knows.
  [[nodiscard]] std::size_t used_count(u32 buffer) const { return used_counts_[buffer]; }

 private:
  std::vector<u32> capacities_;
  Sizes sizes_{0, {}};
  std::vector<Footprint> footprints_;
  std::vector<std::size_t> used_counts_;
  std::vector<LiveRange> ranges_;
  std::vector<LiveRange*> order_;
  std::size_t slot_bytes_ = 0;
};

}  // namespace gpureco::detail
