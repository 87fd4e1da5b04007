#include "Base/detail/chain/event_layout.hpp"

#include <algorithm>
#include <limits>

namespace gpureco::detail {
namespace {

u32 held_to_u32(std::size_t value) {
  return static_cast<u32>(std::min<std::size_t>(value, std::numeric_limits<u32>::max()));
}

}  // namespace

u32 enlarged_capacity(u32 size, u32 needed) {
  const std::size_t asked = std::size_t{needed} + needed / 4;
  return held_to_u32(std::max(asked, 2 * std::size_t{size} + 1));
}

void EventLayout::compute(const ChainPlan& plan, const LayoutRequest& request) {
  capacities_.clear();
  for (std::size_t i = 0; i < plan.capacities.size(); ++i) {
    const std::size_t estimate =
        request.starved ? 1 : plan.capacities[i].estimate({request.input_size, capacities_});
    capacities_.push_back(std::max(held_to_u32(estimate), request.least_capacities[i]));
  }
  sizes_ = {request.input_size, capacities_};

  footprints_.clear();
  used_counts_.clear();
  ranges_.clear();
  for (const PlannedBuffer& buffer : plan.buffers) {
    const Footprint& size = footprints_.emplace_back(
        footprint(buffer.state->name, buffer.count(sizes_), buffer.type.size, request.guarded));
    used_counts_.push_back(buffer.used_count ? (*buffer.used_count)(sizes_) : 0);
    ranges_.push_back({{0, size.total}, buffer.first_step, buffer.last_step});
  }
  if (request.input_stays_on_host) ranges_[input_index].extent.bytes = 0;
  slot_bytes_ = place_buffers(ranges_, order_);
}

}  // namespace gpureco::detail
