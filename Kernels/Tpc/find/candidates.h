// The table of candidates: for each, the cluster that it has on each row, or none.
//
// Sixteen candidates form a block that is stored row by row, so a pack of lanes, or a group of GPU
// threads, reads and writes neighbouring words.
#ifndef GPURECO_KERNELS_TPC_FIND_CANDIDATES_H
#define GPURECO_KERNELS_TPC_FIND_CANDIDATES_H

#include "Kernels/Tpc/grid/grid.h"

/// A candidate's entries are its column. This is where it starts in the table.
GR_FN u32 column_start(u32 rows, u32 candidate) {
  return candidate / max_lanes * rows * max_lanes + candidate % max_lanes;
}

// An entry is twice its cluster's index, and one more if that cluster is fused from two tracks'.
GR_FN Entry entry_of(int cluster, bool fused) {
  const Entry entry = {2 * cluster + (int)fused};
  return entry;
}
GR_FN vint clusters_of(vint entries) { return entries >> 1; }
GR_FN vmask are_fused(vint entries) { return (entries & 1) != 0; }

GR_FN u32 row_offset(u32 row) { return row * max_lanes; }
GR_FN int cluster_on(GR_GLOBAL const Entry* column, u32 row) {
  return column[row_offset(row)].bits >> 1;
}
GR_FN vint entries_on(GR_GLOBAL const Entry* column, u32 row) {
  return load_ints(&column[row_offset(row)].bits);
}
GR_FN vint clusters_on(GR_GLOBAL const Entry* column, u32 row) {
  return clusters_of(entries_on(column, row));
}
GR_FN void set_clusters_on(GR_GLOBAL Entry* column, u32 row, vint clusters) {
  store_ints(&column[row_offset(row)].bits, 2 * clusters);
}

// A cluster belongs to the candidate with the highest claim: the best score, then the lowest index.
// A free cluster has the claim 0. Two more points are left for rivals that outbid each other.
enum { max_score = (1 << (32 - candidate_bits)) - 3 };

GR_FN u32 claim_of(u32 candidate, u32 score) {
  return score << candidate_bits | (max_candidates - 1 - candidate);
}
GR_FN u32 claimant(u32 claim) { return max_candidates - 1 - (claim & (max_candidates - 1)); }
GR_FN u32 score_of(Claim claim) { return claim.bits >> candidate_bits; }

/// The candidates that these clusters belong to; none for a free cluster, or for none.
GR_FN vint owners_of(GR_GLOBAL const Claim* claims, vint clusters) {
  const vmask found = clusters != (int)none;
  if (!GR_WIDE_GROUPS && !any_lane(found)) return clusters;
  const vint bits = gather_ints((GR_GLOBAL const int*)claims, found ? clusters : splat_int(0));
  return (found & (bits != 0)) ? ~bits & (int)(max_candidates - 1) : splat_int(none);
}

/// A row past the detector's last has no cluster.
GR_FN vint entries_or_none(GR_GLOBAL const Entry* column, u32 row, u32 rows) {
  const vint entries = entries_on(column, min_u(row, rows - 1));
  return row < rows ? entries : splat_int(entry_of(none, false).bits);
}

/// Some rows of a pack of candidates.
typedef struct Rows {
  vint entries[rows_at_once];
  vint owners[rows_at_once];
} Rows;

GR_FN Rows rows_from(GR_GLOBAL const Entry* column, u32 first, u32 rows,
                     GR_GLOBAL const Claim* claims) {
  Rows some;
  GR_UNROLL for (u32 k = 0; k < rows_at_once; ++k) {
    some.entries[k] = entries_or_none(column, first + k, rows);
    some.owners[k] = owners_of(claims, clusters_of(some.entries[k]));
  }
  return some;
}

/// The cap that bounds the time of a search on one row, in dense or degenerate events.
enum { max_search_scan = 96 };

/// A candidate with fewer clusters of its own is dropped.
enum { min_piece_clusters = 8 };

/// The candidates, each with the piece that is left of it, and the clusters that they refer to.
typedef struct Pieces {
  Grid grid;
  GR_GLOBAL const Entry* table;
  GR_GLOBAL const Piece* at;
} Pieces;

GR_FN Pieces pieces_of(Work work, Grid grid, GR_GLOBAL const Entry* table,
                       GR_GLOBAL const Piece* at) {
  const Pieces pieces = {grid, table, at};
  return (void)work, pieces;
}
GR_FN GR_GLOBAL const Entry* column_of(Pieces pieces, u32 piece) {
  return pieces.table + column_start(pieces.grid.geometry->rows, piece);
}

#endif
