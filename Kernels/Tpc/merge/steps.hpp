#pragma once

#include "Kernels/Tpc/detail/step.hpp"

namespace gpureco::tpc::detail {

/// Finds the pieces that continue each other.
class MergeStep : public PieceReader {
 public:
  MergeStep(Plan& plan, const Geometry& geometry) : PieceReader(plan, geometry) {
    plan.used_length(ends_, words(dip_starts_), dip_buckets);
  }

  void enqueue(Step& step) const override {
    const std::size_t ends = step.size(choices_);
    launch<kernels::mark_open_ends>(step, ends, pieces(step), counters_, buckets_, keys_, choices_);
    sort_.enqueue(step, {.buckets = words(buckets_),
                         .keys = words(keys_),
                         .ties = words(keys_),
                         .starts = words(dip_starts_),
                         .sorted_keys = words(sorted_keys_),
                         .order = words(open_ends_)});
    launch<kernels::fit_ends>(step, expected_tracks(step), pieces(step), parameters_, dip_starts_,
                              open_ends_, ends_);
    step.launch<kernels::choose_partners>(expected_tracks(step), geometry_, parameters_,
                                          dip_starts_, sorted_keys_, ends_, choices_, counters_);
    launch<kernels::join_ends>(step, ends, pieces(step), choices_, joins_);
  }

  void bypass(Step& step) const override { step.fill(joins_, {none}); }

 private:
  Count end_count_ = multiple_of(candidates_, 2);
  Buffer<Bucket> buckets_ = plan_.scratch<Bucket>("dip_buckets", end_count_);
  Buffer<DipKey> keys_ = plan_.scratch<DipKey>("dips", end_count_);
  Buffer<DipKey> sorted_keys_ = plan_.scratch<DipKey>("sorted_dips", end_count_);
  Buffer<DipStart> dip_starts_ = plan_.output<DipStart>("dip_starts", std::size_t{dip_buckets + 1});
  Buffer<OpenEnd> open_ends_ = plan_.scratch<OpenEnd>("open_ends", end_count_);
  Buffer<End> ends_ = plan_.output<End>("ends", end_count_);
  Buffer<Choice> choices_ = plan_.output<Choice>("choices", end_count_);
  Buffer<Join> joins_ = plan_.output<Join>("joins", end_count_);
  common::BucketSort sort_{plan_, "ends", end_count_, std::size_t{dip_buckets + 1}};
};

/// Strings pieces into tracks, and lists their clusters.
class AssembleStep : public PieceReader {
 public:
  AssembleStep(Plan& plan, const Geometry& geometry) : PieceReader(plan, geometry) {
    plan.used_length(offsets_, counters_, &Counters::candidates);
    plan.used_length(first_pieces_, counters_, &Counters::tracks);
    plan.used_length(legs_, counters_, &Counters::tracks);
    plan.used_length(cluster_ids_, counters_, &Counters::cluster_ids);
    plan.download(cluster_ids_);
  }

  void enqueue(Step& step) const override {
    launch<kernels::plan_tracks>(step, step.size(offsets_), pieces(step), parameters_, joins_,
                                 counters_, flags_, offsets_, starts_);
    compaction_.enqueue(step, {.flags = words(flags_),
                               .count = word(counters_, &Counters::candidates),
                               .list = words(first_pieces_),
                               .listed = word(counters_, &Counters::tracks)});
    scan_.enqueue(step, words(offsets_));
    step.launch<kernels::collect_tracks>(
        expected_tracks(step), geometry_, ids_, claims_, pieces_, joins_, starts_, first_pieces_,
        offsets_, step.capacity(listed_clusters_), table_, legs_, cluster_ids_, counters_);
  }

 private:
  CapacityId listed_clusters_ = plan_.capacity("cluster_ids", share_of_input(1, 256));
  Count offset_count_ = multiple_of(candidates_, 1, 1);
  Buffer<ClusterId> ids_ = plan_.input<ClusterId>("ids");
  Buffer<Claim> claims_ = plan_.input<Claim>("claims");
  Buffer<Join> joins_ = plan_.input<Join>("joins");
  Buffer<TrackStart> starts_ = plan_.scratch<TrackStart>("track_starts", offset_count_);
  Buffer<Flag> flags_ = plan_.scratch<Flag>("track_flags", offset_count_);
  Buffer<Offset> offsets_ = plan_.output<Offset>("track_offsets", offset_count_);
  Buffer<FirstPiece> first_pieces_ = plan_.output<FirstPiece>("first_pieces", candidates_);
  Buffer<u32> cluster_ids_ = plan_.output<u32>("cluster_ids", listed_clusters_);
  Buffer<Leg> legs_ = plan_.output<Leg>("first_legs", candidates_);
  common::Compaction compaction_{plan_, "tracks", offset_count_};
  common::Scan scan_{plan_, "track_offsets", offset_count_};
};

}  // namespace gpureco::tpc::detail
