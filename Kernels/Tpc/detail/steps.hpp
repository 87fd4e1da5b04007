// The steps of TPC tracking, in order. Each declares its buffers and launches its kernels.
#pragma once

#include <vector>

#include "Base/processor.hpp"
#include "Kernels/Common/algorithms.hpp"
#include "Kernels/Tpc/event.h"
#include "Kernels/Tpc/kernels/data.h"

namespace gpureco::tpc::detail {

/// What every step uses.
class TrackingStep : public Processor {
 protected:
  explicit TrackingStep(Plan& plan);

  PermanentBuffer<Geometry> geometry_;
  Constant<Parameters> parameters_;
};

/// Sorts the clusters into the search grid.
class GridStep : public TrackingStep {
 public:
  GridStep(Plan& plan, const Geometry& geometry);
  void enqueue(Step& step) const override;

 private:
  u32 layers_;
  Buffer<Cluster> clusters_;
  Buffer<u32> cells_, points_by_id_, places_by_id_, ties_;
  Buffer<u32> cell_starts_, points_, places_, ids_;
  common::BucketSort sort_;
};

/// In each pass, finds seeds among the free clusters and follows them into candidates.
class FindStep : public TrackingStep {
 public:
  FindStep(Plan& plan, const Geometry& geometry);
  void enqueue(Step& step) const override;

 private:
  void enqueue_pass(Step& step, const Constant<Pass>& pass) const;

  u32 rows_, layers_;
  std::vector<Constant<Pass>> passes_;
  CapacityId candidates_;
  Buffer<u32> cell_starts_, points_, places_;
  Buffer<Links> links_;
  Buffer<u32> flags_, seeds_, claims_, counters_;
  Buffer<int> table_;
  common::Compaction compaction_;
};

/// The steps after `FindStep`, which all read its table of candidates.
class CandidateStep : public TrackingStep {
 protected:
  explicit CandidateStep(Plan& plan);

  CapacityId candidates_;
  Buffer<u32> counters_, candidate_count_;
  Buffer<int> table_;
};

/// Cuts candidates down to the pieces that are their own.
class SelectStep : public CandidateStep {
 public:
  explicit SelectStep(Plan& plan);
  void enqueue(Step& step) const override;

 private:
  Buffer<u32> claims_;
  Buffer<Piece> pieces_;
};

/// Finds the pieces that continue each other.
class MergeStep : public CandidateStep {
 public:
  explicit MergeStep(Plan& plan);
  void enqueue(Step& step) const override;
  void bypass(Step& step) const override;

 private:
  Count end_count_;
  Buffer<u32> points_, places_;
  Buffer<Piece> pieces_;
  Buffer<u32> buckets_, keys_, dip_starts_, sorted_keys_, open_ends_;
  Buffer<End> ends_;
  Buffer<int> choices_, joins_;
  common::BucketSort sort_;
};

/// Strings pieces into tracks, and lists their clusters.
class AssembleStep : public CandidateStep {
 public:
  explicit AssembleStep(Plan& plan);
  void enqueue(Step& step) const override;

 private:
  CapacityId listed_clusters_;
  Count offset_count_;
  Buffer<u32> points_, places_, ids_, claims_;
  Buffer<Piece> pieces_;
  Buffer<int> joins_, starts_;
  Buffer<u32> flags_, offsets_, first_pieces_, track_count_, cluster_ids_;
  Buffer<Piece> legs_;
  common::Compaction compaction_;
  common::Scan scan_;
};

/// Fits the tracks.
class FitStep : public CandidateStep {
 public:
  explicit FitStep(Plan& plan);
  void enqueue(Step& step) const override;

 private:
  CapacityId track_capacity_;
  Buffer<u32> points_, places_, first_pieces_, offsets_, track_count_;
  Buffer<Piece> legs_;
  Buffer<Track> tracks_;
};

}  // namespace gpureco::tpc::detail
