// What the tracking tests share: a tracker in one line, and ways to judge its tracks.
#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <map>
#include <vector>

#include "Base/reconstruction.hpp"
#include "Kernels/Tpc/tracking.hpp"
#include "Standalone/Tpc/simulation/simulation.hpp"

namespace gpureco::test {

using tpc::app::SimulatedEvent;
using tpc::app::SimulationOptions;
using Clusters = std::vector<tpc::Cluster>;

inline const tpc::Detector& run3() {
  static const tpc::Detector detector = tpc::detector("alice-run3");
  return detector;
}

inline Settings on_cpu(double bz = 0.5) {
  return Settings().set("backend", "cpu").set("log_level", "off").set("tpc.bz", std::to_string(bz));
}

struct Tracker {
  explicit Tracker(const Settings& settings = on_cpu(), const tpc::Detector& detector = run3())
      : rec(settings), chain(rec.add_chain<tpc::Tracking>(detector)) {}
  tpc::Tracks operator()(const Clusters& clusters) { return chain.submit(clusters).get(); }

  Reconstruction rec;
  tpc::Tracking& chain;
};

inline bool same_parameters(const tpc::Tracks& a, const tpc::Tracks& b) {
  return std::ranges::equal(std::as_bytes(std::span(a.begin(), a.end())),
                            std::as_bytes(std::span(b.begin(), b.end())));
}

inline bool same_bits(const tpc::Tracks& a, const tpc::Tracks& b) {
  return same_parameters(a, b) && std::ranges::equal(a.results().get<u32>("cluster_ids"),
                                                     b.results().get<u32>("cluster_ids"));
}

/// The event less the clusters for which `is_lost(cluster, label)` holds.
template <class Predicate>
SimulatedEvent without(const SimulatedEvent& event, const Predicate& is_lost) {
  SimulatedEvent rest;
  rest.truth.particles = event.truth.particles;
  for (std::size_t i = 0; i < event.clusters.size(); ++i) {
    const u32 label = event.truth.labels[i];
    if (!is_lost(event.clusters[i], label)) {
      rest.clusters.push_back(event.clusters[i]);
      rest.truth.labels.push_back(label);
    } else if (label != tpc::app::Truth::noise) {
      --rest.truth.particles[label - 1].clusters;
    }
  }
  return rest;
}

/// What holds for every track, whatever the input.
inline void expect_well_formed(const tpc::Tracks& tracks, std::size_t cluster_count) {
  for (const tpc::Track& track : tracks) {
    float sum = track.x + track.y + track.z + track.px + track.py + track.pz + track.chi2;
    for (const float element : track.covariance) sum += element;
    ASSERT_TRUE(std::isfinite(sum));
    ASSERT_EQ(std::abs(track.charge), 1);
    ASSERT_GT(track.sigma_q_over_pt, 0);
    std::vector ids(tracks.cluster_ids(track).begin(), tracks.cluster_ids(track).end());
    std::ranges::sort(ids);
    ASSERT_EQ(std::ranges::adjacent_find(ids), ids.end());
    ASSERT_LT(ids.back(), cluster_count);
  }
}

/// A particle that crosses much of the detector, with the tracks that are 90% its own.
struct Match {
  tpc::app::Particle particle;
  std::vector<tpc::Track> tracks;  ///< The longest first.
};

struct Matches {
  std::vector<Match> findable;
  std::size_t fakes = 0;

  template <class Predicate>
  [[nodiscard]] double share(const Predicate& predicate) const {
    return static_cast<double>(std::ranges::count_if(findable, predicate)) /
           static_cast<double>(findable.size());
  }
  /// Of the particles, those that are one track with nearly all their clusters.
  [[nodiscard]] double share_found_whole() const {
    return share([](const Match& match) {
      return match.tracks.size() == 1 &&
             match.tracks[0].cluster_count >= 0.9 * match.particle.clusters;
    });
  }
};

inline Matches match_truth(const tpc::Tracks& tracks, const tpc::app::Truth& truth,
                           u32 min_clusters = 70) {
  Matches matches;
  std::map<u32, std::vector<tpc::Track>> by_label;
  for (const tpc::Track& track : tracks) {
    std::map<u32, u32> votes;
    for (const u32 id : tracks.cluster_ids(track)) ++votes[truth.labels[id]];
    const auto [label, count] =
        *std::ranges::max_element(votes, {}, [](auto v) { return v.second; });
    if (label != tpc::app::Truth::noise && count >= 0.9 * track.cluster_count) {
      by_label[label].push_back(track);
    } else {
      ++matches.fakes;
    }
  }
  for (u32 i = 0; i < truth.particles.size(); ++i) {
    if (truth.particles[i].clusters < min_clusters) continue;
    std::ranges::sort(by_label[i + 1], std::greater(), &tpc::Track::cluster_count);
    matches.findable.push_back({truth.particles[i], by_label[i + 1]});
  }
  return matches;
}

inline double q_over_pt(const tpc::Track& track) {
  return track.charge / std::hypot(double{track.px}, double{track.py});
}

}  // namespace gpureco::test
