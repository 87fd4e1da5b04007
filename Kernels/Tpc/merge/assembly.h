// Turns joined pieces into tracks, and lists their clusters in the order of
// flight.
#ifndef GPURECO_KERNELS_TPC_MERGE_ASSEMBLY_H
#define GPURECO_KERNELS_TPC_MERGE_ASSEMBLY_H

#include "Base/kernel/group.h"
#include "Kernels/Tpc/merge/routes.h"

/// The number of clusters of the track that starts at this end; 0 if none does.
GR_FN u32 size_of_track(Pieces pieces, GR_CONSTANT const Parameters* parameters,
                        GR_GLOBAL const Join* joins, int start) {
  if (joins[start].end != none) return 0;
  const Route route = walk_route(pieces, &joins->end, start);
  if (!is_flown_forward(pieces, parameters, route)) return 0;
  // Pieces of one track could share a cluster, so each brings only those that it owns.
  return route.exit == other_end(start) ? pieces.at[piece_of(start)].clusters : route.owned;
}

/// Gives each piece the track that it starts.
GR_FN void plan_tracks(Work work, Pieces pieces, GR_CONSTANT const Parameters* parameters,
                       GR_GLOBAL const Join* joins, GR_GLOBAL const Counters* counters,
                       GR_GLOBAL TrackStart* starts) {
  GR_FOR_EACH (i, work, counters->candidates) {
    TrackStart start = {none, 0, pieces.at[i].event};
    for (int side = 0; pieces.at[i].clusters != 0 && side < 2 && start.size == 0; ++side) {
      start.end = inner_end_of(i) + side;
      start.size = size_of_track(pieces, parameters, joins, start.end);
    }
    if (start.size < parameters->min_clusters) start.size = 0;
    starts[i] = start;
  }
}

/// One group for each event lists its tracks, in the order of their first pieces.
GR_FN void list_tracks(Work work, GR_LOCAL GroupScratch* scratch,
                       GR_GLOBAL const TrackStart* starts, GR_GLOBAL Listing* listings,
                       GR_GLOBAL u32* listing_starts, GR_GLOBAL u32* id_starts,
                       GR_GLOBAL Counters* counters) {
  const u32 event = work.group;
  const u32 share = counters->candidates / work.threads + 1;
  const u32 begin = min_u(work.thread * share, counters->candidates);
  const u32 end = min_u(begin + share, counters->candidates);
  u32 tracks_before = 0;
  u32 ids_before = 0;
  u32 own_tracks = 0;
  u32 own_ids = 0;
  for (u32 i = begin; i < end; ++i) {
    const TrackStart start = starts[i];
    tracks_before += (u32)(start.event < event) & (u32)(start.size != 0);
    ids_before += start.event < event ? start.size : 0;
    own_tracks += (u32)(start.event == event) & (u32)(start.size != 0);
    own_ids += start.event == event ? start.size : 0;
  }
  tracks_before = group_sum(work, scratch, tracks_before);
  ids_before = group_sum(work, scratch, ids_before);
  u32 tracks = 0;
  u32 ids = 0;
  u32 track = tracks_before + group_scan(work, scratch, own_tracks, &tracks);
  u32 id = group_scan(work, scratch, own_ids, &ids);
  for (u32 i = begin; i < end; ++i) {
    const Listing listing = {starts[i], ids_before + id, id};
    if (listing.start.event != event || listing.start.size == 0) continue;
    listings[track++] = listing;
    id += listing.start.size;
  }
  if (work.thread != 0) return;
  listing_starts[event] = tracks_before;
  id_starts[event] = ids_before;
  if (event + 1 < work.items) return;
  counters->tracks = listing_starts[event + 1] = tracks_before + tracks;
  counters->cluster_ids = id_starts[event + 1] = ids_before + ids;
}

