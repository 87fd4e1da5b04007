#include "Standalone/Tpc/display/scene.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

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

}  // namespace gpureco::tpc::app
