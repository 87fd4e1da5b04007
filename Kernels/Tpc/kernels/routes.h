// A route is a string of pieces whose ends chose each other. Each becomes one track, unless it is a
// curler whose direction of flight cannot be told: joined, that would have a random charge.
#ifndef GPURECO_KERNELS_TPC_KERNELS_ROUTES_H
#define GPURECO_KERNELS_TPC_KERNELS_ROUTES_H

#include "Kernels/Tpc/kernels/ends.h"

/// About 9 to 1.
GR_DEFINE float min_log_odds_of_flight = 2.2F;

GR_FN int partner_of(GR_GLOBAL const int* choices, int end) {
  const int choice = choices[end];
  return choice != none && choices[choice] == end ? choice : none;
}

/// The end by which a route that entered a piece at `entry` enters the next one.
GR_FN int next_entry(GR_GLOBAL const int* choices, int entry) {
  return partner_of(choices, entry ^ 1);
}

typedef struct Route {
  int start;
  int exit;
  u32 owned;
  bool turns;  ///< Whether it has more than one leg.
} Route;

GR_FN Route walk_route(GR_GLOBAL const Piece* pieces, GR_GLOBAL const int* choices, int start) {
  Route route = {start, none, 0, false};
  int entry = start;
  do {
    route.exit = entry ^ 1;
    route.owned += pieces[entry / 2].owned;
    route.turns = route.turns || is_outer(entry) != is_outer(start);
    entry = next_entry(choices, entry);
  } while (entry != none && entry != start);
  return route;
}

/// Positive if a route with several legs was more likely flown from its start than from its exit.
GR_FN float log_odds_of_route(Grid grid, GR_GLOBAL const int* table, GR_GLOBAL const Piece* pieces,
                              Route route) {
  return log_odds_of_flight(sketch_end(grid, table, pieces, route.start), is_outer(route.start),
                            sketch_end(grid, table, pieces, route.exit), is_outer(route.exit));
}

/// A curler with a small pitch can close into a ring. This tells the lowest end of such a ring.
GR_FN bool opens_ring(GR_GLOBAL const int* choices, int end) {
  int entry = next_entry(choices, end);
  while (entry > (end | 1)) entry = next_entry(choices, entry);
  return entry == end && !is_outer(end);
}

/// Copies a route's joins from `choices` to `joins`, with or without those between legs.
GR_FN void join_route(GR_GLOBAL const int* choices, Route route, bool joins_legs,
                      GR_GLOBAL int* joins) {
  joins[route.start] = joins[route.exit] = none;
  for (int exit = route.start ^ 1; exit != route.exit; exit = choices[exit] ^ 1) {
    const int entry = choices[exit];
    const bool joined = joins_legs || is_outer(entry) != is_outer(exit);
    joins[exit] = joined ? entry : none;
    joins[entry] = joined ? exit : none;
  }
}

/// Gives every end the one that it is joined to, or none. A route's lowest free end writes it.
GR_FN void join_ends(Work work, GR_GLOBAL const Geometry* geometry, GR_GLOBAL const u32* points,
                     GR_GLOBAL const u32* places, GR_GLOBAL const int* table,
                     GR_GLOBAL const Piece* pieces, GR_GLOBAL const int* choices,
                     GR_GLOBAL int* joins) {
  const Grid grid = grid_without_cells(geometry, points, places);
  GR_FOR_EACH (i, work, work.items) {
    const int end = (int)i;
    if (choices[end] == none && choices[end ^ 1] == none) {
      joins[end] = none;
      continue;
    }
    if (partner_of(choices, end) != none && !opens_ring(choices, end)) continue;
    const Route route = walk_route(pieces, choices, end);
    if (route.exit < end) continue;
    const bool joins_legs = route.turns && abs_f(log_odds_of_route(grid, table, pieces, route)) >=
                                               min_log_odds_of_flight;
    join_route(choices, route, joins_legs, joins);
  }
}

#endif
