#include "Kernels/Tpc/frames/stitching.hpp"

#include <algorithm>
#include <array>

namespace gpureco::tpc::detail {

Stitcher::Stitcher(std::span<const float> times) : times_(times), fates_(times.size()) {
  cluster_ids_.reserve(times.size());
}

Stitcher::Fate Stitcher::verdict_on(const TimeSlice& slice, std::span<const u32> ids) const {
  float begin = std::numeric_limits<float>::infinity();
  std::array<std::size_t, 3> counts{};
  for (const u32 id : ids) {
    begin = std::min(begin, times_[id]);
    ++counts[static_cast<u8>(fates_[id])];
  }
  const auto is_mostly = [&](Fate fate) { return 2 * counts[static_cast<u8>(fate)] > ids.size(); };
  if (is_mostly(Fate::kept)) return Fate::unused;
  // The slice before saw all of such a track, and knew better unless it left the track to this one.
  if (begin < slice.whole_from && !is_mostly(Fate::deferred)) return Fate::unused;
  return begin < slice.keeps_until ? Fate::kept : Fate::deferred;
}

void Stitcher::add(const TimeSlice& slice, const TrackColumns& found) {
  const std::vector<u32> in_frame = ids_of(slice);
  const std::size_t first_kept = cluster_ids_.size();
  std::vector<u32> ids;
  std::vector<u32> deferred;
  for (std::size_t i = 0; i < found.tracks.size(); ++i) {
    const Track& track = found.tracks[i];
    ids.resize(track.cluster_count);
    std::ranges::transform(found.cluster_ids.span().subspan(track.first_cluster, ids.size()),
                           ids.begin(), [&](u32 id) { return in_frame[id]; });
    const Fate fate = verdict_on(slice, ids);
    if (fate == Fate::deferred) deferred.insert(deferred.end(), ids.begin(), ids.end());
    if (fate != Fate::kept) continue;
    tracks_.emplace_back(track).first_cluster = static_cast<u32>(cluster_ids_.size());
    cluster_ids_.insert(cluster_ids_.end(), ids.begin(), ids.end());
    timings_.push_back(found.timings[i]);
    dedx_.push_back(found.dedx[i]);
  }
  // Only now, because tracks of one slice may share clusters.
  for (const u32 id : deferred) fates_[id] = std::max(fates_[id], Fate::deferred);
  for (const u32 id : std::span(cluster_ids_).subspan(first_kept)) fates_[id] = Fate::kept;
}

TrackColumns Stitcher::finish() {
  return {HostBuffer<const Track>(std::move(tracks_)),
          HostBuffer<const u32>(std::move(cluster_ids_)),
          HostBuffer<const Timing>(std::move(timings_)), HostBuffer<const float>(std::move(dedx_))};
}

}  // namespace gpureco::tpc::detail
