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

void EventLayout::count_inputs(const ChainPlan& plan, Batch batch) {
  input_sizes_.clear();
  starts_.clear();
  for (std::size_t i = 0; i < plan.inputs.size(); ++i) {
    starts_.push_back(0);
    for (const Submission* event : batch) {
      starts_.push_back(starts_.back() + event->inputs[i].size / plan.input_buffer(i).type.size);
    }
    input_sizes_.push_back(starts_.back());
  }
  sizes_.plan_ = &plan;
  sizes_.inputs_ = input_sizes_;
  sizes_.events_ = batch.size();
}

void EventLayout::compute(const ChainPlan& plan, const LayoutRequest& request) {
  count_inputs(plan, request.batch);
  capacities_.clear();
  sizes_.capacities_ = {};
  for (std::size_t i = 0; i < plan.capacities.size(); ++i) {
    const std::size_t estimate = request.starved ? 1 : plan.capacities[i].estimate(sizes_);
    capacities_.push_back(std::max(held_to_u32(estimate), request.least_capacities[i]));
    sizes_.capacities_ = capacities_;
  }

  footprints_.clear();
  used_counts_.clear();
  ranges_.clear();
  for (const PlannedBuffer& buffer : plan.buffers) {
    const Footprint& size = footprints_.emplace_back(
        footprint(buffer.state->name, buffer.count(sizes_), buffer.type.size, request.guarded));
    used_counts_.push_back(buffer.used_count ? (*buffer.used_count)(sizes_) : 0);
    ranges_.push_back({{0, size.total}, buffer.first_step, buffer.last_step});
  }
  for (const PlannedInput& input : plan.inputs) {
    if (request.inputs_stay_on_host) ranges_[input.buffer].extent.bytes = 0;
  }
  slot_bytes_ = place_buffers(ranges_, order_);
}

}  // namespace gpureco::detail