/// Writes the ids of a piece's clusters from its end `entry` on, and returns the place after them.
GR_FN GR_GLOBAL u32* list_piece(GR_GLOBAL const Entry* column, Piece piece, int entry,
                                bool only_owned, GR_GLOBAL const Claim* claims,
                                GR_GLOBAL const ClusterId* ids, u32 first_id, GR_GLOBAL u32* list) {
  const u32 last = piece.last_row - piece.first_row;
  for (u32 first = 0; first <= last; first += rows_at_once) {
    bool is_listed[rows_at_once];
    u32 found[rows_at_once];
    GR_UNROLL for (u32 k = 0; k < rows_at_once; ++k) {
      const u32 done = min_u(first + k, last);
      const int index =
          cluster_on(column, is_outer(entry) ? piece.last_row - done : piece.first_row + done);
      const u32 owner = claimant(claims[only_owned ? max_i(index, 0) : 0].bits);
      is_listed[k] =
          (first + k <= last) & (index != none) & (!only_owned | (owner == piece_of(entry)));
      found[k] = ids[max_i(index, 0)].id - first_id;
    }
    GR_UNROLL for (u32 k = 0; k < rows_at_once; ++k) {
      if (is_listed[k]) *list++ = found[k];
    }
  }
  return list;
}

/// Extends `leg`, whose clusters are in the column `to`, by the rows of a piece that lie beyond it.
GR_FN Leg extend_leg(Leg leg, GR_GLOBAL Entry* to, Piece piece, GR_GLOBAL const Entry* from) {
  const Leg whole = {leg.piece,
                     min_u(leg.first_row, piece.first_row),
                     max_u(leg.last_row, piece.last_row),
                     max_f(leg.error_scale, piece.error_scale),
                     leg.shift,
                     leg.starts_outside};
  for (u32 row = whole.first_row; row <= whole.last_row; ++row) {
    if (row >= leg.first_row && row <= leg.last_row) continue;
    const bool in_piece = row >= piece.first_row && row <= piece.last_row;
    to[row_offset(row)] = in_piece ? from[row_offset(row)] : entry_of(none, false);
  }
  return whole;
}

/// Lists each track's clusters, and gathers its first leg in the column of its first piece.
GR_FN void collect_tracks(Work work, GR_GLOBAL const Geometry* geometry,
                          GR_GLOBAL const Layout* layout, GR_GLOBAL const ClusterId* ids,
                          GR_GLOBAL const Claim* claims, GR_GLOBAL const Piece* pieces,
                          GR_GLOBAL const Join* joins, GR_GLOBAL const Listing* listings,
                          GR_GLOBAL const Counters* counters, Capacity capacity,
                          GR_GLOBAL Entry* table, GR_GLOBAL Leg* legs, GR_GLOBAL u32* cluster_ids) {
  if (!fits(work, capacity, counters->cluster_ids)) return;
  GR_FOR_EACH (track, work, counters->tracks) {
    const int start = listings[track].start.end;
    const u32 first = piece_of(start);
    const bool joined = joins[other_end(start)].end != none;
    GR_GLOBAL Entry* first_column = table + column_start(geometry->rows, first);
    GR_GLOBAL u32* list = cluster_ids + listings[track].first_id;
    Leg leg = {
        first,       pieces[first].first_row, pieces[first].last_row, pieces[first].error_scale,
        layout->gap, (u32)is_outer(start)};
    bool on_first_leg = true;
    for (int entry = start; entry != none; entry = joins[other_end(entry)].end) {
      GR_GLOBAL const Entry* column = table + column_start(geometry->rows, piece_of(entry));
      list = list_piece(column, pieces[piece_of(entry)], entry, joined, claims, ids,
                        layout->volumes[listings[track].start.event].first_cluster, list);
      on_first_leg = on_first_leg && is_outer(entry) == is_outer(start);
      if (on_first_leg && entry != start)
        leg = extend_leg(leg, first_column, pieces[piece_of(entry)], column);
    }
    legs[track] = leg;
  }
}

#endif
