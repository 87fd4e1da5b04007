// The tracker on one slice of a time frame.
#pragma once

#include "Base/chain.hpp"
#include "Kernels/Tpc/detail/maps.hpp"
#include "Kernels/Tpc/frame.hpp"

namespace gpureco::tpc::detail {

class Tracker;

/// The grid's fixed point resolves a slice of up to so many drift times.
constexpr double longest_slice = 8;

/// The chain "tpc", with the steps of `Tracking`, "place" before the fit, and "time" and "dedx"
/// after it.
///
/// Its results are those that `Tracks` reads, and for each track "timings" (Timing) and "dedx"
/// (float, 0 if the step is off). Ids count from the slice's first cluster.
class SliceTracking : public ChainOf<NamedInputs> {
 public:
  SliceTracking(Reconstruction& rec, const Detector& detector);

  /// Both hold for the slices submitted from now on.
  void calibrate(const TrackerMaps& maps);
  void change(std::string_view key, std::string_view value);

  /// The clusters may come in any order, and their times lie between the two given. A sector, row,
  /// pad or time out of range fails the slice, with an error that names the cluster.
  Future<Results> submit(const FrameClusters& clusters, float first_time, float last_time,
                         const SubmitOptions& options = {});

 private:
  std::shared_ptr<const Tracker> tracker_;
};

}  // namespace gpureco::tpc::detail
