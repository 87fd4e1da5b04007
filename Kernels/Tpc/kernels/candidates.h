// The table of candidates: for each, the cluster that it has on each row, or none.
//
// Sixteen candidates form a block that is stored row by row, so a pack of lanes, or a group of GPU
// threads, reads and writes neighbouring words.
#ifndef GPURECO_KERNELS_TPC_KERNELS_CANDIDATES_H
#define GPURECO_KERNELS_TPC_KERNELS_CANDIDATES_H

#include "Kernels/Tpc/kernels/grid.h"

GR_FN u32 table_index(u32 rows, u32 candidate, u32 row) {
  return (candidate / max_lanes * rows + row) * max_lanes + candidate % max_lanes;
}

// A cluster belongs to the candidate with the highest claim: the best score, then the lowest index.
// A free cluster has the claim 0.
enum { max_score = (1 << (32 - candidate_bits)) - 1 };

GR_FN u32 claim_of(u32 candidate, u32 score) {
  return score << candidate_bits | (max_candidates - 1 - candidate);
}
GR_FN u32 claimant(u32 claim) { return max_candidates - 1 - (claim & (max_candidates - 1)); }
GR_FN vint claimants(vint claims) { return ~claims & (int)(max_candidates - 1); }

/// A candidate with fewer clusters of its own is dropped.
enum { min_piece_clusters = 8 };

#endif
