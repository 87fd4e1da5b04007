// The one step of the clusteriser's chain.
#pragma once

#include <algorithm>

#include "Base/processor.hpp"
#include "gpureco_cluster_kernels.hpp"

namespace gpureco::tpc::detail::clusters {

class ClusterStep : public Processor {
 public:
  /// A group takes `tile_digits`, and has an image of its own.
  ClusterStep(Plan& plan, const PadPlane& plane, u32 threshold, std::size_t tile_digits)
      : plan_(plan), channels_(plane.channels), threshold_(threshold), tile_digits_(tile_digits) {
    plan.load(kernels::module());
    plan.used_length(records_, outcome_, &Outcome::clusters);
    plan.download(records_);
    plan.download(outcome_);
  }

  void enqueue(Step& step) const override {
    const std::size_t tiles = tiles_for(step.sizes());
    const Capacity room = step.capacity(blocks_in_tile_);
    step.zero(bins_).zero(outcome_).zero(counts_);
    step.launch<kernels::correct_digits>(step.input_size(), part_, sector_, row_, pad_, time_, adc_,
                                         plane_, scales_, samples_, bins_, outcome_);
    step.launch<kernels::find_peaks>(tiles, part_, sector_, row_, pad_, time_, plane_, scales_,
                                     threshold_, samples_, bins_, outcome_, room, images_, windows_,
                                     counts_);
    step.launch<kernels::measure_peaks>(tiles, room, windows_, shapes_, counts_);
    step.launch<kernels::list_clusters>(tiles, part_, sector_, row_, pad_, time_, room, shapes_,
                                        counts_, records_, outcome_);
  }

 private:
  [[nodiscard]] std::size_t tiles_for(const Sizes& sizes) const {
    return (sizes.input() + tile_digits_ - 1) / tile_digits_;
  }
  [[nodiscard]] Count per_tile(std::size_t each) const {
    return [this, each](const Sizes& sizes) { return tiles_for(sizes) * each; };
  }
  [[nodiscard]] Count per_block(std::size_t each) const {
    return [this, each](const Sizes& sizes) {
      return tiles_for(sizes) * sizes.capacity(blocks_in_tile_) * each;
    };
  }

  static constexpr std::size_t digits_per_peak = 7;

  Plan& plan_;  ///< For the members' initialisers alone: it ends with the constructor.
  std::size_t channels_;
  u32 threshold_;
  std::size_t tile_digits_;

  PermanentBuffer<PadPlane> plane_ = plan_.permanent<PadPlane>("pad_plane");
  Condition<float> scales_ = plan_.condition<float>("gains");
  Buffer<Part> part_ = plan_.input<Part>("part");
  Buffer<u8> sector_ = plan_.input<u8>("sector");
  Buffer<u8> row_ = plan_.input<u8>("row");
  Buffer<u8> pad_ = plan_.input<u8>("pad");
  Buffer<u32> time_ = plan_.input<u32>("time");
  Buffer<u16> adc_ = plan_.input<u16>("adc");

  CapacityId blocks_in_tile_ =
      plan_.capacity("peak_blocks", tile_digits_ / digits_per_peak / block_peaks + 1);
  Buffer<u32> samples_ = plan_.scratch<u32>("samples", Count::per_input());
  Buffer<BinRange> bins_ = plan_.scratch<BinRange>("bin_ranges", std::size_t{max_part_bins});
  Buffer<u16> images_ = plan_.scratch<u16>("images", per_tile(channels_* ring_bins));
  Buffer<WindowBlock> windows_ = plan_.scratch<WindowBlock>("windows", per_block(1));
  Buffer<ShapeBlock> shapes_ = plan_.scratch<ShapeBlock>("shapes", per_block(1));
  Buffer<TileCounts> counts_ = plan_.scratch<TileCounts>("tile_counts", per_tile(1));
  Buffer<Outcome> outcome_ = plan_.output<Outcome>("outcome", 1);
  Buffer<ClusterRecord> records_ = plan_.output<ClusterRecord>("clusters", per_block(block_peaks));
};

}  // namespace gpureco::tpc::detail::clusters
