// Resolves shared clusters: cuts each candidate down to the piece that is its own.
#ifndef GPURECO_KERNELS_TPC_FIND_SELECTION_H
#define GPURECO_KERNELS_TPC_FIND_SELECTION_H

#include "Kernels/Tpc/find/candidates.h"

/// A piece ends on a cluster of its own that has another within this many rows.
enum { max_end_gap = 2 };

typedef struct Trimmed {
  vint first_row, last_row, clusters, owned;
} Trimmed;

GR_FN Trimmed trim_candidates(GR_GLOBAL const Entry* column, u32 rows, vint candidates,
                              GR_GLOBAL const Claim* claims) {
  Trimmed pieces = {splat_int(0), splat_int(0), splat_int(0), splat_int(0)};
  vint last_owned = splat_int(-max_rows);
  vint clusters = splat_int(0);  // Both since the row that is, or may become, the first.
  vint owned = splat_int(0);
  for (u32 row = 0; row < rows; ++row) {
    const vint index = clusters_on(column, row);
    const vmask found = index != (int)none;
    if (!any_lane(found)) continue;
    const vint claim = gather_ints((GR_GLOBAL const int*)claims, found ? index : splat_int(0));
    const vmask own = found & (claim != 0) & (claimants(claim) == candidates);
    const vmask solid = own & ((int)row - last_owned <= (int)max_end_gap);
    const vmask restarts = own & !solid & (pieces.clusters == 0);
    pieces.first_row = restarts ? splat_int((int)row) : pieces.first_row;
    clusters = restarts ? splat_int(1) : clusters + count_of(found);
    owned = restarts ? splat_int(1) : owned + count_of(own);
    pieces.last_row = solid ? splat_int((int)row) : pieces.last_row;
    pieces.clusters = solid ? clusters : pieces.clusters;
    pieces.owned = solid ? owned : pieces.owned;
    last_owned = own ? splat_int((int)row) : last_owned;
  }
  return pieces;
}

GR_FN void select_pieces(Work work, GR_GLOBAL const Geometry* geometry,
                         GR_GLOBAL const Entry* table, GR_GLOBAL const Claim* claims,
                         GR_GLOBAL const Counters* counters, GR_GLOBAL Piece* pieces) {
  GR_FOR_EACH_PACK (i, work, counters->candidates) {
    const Trimmed trimmed = trim_candidates(table + column_start(geometry->rows, i), geometry->rows,
                                            lane_indices(i), claims);
    const vmask kept =
        (trimmed.owned >= (int)min_piece_clusters) &
        (to_floats(trimmed.owned) >= geometry->cuts.min_owned_share * to_floats(trimmed.clusters));
    const vint clusters = kept ? trimmed.clusters : splat_int(0);
    GR_FOR_LANES (lane) {
      const Piece piece = {(u32)int_lane_of(trimmed.first_row, lane),
                           (u32)int_lane_of(trimmed.last_row, lane),
                           (u32)int_lane_of(clusters, lane), (u32)int_lane_of(trimmed.owned, lane)};
      pieces[i + lane] = piece;
    }
  }
}

#endif
