#pragma once

#include "Base/error.hpp"
#include "Kernels/Tpc/detail/step.hpp"
#include "Kernels/Tpc/tracking.hpp"

namespace gpureco::tpc::detail {

/// Sorts the clusters into the search grid.
class GridStep : public TrackingStep {
 public:
  using TrackingStep::TrackingStep;

  void enqueue(Step& step) const override {
    const std::size_t clusters = step.input_size();
    step.launch<kernels::locate_clusters>(clusters, geometry_, bins_for(clusters, layers_),
                                          clusters_, cells_, points_by_id_, places_by_id_, ties_);
    sort_.enqueue(step, {.buckets = words(cells_),
                         .keys = words(points_by_id_),
                         .ties = words(ties_),
                         .starts = words(cell_starts_),
                         .sorted_keys = words(points_),
                         .order = words(ids_)});
    step.launch<kernels::arrange_places>(clusters, ids_, places_by_id_, places_);
  }

 private:
  static Count cell_start_count(u32 layers) {
    return [=](const Sizes& sizes) {
      return std::size_t{bins_for(sizes.input(), layers)} * layers + 1;
    };
  }

  /// Before any memory is set aside for it, this refuses an event whose indices would overflow.
  static std::size_t checked_cluster_count(const Sizes& sizes) {
    if (sizes.input() <= max_clusters_per_event) return sizes.input();
    throw Error(ErrorKind::input, "the event has " + std::to_string(sizes.input()) +
                                      " clusters, and the limit is " +
                                      std::to_string(max_clusters_per_event) + "; split it");
  }

  Buffer<Cluster> clusters_ = plan_.input<Cluster>("clusters");
  Buffer<Bucket> cells_ = plan_.scratch<Bucket>("cells", checked_cluster_count);
  Buffer<Point> points_by_id_ = plan_.scratch<Point>("points_by_id", Count::per_input());
  Buffer<PlaceById> places_by_id_ = plan_.scratch<PlaceById>("places_by_id", Count::per_input());
  Buffer<Fingerprint> ties_ = plan_.scratch<Fingerprint>("ties", Count::per_input());
  Buffer<CellStart> cell_starts_ =
      plan_.output<CellStart>("cell_starts", cell_start_count(layers_));
  Buffer<Point> points_ = plan_.output<Point>("points", Count::per_input());
  Buffer<Place> places_ = plan_.output<Place>("places", Count::per_input());
  Buffer<ClusterId> ids_ = plan_.output<ClusterId>("ids", Count::per_input());
  common::BucketSort sort_{plan_, "grid", Count::per_input(), cell_start_count(layers_)};
};

}  // namespace gpureco::tpc::detail
