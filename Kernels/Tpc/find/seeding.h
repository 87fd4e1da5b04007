// Seeds, by cellular automaton. Each free cluster links to the two neighbours that lie straightest
// with it; links that are not returned die; a long enough chain of the rest is a seed.
#ifndef GPURECO_KERNELS_TPC_FIND_SEEDING_H
#define GPURECO_KERNELS_TPC_FIND_SEEDING_H

#include "Kernels/Tpc/find/live_rows.h"
#include "Kernels/Tpc/find/seed_set.h"

/// With the unreturned links at its ends, such a chain spans five clusters.
enum { min_seed_links = 2 };

/// The caps that bound the time in dense or degenerate events, for each side of a cluster.
enum { max_neighbours = 24, max_neighbour_scan = 512 };

GR_DEFINE Links no_links = {none, none};

/// The free clusters of one layer that a track could reach from a given cluster.
typedef struct Neighbours {
  u32 count;
  bool capped;
  int indices[max_neighbours + 1];
} Neighbours;

/// Whether a row is a rung, with one before it and one after it among the rows of this pass.
GR_FN bool is_in_pass(GR_CONSTANT const Pass* pass, u32 row, RowStatus status) {
  return pass->first_row <= inner_rung(status) && inner_rung(status) < row &&
         row < outer_rung(status) && outer_rung(status) <= pass->last_row;
}

GR_FN void find_neighbours(Grid grid, GR_GLOBAL const Claim* claims, GR_CONSTANT const Pass* pass,
                           Point point, u32 event, u32 row, u32 wedge, float distance,
                           Neighbours* found) {
  const int y = y_steps_of(point);
  const int z = z_steps_of(point);
  const int reach_y = (int)index_of(pass->max_slope_y * distance / grid.y_unit, point_mask);
  const int reach_z = (int)index_of(pass->max_slope_z * distance / grid.z_unit, point_mask);
  const Run run = clusters_near(grid, event, row, wedge, z, reach_z);
  const u32 stop = min_u(run.end, run.begin + max_neighbour_scan);
  u32 count = 0;
  u32 i = run.begin;
  // Every index is written, and kept only if near: there is no branch to mispredict.
  for (; i < stop && count < max_neighbours; ++i) {
    const Point other = grid.points[i];
    found->indices[count] = (int)i;
    count += (u32)((u32)(y_steps_of(other) - y + reach_y) <= (u32)(2 * reach_y)) &
             (u32)((u32)(z_steps_of(other) - z + reach_z) <= (u32)(2 * reach_z)) &
             (u32)(claims[i].bits == 0);
  }
  found->count = count;
  found->capped = i < run.end;
}

typedef struct Slopes {
  float y, z;
} Slopes;

/// dy/dx and dz/dx from one point to another, given 1 / dx.
GR_FN Slopes slopes_between(Grid grid, Point from, Point to, float per_dx) {
  const Slopes slopes = {(float)(y_steps_of(to) - y_steps_of(from)) * (grid.y_unit * per_dx),
                         (float)(z_steps_of(to) - z_steps_of(from)) * (grid.z_unit * per_dx)};
  return slopes;
}

GR_FN float worst_variance(GR_GLOBAL const Geometry* geometry, ErrorModel model, u32 row,
                           float slope) {
  return variance_of(model, geometry->drift_length,
                     search_angular_scale * geometry->pad_length[row], slope);
}

/// Whether the change of slope at a cluster is what cluster errors and the field can explain.
GR_FN bool is_straight(GR_GLOBAL const Geometry* geometry, GR_CONSTANT const Pass* pass, u32 row,
                       Slopes in, Slopes out, float per_inner, float per_outer) {
  const float lever =
      2.0F * (per_inner * per_inner + per_inner * per_outer + per_outer * per_outer);
  const float bend =
      geometry->cuts.seed_curvature * 0.5F * (per_inner + per_outer) / (per_inner * per_outer);
  const float kink_y = out.y - in.y;
  const float kink_z = out.z - in.z;
  return kink_y * kink_y /
                 (lever * worst_variance(geometry, geometry->error_y, row, in.y) + bend * bend) +
             kink_z * kink_z / (lever * worst_variance(geometry, geometry->error_z, row, in.z)) <
         pass->max_kink_chi2;
}

GR_FN Links straightest_pair(Grid grid, GR_CONSTANT const Pass* pass, u32 row, Point point,
                             const Neighbours* inner, const Neighbours* outer, float per_inner,
                             float per_outer) {
  Links best = {none, none};
  float least_kink = 1e30F;
  for (u32 i = 0; i < inner->count; ++i) {
    const Slopes in = slopes_between(grid, grid.points[inner->indices[i]], point, per_inner);
    for (u32 o = 0; o < outer->count; ++o) {
      const Slopes out = slopes_between(grid, point, grid.points[outer->indices[o]], per_outer);
      const float kink = (out.y - in.y) * (out.y - in.y) + (out.z - in.z) * (out.z - in.z);
      best.inner = kink < least_kink ? inner->indices[i] : best.inner;
      best.outer = kink < least_kink ? outer->indices[o] : best.outer;
      least_kink = min_f(kink, least_kink);
    }
  }
  if (best.inner == none ||
      is_straight(
          grid.geometry, pass, row, slopes_between(grid, grid.points[best.inner], point, per_inner),
          slopes_between(grid, point, grid.points[best.outer], per_outer), per_inner, per_outer)) {
    return best;
  }
  return no_links;
}

