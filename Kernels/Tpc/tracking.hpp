// TPC tracking: clusters in, fitted tracks out. docs/tracking.md describes the method.
#pragma once

#include <span>

#include "Base/chain.hpp"
#include "Kernels/Tpc/calibration.hpp"
#include "Kernels/Tpc/detector.hpp"
#include "Kernels/Tpc/event.h"
#include "Kernels/Tpc/kernels/data.h"
#include "Kernels/Tpc/residual.h"

namespace gpureco::tpc {
namespace detail {
class Tracker;
}

/// A larger event fails with an error of the kind `input`.
constexpr std::size_t max_clusters_per_event = std::size_t{1} << 26;

/// How often a search had more candidates than it tried. All are 0 unless the input is extremely
/// dense or degenerate.
struct Caps {
  u32 links = 0;     ///< Clusters that looked for neighbours.
  u32 searches = 0;  ///< Steps of the Kalman filter that looked for a cluster.
  u32 matches = 0;   ///< Ends of track pieces that looked for a partner.
};

/// The tracks of one event. Copies share them, and may outlive the Reconstruction.
///
///     for (const Track& track : tracks) draw(track, tracks.cluster_ids(track));
class Tracks {
 public:
  explicit Tracks(Results results);

  [[nodiscard]] const Track* begin() const { return tracks_.data(); }
  [[nodiscard]] const Track* end() const { return begin() + size(); }
  [[nodiscard]] std::size_t size() const { return tracks_.size(); }
  [[nodiscard]] bool empty() const { return tracks_.empty(); }
  const Track& operator[](std::size_t index) const { return tracks_[index]; }

  /// In the order of flight.
  [[nodiscard]] std::span<const u32> cluster_ids(const Track& track) const {
    return cluster_ids_.subspan(track.first_cluster, track.cluster_count);
  }
  /// With the setting `tpc.refit`: each track at the outermost cluster of its first leg.
  [[nodiscard]] std::span<const Track> outer_ends() const;
  /// With the setting `tpc.refit`: one for each of the track's cluster ids.
  [[nodiscard]] std::span<const Residual> residuals(const Track& track) const;
  [[nodiscard]] Caps caps() const;
  /// With the buffers of any steps that were added to the chain.
  [[nodiscard]] const Results& results() const { return results_; }

 private:
  Results results_;
  std::span<const Track> tracks_;
  std::span<const u32> cluster_ids_;
};

/// The settings whose keys begin with "tpc.".
SettingsTable tracking_settings();

/// The chain of the steps "grid", "find", "select", "merge", "assemble" and "fit".
///
///     auto& tracking = rec.add_chain<tpc::Tracking>(tpc::detector("alice-run3"));
///     for (const tpc::Track& track : tracking.submit(clusters).get(500ms)) use(track);
///
/// A step added after these can read the buffers "clusters" (Cluster), "tracks" (Track),
/// "cluster_ids" (u32) and "track_count" (one u32) on the device.
class Tracking : public ChainOf<Cluster, Tracks> {
 public:
  Tracking(Reconstruction& rec, const Detector& detector);

  /// Changes the field or a cut for the events submitted from now on.
  ///
  ///     tracking.change("tpc.bz", "-0.2");
  void change(std::string_view key, std::string_view value);

  /// Gives the events submitted from now on a field map and a correction, or takes them away. A map
  /// sets `tpc.bz` to its field at the origin, and scales with a later change of that. Submit
  /// nothing during the call.
  void calibrate(const Calibration& calibration);

 private:
  std::shared_ptr<const detail::Tracker> tracker_;
};

}  // namespace gpureco::tpc
