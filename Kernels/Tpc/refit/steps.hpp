#pragma once

#include "Kernels/Tpc/detail/step.hpp"
#include "gpureco_refit_kernels.hpp"

namespace gpureco::tpc::detail {

/// Gives each track its outer end, and each of its clusters a residual. It has a module of its own,
/// so that no device builds it unasked.
class RefitStep : public GridReader {
 public:
  RefitStep(Plan& plan, const Geometry& geometry) : GridReader(plan, geometry) {
    plan.load(refit::module());
    plan.used_ranges(outer_ends_, plan.input<u32>("event_tracks"));
    plan.used_ranges(residuals_, plan.input<u32>("event_ids"));
    plan.download(outer_ends_);
    plan.download(residuals_);
  }

  void enqueue(Step& step) const override {
    step.launch<refit::refit_tracks>(expected_tracks(step), geometry_, layout_, points_, places_,
                                     ids_, listings_, cluster_ids_, predictions_, residuals_,
                                     parameters_, maps_, table_, legs_, tracks_, track_count_,
                                     outer_ends_);
  }

 private:
  CapacityId listed_clusters_ = plan_.capacity("cluster_ids");
  Condition<MapWord> maps_ = plan_.condition<MapWord>("maps");
  Buffer<ClusterId> ids_ = plan_.input<ClusterId>("ids");
  Buffer<Listing> listings_ = plan_.input<Listing>("listings");
  Buffer<u32> cluster_ids_ = plan_.input<u32>("cluster_ids");
  Buffer<Entry> table_ = plan_.input<Entry>("candidate_table");
  Buffer<Leg> legs_ = plan_.input<Leg>("first_legs");
  Buffer<Track> tracks_ = plan_.input<Track>("tracks");
  Buffer<u32> track_count_ = plan_.input<u32>("track_count");
  Buffer<Prediction> predictions_ = plan_.scratch<Prediction>("predictions", listed_clusters_);
  Buffer<Residual> residuals_ = plan_.output<Residual>("residuals", listed_clusters_);
  Buffer<Track> outer_ends_ = plan_.output<Track>("outer_ends", plan_.capacity("tracks"));
};

}  // namespace gpureco::tpc::detail
