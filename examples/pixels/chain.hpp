// From the columns of fired pixels, the cells, to hits.
#pragma once

#include "Base/chain.hpp"
#include "Kernels/Common/algorithms.hpp"
#include "pixel_kernels.hpp"

namespace pixels {

using namespace gpureco;

/// Sorts the cells, and gives each the root of its cluster.
class Clustering : public Processor {
 public:
  explicit Clustering(Plan& plan)
      : event_starts_(plan.event_starts()),
        modules_(plan.input<u32>("module")),
        us_(plan.input<u16>("u")),
        vs_(plan.input<u16>("v")),
        keys_(plan.output<u64>("keys", Count::per_input())),
        order_(plan.output<u32>("order", Count::per_input())),
        roots_(plan.output<u32>("roots", Count::per_input())),
        hits_before_(plan.output<u32>("hits_before", one_more_than_cells)),
        parents_(plan.scratch<u32>("parents", Count::per_input())),
        sort_(plan, "sort", Count::per_input()),
        scan_(plan, "scan", one_more_than_cells) {
    plan.allow_batches();
    plan.load(kernels::module());
  }

  void enqueue(Step& step) const override {
    const std::size_t cells = step.input_size();
    step.launch<kernels::make_keys>(cells, event_starts_, static_cast<u32>(step.events()), modules_,
                                    us_, vs_, keys_, parents_);
    sort_.enqueue(step, {.keys = keys_, .sorted_keys = keys_, .sorted_values = order_});
    step.launch<kernels::join_neighbours>(cells, keys_, parents_);
    step.zero(hits_before_).launch<kernels::label_cells>(cells, parents_, roots_, hits_before_);
    scan_.enqueue(step, hits_before_);
  }

 private:
  static std::size_t one_more_than_cells(const Sizes& sizes) { return sizes.input() + 1; }

  Buffer<u32> event_starts_, modules_;
  Buffer<u16> us_, vs_;
  Buffer<u64> keys_;
  Buffer<u32> order_, roots_, hits_before_, parents_;
  common::RadixSort<u64> sort_;
  common::Scan scan_;
};

/// Makes a hit of each cluster, and counts each module's cells.
class Positions : public Processor {
 public:
  Positions(Plan& plan, std::span<const Placement> modules)
      : geometry(plan.condition("geometry", modules)),
        occupancy(plan.accumulator<u32>("occupancy", modules.size())),
        event_starts_(plan.event_starts()),
        order_(plan.input<u32>("order")),
        roots_(plan.input<u32>("roots")),
        hits_before_(plan.input<u32>("hits_before")),
        keys_(plan.input<u64>("keys")),
        charges_(plan.input<float>("charge")),
        moments_(plan.scratch<Moments>("moments", Count::per_input())),
        hits_(plan.output<Hit>("hits", Count::per_input())),
        hit_starts_(plan.output<u32>("hit_starts", Count::starts())) {
    plan.allow_batches();
    plan.used_ranges(hits_, hit_starts_);
    plan.download(hits_);
  }

  void enqueue(Step& step) const override {
    const std::size_t cells = step.input_size();
    const auto modules = static_cast<u32>(std::min(step.size(geometry), step.size(occupancy)));
    step.zero(moments_)
        .launch<kernels::add_moments>(cells, keys_, order_, roots_, charges_, moments_)
        .launch<kernels::place_hits>(cells, geometry, modules, keys_, hits_before_, moments_, hits_,
                                     occupancy)
        .launch<kernels::find_hit_starts>(step.events() + 1, event_starts_, hits_before_,
                                          hit_starts_);
  }

  const Condition<Placement> geometry;
  const Accumulator<u32> occupancy;

 private:
  Buffer<u32> event_starts_, order_, roots_, hits_before_;
  Buffer<u64> keys_;
  Buffer<float> charges_;
  Buffer<Moments> moments_;
  Buffer<Hit> hits_;
  Buffer<u32> hit_starts_;
};

/// `chain.set(chain.geometry, modules)` aligns the modules anew, for the events that follow.
class PixelChain : public ChainOf<NamedInputs> {
 public:
  /// `modules` go by their number. One that does not exist has an origin of NaN.
  PixelChain(Reconstruction& rec, std::span<const Placement> modules) : ChainOf(rec, "pixels") {
    add_input<u32>("module");
    add_input<u16>("u", "module");
    add_input<u16>("v", "module");
    add_input<float>("charge", "module");
    add<Clustering>("cluster");
    const Positions& positions = add<Positions>("place", modules);
    geometry = positions.geometry;
    occupancy = positions.occupancy;
  }

  Condition<Placement> geometry;
  Accumulator<u32> occupancy;
};

}  // namespace pixels
