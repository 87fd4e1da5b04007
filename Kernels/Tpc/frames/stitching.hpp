// One list of tracks from those of overlapping slices.
#pragma once

#include "Kernels/Tpc/event.h"
#include "Kernels/Tpc/frames/slicing.hpp"

namespace gpureco::tpc::detail {

/// A track's ids are `cluster_ids` from its `first_cluster` on.
struct TrackColumns {
  HostBuffer<const Track> tracks;
  HostBuffer<const u32> cluster_ids;
  HostBuffer<const Timing> timings;
  HostBuffer<const float> dedx;
};

/// A track belongs to the first slice that has all of it. The two slices at a seam may see it a
/// little differently, so the later one goes by what the earlier did with its clusters.
class Stitcher {
 public:
  /// `times` are those of the frame's clusters, and must outlive it.
  explicit Stitcher(std::span<const float> times);

  /// In the order of the slices. The ids count within the slice.
  void add(const TimeSlice& slice, const TrackColumns& found);
  /// By slice, and with the frame's ids.
  [[nodiscard]] TrackColumns finish();

 private:
  /// What the slices so far have done with a cluster.
  enum class Fate : u8 { unused, deferred, kept };

  [[nodiscard]] Fate verdict_on(const TimeSlice& slice, std::span<const u32> ids) const;

  std::span<const float> times_;
  std::vector<Fate> fates_;
  std::vector<Track> tracks_;
  std::vector<u32> cluster_ids_;
  std::vector<Timing> timings_;
  std::vector<float> dedx_;
};

}  // namespace gpureco::tpc::detail
