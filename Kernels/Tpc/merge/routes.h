// A route is a string of pieces whose ends chose each other. Each becomes one track, unless it is a
// curler whose direction of flight cannot be told: joined, that would have a random charge.
#ifndef GPURECO_KERNELS_TPC_MERGE_ROUTES_H
#define GPURECO_KERNELS_TPC_MERGE_ROUTES_H

#include "Kernels/Tpc/merge/ends.h"

/// About 9 to 1.
GR_DEFINE float min_log_odds_of_flight = 2.2F;

/// `partners` holds, for each end, its Choice or its Join.
GR_FN int partner_of(GR_GLOBAL const int* partners, int end) {
  const int partner = partners[end];
  return partner != none && partners[partner] == end ? partner : none;
}

/// The end by which a route that entered a piece at `entry` enters the next one.
GR_FN int next_entry(GR_GLOBAL const int* partners, int entry) {
  return partner_of(partners, other_end(entry));
}

typedef struct Route {
  int start, exit;
  u32 owned;
  bool turns;  ///< Whether it has more than one leg.
} Route;

GR_FN Route walk_route(Pieces pieces, GR_GLOBAL const int* partners, int start) {
  Route route = {start, none, 0, false};
  int entry = start;
  do {
    route.exit = other_end(entry);
    route.owned += pieces.at[piece_of(entry)].owned;
    route.turns = route.turns || is_outer(entry) != is_outer(start);
    entry = next_entry(partners, entry);
  } while (entry != none && entry != start);
  return route;
}

/// Positive if a route with several legs was more likely flown from its start than from its exit.
GR_FN float log_odds_of_route(Pieces pieces, Route route) {
  return log_odds_of_flight(pieces.grid, estimate_at(pieces, route.start), is_outer(route.start),
                            estimate_at(pieces, route.exit), is_outer(route.exit));
}

GR_FN float height_of(Pieces pieces, int end) {
  const Hit hit = hit_at(pieces.grid, cluster_at_end(pieces, end));
  return hit.y * pieces.grid.geometry->cos_alpha[hit.wedge] +
         hit.x * pieces.grid.geometry->sin_alpha[hit.wedge];
}

/// Whether the track flew from this route's start to its exit, and not the other way.
GR_FN bool is_flown_forward(Pieces pieces, GR_CONSTANT const Parameters* parameters, Route route) {
  if (parameters->are_cosmics == 0)
    return route.turns ? !(log_odds_of_route(pieces, route) < 0.0F) : !is_outer(route.start);
  const float drop = height_of(pieces, route.start) - height_of(pieces, route.exit);
  return drop > 0.0F || (drop == 0.0F && route.start < route.exit);
}

/// A curler with a small pitch can close into a ring. This tells the lowest end of such a ring.
GR_FN bool opens_ring(GR_GLOBAL const Choice* choices, int end) {
  int entry = next_entry(&choices->end, end);
  while (entry != none && piece_of(entry) > piece_of(end)) entry = next_entry(&choices->end, entry);
  return entry == end && !is_outer(end);
}

/// Copies a route's joins from `choices` to `joins`, with or without those between legs.
GR_FN void join_route(GR_GLOBAL const Choice* choices, Route route, bool joins_legs,
                      GR_GLOBAL Join* joins) {
  joins[route.start].end = joins[route.exit].end = none;
  for (int exit = other_end(route.start); exit != route.exit; exit = other_end(choices[exit].end)) {
    const int entry = choices[exit].end;
    const bool joined = joins_legs || is_outer(entry) != is_outer(exit);
    joins[exit].end = joined ? entry : none;
    joins[entry].end = joined ? exit : none;
  }
}

/// Gives every end the one that it is joined to, or none. A route's lowest free end writes it.
GR_FN void join_ends(Work work, Pieces pieces, GR_CONSTANT const Parameters* parameters,
                     GR_GLOBAL const Choice* choices, GR_GLOBAL Join* joins) {
  GR_FOR_EACH (i, work, work.items) {
    const int end = (int)i;
    if (choices[end].end == none && choices[other_end(end)].end == none) {
      joins[end].end = none;
      continue;
    }
    if (partner_of(&choices->end, end) != none && !opens_ring(choices, end)) continue;
    const Route route = walk_route(pieces, &choices->end, end);
    if (route.exit < end) continue;
    const bool joins_legs =
        route.turns && (parameters->are_cosmics != 0 ||
                        abs_f(log_odds_of_route(pieces, route)) >= min_log_odds_of_flight);
    join_route(choices, route, joins_legs, joins);
  }
}

#endif
