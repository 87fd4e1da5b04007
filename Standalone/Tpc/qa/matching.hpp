// Compares one event's tracks with its truth. docs/reports.md gives the definitions.
#pragma once

#include <span>
#include <vector>

#include "Kernels/Tpc/event.h"
#include "Standalone/Tpc/qa/tally.hpp"
#include "Standalone/Tpc/simulation/simulation.hpp"

namespace gpureco::tpc::app {

constexpr double min_findable_pt = 0.15;  ///< GeV/c, at birth; a particle must be above it.
constexpr u32 min_purity_percent = 90;
constexpr double min_hard_pt = 1;  ///< GeV/c, at birth.

/// The tracks that match one particle.
struct Matches {
  u32 count = 0;
  u32 best_clusters = 0;
  const Track* best = nullptr;
};

/// How many clusters a particle needs to be findable, and a track to have found it.
struct Findable {
  u32 clusters = 70;
  u32 found_clusters = 20;

  [[nodiscard]] bool is_findable(const Particle& particle) const {
    return particle.whole && particle.birth.pt() > min_findable_pt && particle.clusters >= clusters;
  }
  [[nodiscard]] bool is_found(const Particle& particle, const Matches& matches) const {
    return is_findable(particle) && matches.best_clusters >= found_clusters;
  }
};

/// A detector with fewer rows than ALICE's needs fewer, in proportion.
Findable findable_in(const Detector& detector);

/// `cluster_ids` is the list that the tracks' ranges point into; its ids index the truth's labels.
Tally tally_event(std::span<const Track> tracks, std::span<const u32> cluster_ids,
                  const Truth& truth, Findable findable = {});

/// Its two steps. The first counts the tracks and the fakes, and gives the matches by particle.
std::vector<Matches> match_tracks(std::span<const Track> tracks, std::span<const u32> cluster_ids,
                                  const Truth& truth, Tally& tally);
void count_particles(std::span<const Matches> matches, const Truth& truth, Findable findable,
                     Tally& tally);

}  // namespace gpureco::tpc::app