GR_FN Links link_cluster(Grid grid, GR_GLOBAL const RowStatus* statuses,
                         GR_GLOBAL const Claim* claims, GR_CONSTANT const Pass* pass, u32 index,
                         GR_GLOBAL Capped* capped) {
  const Point point = grid.points[index];
  const u32 row = row_of(grid.places[index]);
  const u32 wedge = wedge_of(grid.places[index]);
  const u32 event = event_of(grid, index, row);
  const RowStatus status = status_at(grid, statuses, event, grid.places[index], point);
  if (!is_in_pass(pass, row, status)) return no_links;
  GR_GLOBAL const float* row_x = grid.geometry->row_x;
  const float to_inner = row_x[row] - row_x[inner_rung(status)];
  const float to_outer = row_x[outer_rung(status)] - row_x[row];
  Neighbours inner;
  Neighbours outer;
  find_neighbours(grid, claims, pass, point, event, inner_rung(status), wedge, to_inner, &inner);
  if (inner.count == 0 && !inner.capped) return no_links;
  find_neighbours(grid, claims, pass, point, event, outer_rung(status), wedge, to_outer, &outer);
  if (inner.capped || outer.capped) fetch_add(&capped[event].links, 1);
  return straightest_pair(grid, pass, row, point, &inner, &outer, 1.0F / to_inner, 1.0F / to_outer);
}

/// Prepares the first pass.
GR_FN void begin_finding(Work work, Grid grid, GR_GLOBAL RowStatus* statuses,
                         GR_GLOBAL Claim* claims, GR_GLOBAL Counters* counters,
                         GR_GLOBAL Capped* capped) {
  const Counters no_counts = {0, 0, 0, 0, 0, {0}};
  const Capped no_caps = {0, 0, 0};
  if (is_first_thread(work)) *counters = no_counts;
  GR_FOR_EACH (event, work, grid.layout->events) capped[event] = no_caps;
  clear_words(work, claims, work.items);
  find_live_rows(work, grid, statuses);
}

/// The free clusters of one tile, in no order.
typedef struct FreeClusters {
  u32 count;
  u32 indices[link_tile_size];
} FreeClusters;

/// Sets the links of every cluster in the rows of this pass. Later passes have few free ones, so a
/// group lists them first, and its first threads take them all.
GR_FN void link_clusters(Work work, GR_LOCAL FreeClusters* tile, Grid grid,
                         GR_CONSTANT const Pass* pass, GR_GLOBAL const RowStatus* statuses,
                         GR_GLOBAL const Claim* claims, GR_GLOBAL Links* links,
                         GR_GLOBAL SeedWord* seed_words, GR_GLOBAL Capped* capped) {
  const SeedSet seeds = seed_set_of(grid, pass, seed_words);
  clear_seeds(work, seeds);
  for (u32 first = seeds.band.begin + work.group * link_tile_size; first < seeds.band.end;
       first += work.groups * link_tile_size) {
    if (work.thread == 0) tile->count = 0;
    GR_BARRIER();
    GR_FOR_THREADS (index, work, first, min_u(first + link_tile_size, seeds.band.end)) {
      links[index] = no_links;
      if (claims[index].bits == 0) tile->indices[fetch_add_local(&tile->count, 1)] = index;
    }
    GR_BARRIER();
    GR_FOR_THREADS (i, work, 0, tile->count) {
      links[tile->indices[i]] =
          link_cluster(grid, statuses, claims, pass, tile->indices[i], capped);
    }
    GR_BARRIER();
  }
}

/// The next cluster of a chain, inward; none if the link is not returned.
GR_FN int next_in_chain(GR_GLOBAL const Links* links, int index) {
  const int inner = links[index].inner;
  return inner != none && links[inner].outer == index ? inner : none;
}

GR_FN bool starts_seed(GR_GLOBAL const Links* links, int index) {
  const int outer = links[index].outer;
  if (outer == none || links[outer].inner == index) return false;
  for (u32 link = 0; link < min_seed_links && index != none; ++link)
    index = next_in_chain(links, index);
  return index != none;
}

/// A seed is the outermost cluster of a long chain.
GR_FN void mark_seeds(Work work, Grid grid, GR_CONSTANT const Pass* pass,
                      GR_GLOBAL const Links* links, GR_GLOBAL SeedWord* seed_words) {
  const SeedSet seeds = seed_set_of(grid, pass, seed_words);
  GR_FOR_EACH (i, work, seeds.band.end - seeds.band.begin) {
    if (starts_seed(links, (int)(seeds.band.begin + i))) add_seed(seeds, seeds.band.begin + i);
  }
}

#endif
