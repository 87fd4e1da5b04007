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
  for (u32 done = 0; done < rows; done += rows_at_once) {
    GR_UNROLL for (u32 k = 0; k < rows_at_once; ++k) {
      const vmask found = clusters_of(entries_or_none(column, done + k, rows)) != (int)none;
      first = (found & (clusters == 0)) ? splat_int((int)(done + k)) : first;
      last = found ? splat_int((int)(done + k)) : last;
      clusters += count_of(found);
    }
  }
  const vfloat spacing = to_floats(last - first) / vmax(to_floats(clusters - 1), splat(1.0F));
  return vindex_of(spacing + 1.5F, max_rows / 2);
}

typedef struct Counts {
  vint clusters, owned;
  vint held;  ///< The owned ones, and the fused ones that a rival owns.
} Counts;

/// The pieces, as far as the rows that have been seen tell.
typedef struct Trimmed {
  vint first_row, last_row;
  Counts counts;
  Counts running;  ///< Since the row that is, or may become, the first.
  vint last_held;
} Trimmed;

GR_FN void trim_row(Trimmed* pieces, int row, vint entries, vmask owns, vint end_gap) {
  const vint zero = splat_int(0);
  Counts* running = &pieces->running;
  const vmask holds = owns | are_fused(entries);
  const vmask solid = holds & (row - pieces->last_held <= end_gap);
  const vmask restarts = holds & !solid & (pieces->counts.clusters == 0);
  pieces->first_row = restarts ? splat_int(row) : pieces->first_row;
  running->clusters = (restarts ? zero : running->clusters) + count_of(entries >= 0);
  running->owned = (restarts ? zero : running->owned) + count_of(owns);
  running->held = (restarts ? zero : running->held) + count_of(holds);
  pieces->last_row = solid ? splat_int(row) : pieces->last_row;
  pieces->counts.clusters = solid ? running->clusters : pieces->counts.clusters;
  pieces->counts.owned = solid ? running->owned : pieces->counts.owned;
  pieces->counts.held = solid ? running->held : pieces->counts.held;
  pieces->last_held = holds ? splat_int(row) : pieces->last_held;
}

GR_FN Trimmed trim_candidates(GR_GLOBAL const Entry* column, u32 rows, vint candidates,
                              GR_GLOBAL const Claim* claims) {
  const vint zero = splat_int(0);
  const vint end_gap = end_gaps_of(column, rows);
  Trimmed pieces = {zero, zero, {zero, zero, zero}, {zero, zero, zero}, splat_int(-max_rows)};
  for (u32 first = 0; first < rows; first += rows_at_once) {
    if (rows_at_once == 1 && !any_lane(entries_on(column, first) >= 0)) continue;
    const Rows some = rows_from(column, first, rows, claims);
    GR_UNROLL for (u32 k = 0; k < rows_at_once; ++k) {
      trim_row(&pieces, (int)(first + k), some.entries[k], some.owners[k] == candidates, end_gap);
    }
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
    const Counts counts = trimmed.counts;
    const vmask kept =
        (counts.owned >= (int)min_piece_clusters) &
        (to_floats(counts.held) >= geometry->cuts.min_held_share * to_floats(counts.clusters));
    const vint clusters = kept ? counts.clusters : splat_int(0);
    GR_FOR_LANES (lane) {
      const Piece piece = {
          (u32)int_lane_of(trimmed.first_row, lane), (u32)int_lane_of(trimmed.last_row, lane),
          (u32)int_lane_of(clusters, lane),          (u32)int_lane_of(counts.owned, lane),
          candidates[i + lane].error_scale,          candidates[i + lane].event};
      pieces[i + lane] = piece;
    }
  }
}

#endif
