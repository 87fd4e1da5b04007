// Resolves shared clusters: cuts each candidate down to the piece that is its own.
#ifndef GPURECO_KERNELS_TPC_FIND_SELECTION_H
#define GPURECO_KERNELS_TPC_FIND_SELECTION_H

#include "Kernels/Tpc/find/candidates.h"

/// A piece ends on a cluster of its own that has another within so many rows: two, or more where
/// dead rows have thinned the candidate out.
GR_FN vint end_gaps_of(GR_GLOBAL const Entry* column, u32 rows) {
  vint first = splat_int(max_rows);
  vint last = splat_int(0);
  vint clusters = splat_int(0);
  for (u32 row = 0; row < rows; ++row) {
    const vmask found = clusters_on(column, row) != (int)none;
    first = (found & (clusters == 0)) ? splat_int((int)row) : first;
    last = found ? splat_int((int)row) : last;
    clusters += count_of(found);
  }
  const vfloat spacing = to_floats(last - first) / vmax(to_floats(clusters - 1), splat(1.0F));
  return vindex_of(spacing + 1.5F, max_rows / 2);
}

typedef struct Trimmed {
  vint first_row, last_row, clusters;
  vint owned;
  vint held;  ///< The owned ones, and the fused ones that a rival owns.
} Trimmed;

GR_FN Trimmed trim_candidates(GR_GLOBAL const Entry* column, u32 rows, vint candidates,
                              GR_GLOBAL const Claim* claims) {
  const vint zero = splat_int(0);
  const vint end_gap = end_gaps_of(column, rows);
  Trimmed pieces = {zero, zero, zero, zero, zero};
  vint last_held = splat_int(-max_rows);
  vint clusters = zero;  // All three since the row that is, or may become, the first.
  vint owned = zero;
  vint held = zero;
  for (u32 row = 0; row < rows; ++row) {
    const vint entries = entries_on(column, row);
    if (!any_lane(entries >= 0)) continue;
    const vmask owns = owners_of(claims, clusters_of(entries)) == candidates;
    const vmask holds = owns | are_fused(entries);
    const vmask solid = holds & ((int)row - last_held <= end_gap);
    const vmask restarts = holds & !solid & (pieces.clusters == 0);
    pieces.first_row = restarts ? splat_int((int)row) : pieces.first_row;
    clusters = (restarts ? zero : clusters) + count_of(entries >= 0);
    owned = (restarts ? zero : owned) + count_of(owns);
    held = (restarts ? zero : held) + count_of(holds);
    pieces.last_row = solid ? splat_int((int)row) : pieces.last_row;
    pieces.clusters = solid ? clusters : pieces.clusters;
    pieces.owned = solid ? owned : pieces.owned;
    pieces.held = solid ? held : pieces.held;
    last_held = holds ? splat_int((int)row) : last_held;
  }
  return pieces;
}

GR_FN void select_pieces(Work work, GR_GLOBAL const Geometry* geometry,
                         GR_GLOBAL const Entry* table, GR_GLOBAL const Candidate* candidates,
                         GR_GLOBAL const Claim* claims, GR_GLOBAL const Counters* counters,
                         GR_GLOBAL Piece* pieces) {
  GR_FOR_EACH_PACK (i, work, counters->candidates) {
    const Trimmed trimmed = trim_candidates(table + column_start(geometry->rows, i), geometry->rows,
                                            lane_indices(i), claims);
    const vmask kept =
        (trimmed.owned >= (int)min_piece_clusters) &
        (to_floats(trimmed.held) >= geometry->cuts.min_held_share * to_floats(trimmed.clusters));
    const vint clusters = kept ? trimmed.clusters : splat_int(0);
    GR_FOR_LANES (lane) {
      const Piece piece = {
          (u32)int_lane_of(trimmed.first_row, lane), (u32)int_lane_of(trimmed.last_row, lane),
          (u32)int_lane_of(clusters, lane),          (u32)int_lane_of(trimmed.owned, lane),
          candidates[i + lane].error_scale,          candidates[i + lane].event};
      pieces[i + lane] = piece;
    }
  }
}

#endif
