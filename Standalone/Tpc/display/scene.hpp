// An event or a time frame as the display holds it.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "Kernels/Tpc/calibration.hpp"
#include "Kernels/Tpc/tracking.hpp"
#include "Standalone/Tpc/qa/frame_view.hpp"

namespace gpureco::tpc::app {

/// What a frame has beside. Times are in bins from `origin`.
struct Timeline {
  std::int64_t origin = 0;
  double time_bin = 0;             ///< us
  double bin_length = 0;           ///< cm
  float last_time = 0;             ///< Of the whole frame, which may go on after the last point.
  std::size_t all_tracks = 0;      ///< Likewise.
  std::vector<float> times;        ///< By point.
  std::vector<std::int8_t> sides;  ///< By point: 1 at z > 0, else -1.
  std::vector<Timing> timings;     ///< By track.
  std::vector<float> dedx;         ///< By track.
};

struct Scene {
  std::string name;
  std::size_t clusters = 0;  ///< Before thinning.
  std::size_t thinning = 1;  ///< One cluster of so many is kept.
  float step = 0;            ///< cm
  /// x, y and z in steps: track after track, and then the unused clusters.
  std::vector<std::int16_t> points;
  std::vector<Track> tracks;
  std::vector<u32> track_ends;  ///< For each track, the count of points up to its last.
  std::optional<Timeline> timeline;

  [[nodiscard]] std::size_t size() const { return points.size() / 3; }
};

/// Thins the clusters evenly if there are more than `max_clusters`. Every track keeps its first.
Scene make_scene(std::string name, std::span<const Cluster> clusters, const Tracks& tracks,
                 std::size_t max_clusters);

/// Keeps the earliest `max_clusters` clusters, and their tracks. A track's clusters are corrected
/// for its time; the others lie on their pads, and have no z.
Scene make_scene(std::string name, const FrameView& frame, const Detector& detector,
                 const Correction& correction, std::size_t max_clusters);

}  // namespace gpureco::tpc::app
