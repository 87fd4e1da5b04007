// How a long frame is cut into overlapping slices of time. docs/frames.md gives the reasons.
#pragma once

#include <functional>
#include <vector>

#include "Kernels/Tpc/frame.hpp"

namespace gpureco::tpc::detail {

/// These are in drift times. A track's clusters span one, and a little for distortion and noise.
constexpr double longest_track = 1.04;
/// A slice keeps the tracks that begin up to so long after the next one starts.
constexpr double seam_width = 0.04;
constexpr double slice_overlap = longest_track + seam_width;

/// The clusters from `first` to before `end`.
struct IdRange {
  u32 first;
  u32 end;
};

/// Times are in bins, as the clusters have them.
struct TimeSlice {
  float first_time = 0;
  float last_time = 0;
  /// A track that begins before this may have lost clusters to the slice's start.
  float whole_from = 0;
  /// One that begins here or later is left to the next slice.
  float keeps_until = 0;
  std::vector<IdRange> ids;
  std::size_t size = 0;
};

/// The slices that have clusters, in the order of time. `drift_time` is in bins, and `length` in
/// drift times. Throws an error of the kind `input` for a time that is no number, or a frame that
/// is too long.
std::vector<TimeSlice> slices_of(std::span<const float> times, double drift_time, double length);

using Allocate = std::function<HostBuffer<std::byte>(std::size_t bytes)>;

/// A copy of the slice's clusters, in their order, with only the columns that the tracker reads.
FrameClusters clusters_of(const TimeSlice& slice, const FrameClusters& frame,
                          const Allocate& allocate);

/// For each of those, its id in the frame.
std::vector<u32> ids_of(const TimeSlice& slice);

/// Calls `use(name, member)` for each column of FrameClusters.
template <class Use>
void for_each_cluster_column(const Use& use) {
  use("sector", &FrameClusters::sector);
  use("row", &FrameClusters::row);
  use("pad", &FrameClusters::pad);
  use("time", &FrameClusters::time);
  use("sigma_pad", &FrameClusters::sigma_pad);
  use("sigma_time", &FrameClusters::sigma_time);
  use("q_max", &FrameClusters::q_max);
  use("q_total", &FrameClusters::q_total);
}

}  // namespace gpureco::tpc::detail
