// The tracker on a whole frame.
#pragma once

#include <mutex>

#include "Base/joined_results.hpp"
#include "Kernels/Tpc/detail/slice_tracking.hpp"
#include "Kernels/Tpc/frames/stitching.hpp"
#include "Kernels/Tpc/tracking.hpp"

namespace gpureco::tpc::detail {

/// What a frame was submitted with.
struct TrackingSetup {
  std::shared_ptr<const TrackerMaps> maps;      ///< None before the first calibration.
  std::map<std::string, std::string> values{};  ///< Of all the tracker's settings.
  double slice_length = 0;                      ///< In drift times.
  bool has_dedx = true;
};

struct FrameTracks {
  TrackColumns columns;
  Capped capped{};  ///< Summed over the slices.
  u32 slices = 0;
};

/// Several threads may call it. One frame's slices are submitted together.
class TrackingStage {
 public:
  TrackingStage(Reconstruction& rec, const Detector& detector);

  [[nodiscard]] SliceTracking& chain() const { return chain_; }
  /// Blocks until the frame is done, and notes each slice in `joined`.
  FrameTracks run(const FrameClusters& clusters, const TrackingSetup& setup, bool keep_steps,
                  JoinedResults& joined);

 private:
  void apply(const TrackingSetup& setup);
  [[nodiscard]] double drift_time(const Readout& readout) const;
  Future<Results> submit(const TimeSlice& slice, const FrameClusters& frame, bool keep_steps);
  [[nodiscard]] Results results_of(const Future<Results>& slice, const FrameClusters& frame) const;

  Reconstruction& rec_;
  const Detector detector_;
  SliceTracking& chain_;
  std::mutex mutex_;
  TrackingSetup applied_;
};

}  // namespace gpureco::tpc::detail
