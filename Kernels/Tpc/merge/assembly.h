// Turns joined pieces into tracks, and lists their clusters in the order of
// flight. A track is kept under the index of its first piece.
#ifndef GPURECO_KERNELS_TPC_MERGE_ASSEMBLY_H
#define GPURECO_KERNELS_TPC_MERGE_ASSEMBLY_H

#include "Kernels/Tpc/merge/routes.h"

/// The number of clusters of the track that starts at this end; 0 if none does.
GR_FN u32 size_of_track(Pieces pieces, GR_GLOBAL const Join* joins, int start) {
  if (joins[start].end != none) return 0;
  const Route route = walk_route(pieces, &joins->end, start);
  if (route.turns ? log_odds_of_route(pieces, route) < 0.0F : is_outer(start)) return 0;
  // Pieces of one track could share a cluster, so each brings only those that it owns.
  return route.exit == other_end(start) ? pieces.at[piece_of(start)].clusters : route.owned;
}

/// Flags the pieces that start a track, and gives that track's size and first end.
GR_FN void plan_tracks(Work work, Pieces pieces, GR_CONSTANT const Parameters* parameters,
                       GR_GLOBAL const Join* joins, GR_GLOBAL const Counters* counters,
                       GR_GLOBAL Flag* flags, GR_GLOBAL Offset* sizes,
                       GR_GLOBAL TrackStart* starts) {
  GR_FOR_EACH (i, work, work.items) {
    u32 size = 0;
    int start = none;
    const bool is_piece = i < counters->candidates && pieces.at[i].clusters != 0;
    for (int side = 0; is_piece && side < 2 && size == 0; ++side) {
      start = inner_end_of(i) + side;
      size = size_of_track(pieces, joins, start);
    }
    flags[i].is_set = (u32)(size >= parameters->min_clusters);
    sizes[i].first = size >= parameters->min_clusters ? size : 0;
    starts[i].end = start;
  }
}

/// Writes the ids of a piece's clusters from its end `entry` on, and returns the place after them.
GR_FN GR_GLOBAL u32* list_piece(GR_GLOBAL const Entry* column, Piece piece, int entry,
                                bool only_owned, GR_GLOBAL const Claim* claims,
                                GR_GLOBAL const ClusterId* ids, GR_GLOBAL u32* list) {
  for (u32 done = 0; done <= piece.last_row - piece.first_row; ++done) {
    const u32 row = is_outer(entry) ? piece.last_row - done : piece.first_row + done;
    const int index = cluster_on(column, row);
    if (index == none || (only_owned && claimant(claims[index].bits) != piece_of(entry))) continue;
    *list++ = ids[index].id;
  }
  return list;
}

/// Extends `leg`, whose clusters are in the column `to`, by the rows of a piece that lie beyond it.
GR_FN Leg extend_leg(Leg leg, GR_GLOBAL Entry* to, Piece piece, GR_GLOBAL const Entry* from) {
  const Leg whole = {min_u(leg.first_row, piece.first_row), max_u(leg.last_row, piece.last_row),
                     max_f(leg.error_scale, piece.error_scale)};
  for (u32 row = whole.first_row; row <= whole.last_row; ++row) {
    if (row >= leg.first_row && row <= leg.last_row) continue;
    const bool in_piece = row >= piece.first_row && row <= piece.last_row;
    to[row_offset(row)] = in_piece ? from[row_offset(row)] : entry_of(none, false);
  }
  return whole;
}

/// Lists each track's clusters, and gathers its first leg in the column of its first piece.
GR_FN void collect_tracks(Work work, GR_GLOBAL const Geometry* geometry,
                          GR_GLOBAL const ClusterId* ids, GR_GLOBAL const Claim* claims,
                          GR_GLOBAL const Piece* pieces, GR_GLOBAL const Join* joins,
                          GR_GLOBAL const TrackStart* starts,
                          GR_GLOBAL const FirstPiece* first_pieces, GR_GLOBAL const Offset* offsets,
                          Capacity capacity, GR_GLOBAL Entry* table, GR_GLOBAL Leg* legs,
                          GR_GLOBAL u32* cluster_ids, GR_GLOBAL Counters* counters) {
  const u32 listed = offsets[counters->candidates].first;
  if (!fits(work, capacity, listed)) return;
  if (is_first_thread(work)) counters->cluster_ids = listed;
  GR_FOR_EACH (track, work, counters->tracks) {
    const u32 first = first_pieces[track].index;
    const int start = starts[first].end;
    const bool joined = joins[other_end(start)].end != none;
    GR_GLOBAL Entry* first_column = table + column_start(geometry->rows, first);
    GR_GLOBAL u32* list = cluster_ids + offsets[first].first;
    Leg leg = {pieces[first].first_row, pieces[first].last_row, pieces[first].error_scale};
    bool on_first_leg = true;
    for (int entry = start; entry != none; entry = joins[other_end(entry)].end) {
      GR_GLOBAL const Entry* column = table + column_start(geometry->rows, piece_of(entry));
      list = list_piece(column, pieces[piece_of(entry)], entry, joined, claims, ids, list);
      on_first_leg = on_first_leg && is_outer(entry) == is_outer(start);
      if (on_first_leg && entry != start)
        leg = extend_leg(leg, first_column, pieces[piece_of(entry)], column);
    }
    legs[track] = leg;
  }
}

#endif
