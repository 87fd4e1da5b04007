// Holds one event's tracks against its truth. docs/reports.md gives the definitions.
#pragma once

#include <span>
#include <vector>

#include "Kernels/Tpc/event.h"
#include "Standalone/qa/tally.hpp"
#include "Standalone/simulation/simulation.hpp"

namespace gpureco::standalone::qa {

constexpr double min_findable_pt = 0.15;  ///< GeV/c, at birth; a particle must be above it.
constexpr u32 min_findable_clusters = 70;
constexpr u32 min_purity_percent = 90;
constexpr u32 min_found_clusters = 20;
constexpr double min_hard_pt = 1;  ///< GeV/c, at birth.

/// `cluster_ids` is the list that the tracks' ranges point into; its ids index the truth's labels.
Tally tally_event(std::span<const tpc::Track> tracks, std::span<const u32> cluster_ids,
                  const Truth& truth);

}  // namespace gpureco::standalone::qa
