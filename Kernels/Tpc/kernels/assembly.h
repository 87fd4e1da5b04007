// Turns joined pieces into tracks, and lists their clusters in the order of
// flight. A track is kept under the index of its first piece.
#ifndef GPURECO_KERNELS_TPC_KERNELS_ASSEMBLY_H
#define GPURECO_KERNELS_TPC_KERNELS_ASSEMBLY_H

#include "Kernels/Tpc/kernels/routes.h"

/// The number of clusters of the track that starts at this end; 0 if none does.
GR_FN u32 size_of_track(Grid grid, GR_GLOBAL const int* table, GR_GLOBAL const Piece* pieces,
                        GR_GLOBAL const int* joins, int start) {
  if (joins[start] != none) return 0;
  const Route route = walk_route(pieces, joins, start);
  if (route.turns ? log_odds_of_route(grid, table, pieces, route) < 0.0F : is_outer(start))
    return 0;
  // Pieces of one track could share a cluster, so each brings only those that it owns.
  return route.exit == (start ^ 1) ? pieces[start / 2].clusters : route.owned;
}

/// Flags the pieces that start a track, and gives that track's size and first end.
GR_FN void plan_tracks(Work work, GR_GLOBAL const Geometry* geometry,
                       GR_CONSTANT const Parameters* parameters, GR_GLOBAL const u32* points,
                       GR_GLOBAL const u32* places, GR_GLOBAL const int* table,
                       GR_GLOBAL const Piece* pieces, GR_GLOBAL const int* joins,
                       GR_GLOBAL const u32* candidate_count, GR_GLOBAL u32* flags,
                       GR_GLOBAL u32* sizes, GR_GLOBAL int* starts) {
  const Grid grid = grid_without_cells(geometry, points, places);
  GR_FOR_EACH (i, work, work.items) {
    u32 size = 0;
    int start = none;
    const bool is_piece = i < *candidate_count && pieces[i].clusters != 0;
    for (int side = 0; is_piece && side < 2 && size == 0; ++side) {
      start = 2 * (int)i + side;
      size = size_of_track(grid, table, pieces, joins, start);
    }
    flags[i] = (u32)(size >= parameters->min_clusters);
    sizes[i] = size >= parameters->min_clusters ? size : 0;
    starts[i] = start;
  }
}

/// Writes the ids of a piece's clusters from its end `entry` on, and returns the place after them.
GR_FN GR_GLOBAL u32* list_piece(GR_GLOBAL const int* column, Piece piece, int entry,
                                bool only_owned, GR_GLOBAL const u32* claims,
                                GR_GLOBAL const u32* ids, GR_GLOBAL u32* list) {
  for (u32 done = 0; done <= piece.last_row - piece.first_row; ++done) {
    const u32 row = is_outer(entry) ? piece.last_row - done : piece.first_row + done;
    const int index = column[row * max_lanes];
    if (index == none || (only_owned && claimant(claims[index]) != (u32)entry / 2)) continue;
    *list++ = ids[index];
  }
  return list;
}

/// Extends `leg`, whose clusters are in the column `to`, by the rows of a piece that lie beyond it.
GR_FN Piece extend_leg(Piece leg, GR_GLOBAL int* to, Piece piece, GR_GLOBAL const int* from) {
  const Piece whole = {min_u(leg.first_row, piece.first_row), max_u(leg.last_row, piece.last_row),
                       0, 0};
  for (u32 row = whole.first_row; row <= whole.last_row; ++row) {
    if (row >= leg.first_row && row <= leg.last_row) continue;
    const bool in_piece = row >= piece.first_row && row <= piece.last_row;
    to[row * max_lanes] = in_piece ? from[row * max_lanes] : none;
  }
  return whole;
}

/// Lists each track's clusters, and gathers its first leg in the column of its first piece.
GR_FN void collect_tracks(Work work, GR_GLOBAL const Geometry* geometry, GR_GLOBAL const u32* ids,
                          GR_GLOBAL const u32* claims, GR_GLOBAL const Piece* pieces,
                          GR_GLOBAL const int* joins, GR_GLOBAL const int* starts,
                          GR_GLOBAL const u32* first_pieces, GR_GLOBAL const u32* offsets,
                          GR_GLOBAL const u32* track_count, Capacity capacity, GR_GLOBAL int* table,
                          GR_GLOBAL Piece* legs, GR_GLOBAL u32* cluster_ids,
                          GR_GLOBAL u32* counters) {
  const u32 listed = offsets[counters[candidate_total]];
  if (!fits(work, capacity, listed)) return;
  if (is_first_thread(work)) counters[cluster_id_count] = listed;
  GR_FOR_EACH (track, work, *track_count) {
    const u32 first = first_pieces[track];
    const int start = starts[first];
    const bool joined = joins[start ^ 1] != none;
    GR_GLOBAL int* first_column = table + table_index(geometry->rows, first, 0);
    GR_GLOBAL u32* list = cluster_ids + offsets[first];
    Piece leg = pieces[first];
    bool on_first_leg = true;
    for (int entry = start; entry != none; entry = joins[entry ^ 1]) {
      GR_GLOBAL const int* column = table + table_index(geometry->rows, (u32)entry / 2, 0);
      list = list_piece(column, pieces[entry / 2], entry, joined, claims, ids, list);
      on_first_leg = on_first_leg && is_outer(entry) == is_outer(start);
      if (on_first_leg && entry != start)
        leg = extend_leg(leg, first_column, pieces[entry / 2], column);
    }
    legs[track] = leg;
  }
}

#endif
