#include "Standalone/Tpc/display/scene.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "Standalone/Tpc/simulation/transport.hpp"

namespace gpureco::tpc::app {
namespace {

float step_for(std::span<const Cluster> clusters) {
  float reach = 1;
  for (const Cluster& c : clusters) {
    reach = std::max({reach, std::abs(c.x), std::abs(c.y), std::abs(c.z)});
  }
  return reach / std::numeric_limits<std::int16_t>::max();
}

void add_point(Scene& scene, const Cluster& cluster) {
  for (const float coordinate : {cluster.x, cluster.y, cluster.z}) {
    scene.points.push_back(static_cast<std::int16_t>(std::lround(coordinate / scene.step)));
  }
}

/// The time from which clusters are left out.
float cut_for(const FrameClusters& clusters, std::size_t max_clusters) {
  if (clusters.size() <= max_clusters) return HUGE_VALF;
  std::vector<float> times(clusters.time.begin(), clusters.time.end());
  std::ranges::nth_element(times, times.begin() + static_cast<std::ptrdiff_t>(max_clusters));
  return times[max_clusters];
}

class FrameScene {
 public:
  FrameScene(const FrameClusters& clusters, const Detector& detector, const Correction& correction,
             std::size_t max_clusters)
      : clusters_(clusters),
        corrected_(detector, correction),
        on_pads_(detector, none_),
        cut_(cut_for(clusters, max_clusters)),
        reach_(margin * std::max<double>(outer_radius(detector), detector.drift_length)),
        is_used_(clusters.size()) {
    scene_.clusters = clusters.size();
    scene_.step = static_cast<float>(reach_ / std::numeric_limits<std::int16_t>::max());
  }

  void add_track(const Track& track, std::span<const u32> ids, const Timing& timing, float dedx) {
    const std::size_t before = scene_.size();
    for (const u32 id : ids) {
      is_used_[id] = true;
      add(id, corrected_, (clusters_.time[id] - timing.time) * clusters_.readout.bin_length());
    }
    ++timeline_.all_tracks;
    if (scene_.size() == before) return;
    scene_.tracks.push_back(track);
    scene_.track_ends.push_back(static_cast<u32>(scene_.size()));
    timeline_.timings.push_back(timing);
    timeline_.dedx.push_back(dedx);
  }

  Scene finish(std::string name) {
    for (u32 id = 0; id < clusters_.size(); ++id) {
      if (!is_used_[id]) add(id, on_pads_, 0);
    }
    if (clusters_.size() > 0) timeline_.last_time = std::ranges::max(clusters_.time);
    timeline_.origin = clusters_.time_origin;
    timeline_.time_bin = clusters_.readout.time_bin;
    timeline_.bin_length = clusters_.readout.bin_length();
    scene_.name = std::move(name);
    scene_.timeline = std::move(timeline_);
    return std::move(scene_);
  }

 private:
  static constexpr double margin = 1.25;

  void add(u32 id, const DriftVolume& volume, double drift) {
    const float time = clusters_.time[id];
    if (time >= cut_) return;
    const u8 sector = clusters_.sector[id];
    const Point at = volume.origin(sector, clusters_.row[id], clusters_.pad[id], drift);
    const auto within = [&](double x) {
      return static_cast<float>(std::clamp(x, -reach_, reach_));
    };
    add_point(scene_, {within(at.xy.real()), within(at.xy.imag()), within(at.z), 0, 0});
    timeline_.times.push_back(time);
    timeline_.sides.push_back(static_cast<std::int8_t>(volume.side(sector)));
  }

  const FrameClusters& clusters_;
  const Correction none_;
  DriftVolume corrected_, on_pads_;
  float cut_;
  double reach_;  // cm
  std::vector<bool> is_used_;
  Scene scene_;
  Timeline timeline_;
};

}  // namespace

Scene make_scene(std::string name, std::span<const Cluster> clusters, const Tracks& tracks,
                 std::size_t max_clusters) {
  Scene scene;
  scene.name = std::move(name);
  scene.clusters = clusters.size();
  scene.thinning = std::max<std::size_t>((clusters.size() + max_clusters - 1) / max_clusters, 1);
  scene.step = step_for(clusters);
  scene.tracks.assign(tracks.begin(), tracks.end());
  scene.points.reserve(3 * (clusters.size() / scene.thinning + tracks.size()));
  std::vector<bool> is_used(clusters.size());
  for (const Track& track : tracks) {
    std::size_t seen = 0;
    for (const u32 index : tracks.cluster_ids(track)) {
      is_used[index] = true;
      if (seen++ % scene.thinning == 0) add_point(scene, clusters[index]);
    }
    scene.track_ends.push_back(static_cast<u32>(scene.size()));
  }
  std::size_t unused = 0;
  for (std::size_t index = 0; index < clusters.size(); ++index) {
    if (!is_used[index] && unused++ % scene.thinning == 0) add_point(scene, clusters[index]);
  }
  return scene;
}

Scene make_scene(std::string name, const FrameView& frame, const Detector& detector,
                 const Correction& correction, std::size_t max_clusters) {
  FrameScene scene(frame.clusters, detector, correction, max_clusters);
  for (std::size_t i = 0; i < frame.tracks.size(); ++i) {
    scene.add_track(frame.tracks[i], frame.ids_of(frame.tracks[i]), frame.timings[i],
                    frame.dedx.empty() ? 0 : frame.dedx[i]);
  }
  return scene.finish(std::move(name));
}

}  // namespace gpureco::tpc::app
