#pragma once

#include "Base/kernel/dialect.h"
#include "Kernels/Tpc/detail/step.hpp"

namespace gpureco::tpc::detail {

/// Finds the pieces that continue each other.
class MergeStep : public PieceReader {
 public:
  MergeStep(Plan& plan, const Geometry& geometry) : PieceReader(plan, geometry) {
    plan.used_length(ends_, words(dip_starts_), event_dip_buckets);
  }

  void enqueue(Step& step) const override {
    const std::size_t ends = step.size(choices_);
    launch<kernels::mark_open_ends>(step, ends, pieces(), parameters_, counters_, buckets_, keys_,
                                    choices_);
    sort_.enqueue(step, {.buckets = words(buckets_),
                         .keys = words(keys_),
                         .ties = words(keys_),
                         .starts = words(dip_starts_),
                         .sorted_keys = words(sorted_keys_),
                         .order = words(open_ends_)});
    launch<kernels::fit_ends>(step, expected_tracks(step), pieces(), parameters_, dip_starts_,
                              open_ends_, ends_);
    launch<kernels::choose_partners>(step, expected_tracks(step) / max_lanes + 1, grid(),
                                     parameters_, dip_starts_, sorted_keys_, ends_, choices_,
                                     capped_);
    launch<kernels::join_ends>(step, ends, pieces(), parameters_, choices_, joins_);
  }

  void bypass(Step& step) const override { step.fill(joins_, {none}); }

 private:
  static std::size_t dip_start_count(const Sizes& sizes) {
    return sizes.events() * event_dip_buckets + 1;
  }

  Buffer<Capped> capped_ = plan_.update<Capped>("capped");
  Count end_count_ = multiple_of(candidates_, 2);
  Buffer<Bucket> buckets_ = plan_.scratch<Bucket>("dip_buckets", end_count_);
  Buffer<DipKey> keys_ = plan_.scratch<DipKey>("dips", end_count_);
  Buffer<DipKey> sorted_keys_ = plan_.scratch<DipKey>("sorted_dips", end_count_);
  Buffer<DipStart> dip_starts_ = plan_.output<DipStart>("dip_starts", dip_start_count);
  Buffer<OpenEnd> open_ends_ = plan_.scratch<OpenEnd>("open_ends", end_count_);
  Buffer<End> ends_ = plan_.output<End>("ends", end_count_);
  Buffer<Choice> choices_ = plan_.output<Choice>("choices", end_count_);
  Buffer<Join> joins_ = plan_.output<Join>("joins", end_count_);
  common::BucketSort sort_{plan_, "ends", end_count_, dip_start_count};
};

/// Strings pieces into tracks, and lists their clusters.
class AssembleStep : public PieceReader {
 public:
  AssembleStep(Plan& plan, const Geometry& geometry) : PieceReader(plan, geometry) {
    plan.used_length(listings_, counters_, &Counters::tracks);
    plan.used_length(legs_, counters_, &Counters::tracks);
    plan.used_ranges(cluster_ids_, id_starts_);
    plan.download(cluster_ids_);
  }

  void enqueue(Step& step) const override {
    launch<kernels::plan_tracks>(step, step.size(starts_), pieces(), parameters_, joins_, counters_,
                                 starts_);
    step.launch<kernels::list_tracks>(step.events(), starts_, listings_, listing_starts_,
                                      id_starts_, counters_);
    step.launch<kernels::collect_tracks>(
        expected_tracks(step), geometry_, layout_, ids_, claims_, pieces_, joins_, listings_,
        counters_, step.capacity(listed_clusters_), table_, legs_, cluster_ids_);
  }

 private:
  CapacityId listed_clusters_ = plan_.capacity("cluster_ids", share_of_input(1, 256));
  Buffer<ClusterId> ids_ = plan_.input<ClusterId>("ids");
  Buffer<Claim> claims_ = plan_.input<Claim>("claims");
  Buffer<Join> joins_ = plan_.input<Join>("joins");
  Buffer<TrackStart> starts_ = plan_.scratch<TrackStart>("track_starts", candidates_);
  Buffer<Listing> listings_ = plan_.output<Listing>("listings", candidates_);
  Buffer<u32> listing_starts_ = plan_.output<u32>("listing_starts", Count::starts());
  Buffer<u32> id_starts_ = plan_.output<u32>("event_ids", Count::starts());
  Buffer<u32> cluster_ids_ = plan_.output<u32>("cluster_ids", listed_clusters_);
  Buffer<Leg> legs_ = plan_.output<Leg>("first_legs", candidates_);
};

}  // namespace gpureco::tpc::detail
