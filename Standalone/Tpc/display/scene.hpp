// An event as the display holds it.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "Kernels/Tpc/tracking.hpp"

namespace gpureco::tpc::app {

struct Scene {
  std::string name;
  std::size_t clusters = 0;  ///< Before thinning.
  std::size_t thinning = 1;  ///< One cluster of so many is kept.
  float step = 0;            ///< cm
  /// x, y and z in steps: track after track, and then the unused clusters.
  std::vector<std::int16_t> points;
  std::vector<Track> tracks;
  std::vector<u32> track_ends;  ///< For each track, the count of points up to its last.

  [[nodiscard]] std::size_t size() const { return points.size() / 3; }
};

/// Thins the clusters evenly if there are more than `max_clusters`. Every track keeps its first.
Scene make_scene(std::string name, std::span<const Cluster> clusters, const Tracks& tracks,
                 std::size_t max_clusters);

}  // namespace gpureco::tpc::app
