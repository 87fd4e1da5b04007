#pragma once

#include "Base/base_settings.hpp"
#include "Base/error.hpp"
#include "Kernels/Tpc/detail/step.hpp"
#include "Kernels/Tpc/tracking.hpp"

namespace gpureco::tpc::detail {

/// Sorts the clusters into the search grid.
class GridStep : public TrackingStep {
 public:
  using TrackingStep::TrackingStep;

  void enqueue(Step& step) const override {
    locate(step, {layout_, cells_, points_by_id_, places_by_id_, ties_, cell_starts_});
    sort_.enqueue(step, {.buckets = words(cells_),
                         .keys = words(points_by_id_),
                         .ties = words(ties_),
                         .starts = words(cell_starts_),
                         .sorted_keys = words(points_),
                         .order = words(ids_),
                         .values = words(places_by_id_),
                         .sorted_values = words(places_),
                         .starts_are_zero = true});
  }

 protected:
  /// TPC_LOCATIONS in the table of kernels.
  using Locations = std::tuple<Buffer<Layout>, Buffer<Bucket>, Buffer<Point>, Buffer<PlaceById>,
                               Buffer<Fingerprint>, Buffer<CellStart>>;
  virtual void locate(Step& step, const Locations& locations) const = 0;

 private:
  /// As `cells_before` in the kernels counts them.
  static Count cell_start_count(std::size_t layers) {
    return [=](const Sizes& sizes) {
      return (sizes.input() / layers + 2 * sizes.events()) * layers + 1;
    };
  }

  /// Before any memory is set aside for it, this refuses an event whose indices would overflow.
  static std::size_t checked_cluster_count(const Sizes& sizes) {
    if (sizes.input() <= max_clusters_per_event) return sizes.input();
    throw Error(ErrorKind::input, "the event has " + std::to_string(sizes.input()) +
                                      " clusters, and the limit is " +
                                      std::to_string(max_clusters_per_event) + "; split it");
  }

  static_assert(max_events >= static_cast<int>(setting::batch.high));

  Buffer<Layout> layout_ = plan_.scratch<Layout>("layout", std::size_t{1});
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

class EventGridStep : public GridStep {
 public:
  using GridStep::GridStep;

 private:
  void locate(Step& step, const Locations& locations) const override {
    launch<kernels::locate_clusters>(step, step.input_size(), locations, geometry_, parameters_,
                                     step.events(), event_starts_, clusters_);
  }

  Buffer<Cluster> clusters_ = plan_.input<Cluster>("clusters");
  Buffer<u32> event_starts_ = plan_.event_starts();
};

class FrameGridStep : public GridStep {
 public:
  using GridStep::GridStep;

 private:
  void locate(Step& step, const Locations& locations) const override {
    launch<kernels::locate_frame_clusters>(step, step.input_size(), locations, geometry_, slice_,
                                           sectors_, rows_of_clusters_, pads_, times_, sigma_pads_,
                                           sigma_times_, charges_);
  }

  Buffer<Slice> slice_ = plan_.input<Slice>("slice");
  Buffer<u8> sectors_ = plan_.input<u8>("sector");
  Buffer<u8> rows_of_clusters_ = plan_.input<u8>("row");
  Buffer<float> pads_ = plan_.input<float>("pad");
  Buffer<float> times_ = plan_.input<float>("time");
  Buffer<float> sigma_pads_ = plan_.input<float>("sigma_pad");
  Buffer<float> sigma_times_ = plan_.input<float>("sigma_time");
  Buffer<u16> charges_ = plan_.input<u16>("q_total");
};

}  // namespace gpureco::tpc::detail
