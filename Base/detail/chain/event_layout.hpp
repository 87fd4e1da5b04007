// The sizes and places of the buffers of one event or batch.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "Base/detail/chain/submission.hpp"

namespace gpureco::detail {

struct LayoutRequest {
  Batch batch;
  std::span<const u32> least_capacities;  ///< Learnt from overflows.
  bool inputs_stay_on_host = false;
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
  /// Where each event begins in an input, in elements, and then the input's length.
  [[nodiscard]] std::span<const std::size_t> starts(u32 input) const {
    return std::span(starts_).subspan(input * (sizes_.events() + 1), sizes_.events() + 1);
  }
  /// For a buffer whose used length the host knows.
  [[nodiscard]] std::size_t used_count(u32 buffer) const { return used_counts_[buffer]; }

 private:
  void count_inputs(const ChainPlan& plan, Batch batch);

  std::vector<std::size_t> input_sizes_;
  std::vector<std::size_t> starts_;
  std::vector<u32> capacities_;
  Sizes sizes_;
  std::vector<Footprint> footprints_;
  std::vector<std::size_t> used_counts_;
  std::vector<LiveRange> ranges_;
  std::vector<LiveRange*> order_;
  std::size_t slot_bytes_ = 0;
};

}  // namespace gpureco::detail
