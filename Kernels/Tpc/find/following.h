// Follows each seed from row to row, through the whole detector, and claims the clusters it meets.
//
// All lanes of a pack work on the same row, and a lane waits until the sweep reaches its track. The
// first sweep, inward, only learns the track's parameters. The second, outward, gives its clusters.
#ifndef GPURECO_KERNELS_TPC_FIND_FOLLOWING_H
#define GPURECO_KERNELS_TPC_FIND_FOLLOWING_H

#include "Kernels/Tpc/find/look_ahead.h"
#include "Kernels/Tpc/find/seeding.h"

/// A seed's direction is that of the chord over at least this many rows, if its chain is so long.
enum { seed_rows = 10 };
GR_DEFINE float seed_direction_variance = 0.06F * 0.06F;
GR_DEFINE float seed_q_over_pt_variance = 8.0F * 8.0F;

/// The second sweep goes over clusters that the first has used, so it starts less sure than that
/// ended.
GR_DEFINE float sweep_inflation = 4.0F;

GR_FN void start_lane(Follower* follower, u32 lane, Grid grid, GR_GLOBAL const Links* links,
                      int seed) {
  const int first = links[seed].outer;
  const u32 row = row_of(grid.places[first]);
  int last = seed;
  while (row - row_of(grid.places[links[last].inner]) < seed_rows &&
         next_in_chain(links, last) != none) {
    last = links[last].inner;
  }
  const Hit from = hit_at(grid, links[last].inner);
  const Hit to = hit_at(grid, first);
  const float x = grid.geometry->row_x[row];
  const float dx = x - grid.geometry->row_x[row_of(grid.places[links[last].inner])];
  const float chord = sqrt_f(dx * dx + (to.y - from.y) * (to.y - from.y));
  set_lane(&follower->state.x, lane, x);
  set_lane(&follower->state.p[p_y], lane, to.y);
  set_lane(&follower->state.p[p_z], lane, to.z);
  set_lane(&follower->state.p[p_sin_phi], lane, (to.y - from.y) / chord);
  set_lane(&follower->state.p[p_tan_lambda], lane, (to.z - from.z) / chord);
  set_int_lane(&follower->row, lane, (int)row);
  set_int_lane(&follower->wedge, lane, (int)to.wedge);
  const u32 event = event_of(grid, (u32)first, row);
  set_int_lane(&follower->event, lane, (int)event);
  set_int_lane(&follower->first_cell, lane, (int)grid.layout->volumes[event].first_cell);
  set_int_lane(&follower->bins, lane, (int)grid.layout->volumes[event].bins);
}

/// One follower on each of the seeds from `first` on that come before `end`.
GR_FN Follower start_following(Grid grid, GR_GLOBAL const Links* links, SeedSet seeds, u32 first,
                               u32 end, float field) {
  Follower follower;
  State* state = &follower.state;
  state->x = splat(0.0F);
  GR_UNROLL for (int i = 0; i < parameter_count; ++i) state->p[i] = splat(0.0F);
  follower.row = follower.wedge = follower.holes = follower.capped = splat_int(0);
  follower.event = follower.first_cell = follower.bins = splat_int(0);
  GR_FOR_LANES (lane) {
    if (first + lane < end) start_lane(&follower, lane, grid, links, seed_at(seeds, first + lane));
  }
  if (field == 0.0F) state->p[p_q_over_pt] = splat(unmeasured_q_over_pt);
  follower.trusted_row = follower.row;
  follower.error_scale = splat(1.0F);
  follower.shown_scales = follower.clusters = splat(0.0F);
  keep_in_range(state);
  vsym_zero(state->c, parameter_count);
  state->c[sym_at(p_y, p_y)] = state->c[sym_at(p_z, p_z)] =
      splat(grid.cuts->seed_position_variance);
  state->c[sym_at(p_sin_phi, p_sin_phi)] = splat(seed_direction_variance);
  state->c[sym_at(p_tan_lambda, p_tan_lambda)] =
      seed_direction_variance * (1.0F + state->p[p_tan_lambda] * state->p[p_tan_lambda]);
  state->c[sym_at(p_q_over_pt, p_q_over_pt)] =
      splat(field == 0.0F ? 0.0F : seed_q_over_pt_variance);
  return follower;
}

/// Follows the lanes of `used` from where they are to the end of their tracks, and fills `column`.
GR_FN void sweep_rows(Follower* follower, LookAhead* ahead, Grid grid,
                      GR_GLOBAL const RowStatus* statuses, GR_CONSTANT const Parameters* parameters,
                      vmask used, bool outward, GR_GLOBAL Entry* column) {
  const u32 rows = grid.geometry->rows;
  const Sweep sweep = sweep_for(grid, parameters, outward);
  follower->alive = used;
  follower->holes = splat_int(0);
  follower->score = splat(0.0F);
  refresh_search_material(follower, grid.geometry, parameters);
  for (u32 done = 0; done < rows; ++done) {
    const u32 row = outward ? done : rows - 1 - done;
    const vmask moving =
        follower->alive & (outward ? follower->row <= (int)row : follower->row >= (int)row);
    vint found = splat_int(none);
    if (any_lane(moving)) {
      if (row % rows_per_material_update == 0) {
        refresh_search_material(follower, grid.geometry, parameters);
      }
      look_ahead(ahead, follower, grid, outward ? min_u(row + 2, rows - 1) : max_u(row, 2) - 2);
      found = visit_row(follower, grid, statuses, parameters, moving, row, sweep);
    }
    set_clusters_on(column, row, found);
  }
}

/// So many rows are read with one wait for memory. The last row may be claimed more than once.
enum { rows_claimed_at_once = 8 };

/// Describes a pack of candidates, and lays their claims.
GR_FN void claim_clusters(const Follower* follower, GR_GLOBAL const Entry* column, u32 rows,
                          u32 first, GR_GLOBAL Candidate* candidates, GR_GLOBAL Claim* claims) {
  const vint scores = vindex_of(follower->score, max_score);
  const vmask worthy = scores >= (int)min_piece_clusters;
  const vfloat error_scale = measured_error_scale(follower);
  u32 own[GR_LANES];
  GR_FOR_LANES (lane) {
    own[lane] = claim_of(first + lane, (u32)int_lane_of(scores, lane));
    const Candidate candidate = {
        {own[lane]}, {0}, lane_of(error_scale, lane), (u32)int_lane_of(follower->event, lane)};
    candidates[first + lane] = candidate;
  }
  vint found[rows_claimed_at_once];
  for (u32 first_row = 0; first_row < rows; first_row += rows_claimed_at_once) {
    GR_UNROLL for (u32 k = 0; k < rows_claimed_at_once; ++k) {
      const vint clusters = clusters_on(column, min_u(first_row + k, rows - 1));
      found[k] = worthy ? clusters : splat_int(none);
      expect_gather(&claims->bits, clusters != (int)none ? clusters : splat_int(0));
    }
    GR_UNROLL for (u32 k = 0; k < rows_claimed_at_once; ++k) {
      if (!any_lane(found[k] != (int)none)) continue;
      GR_FOR_LANES (lane) {
        const int index = int_lane_of(found[k], lane);
        if (index != none) store_max(&claims[index].bits, own[lane]);
      }
    }
  }
}

/// Appends a candidate for each seed to the table, and empty ones up to a whole block.
GR_FN void follow_seeds(Work work, Grid grid, GR_CONSTANT const Parameters* parameters,
                        GR_CONSTANT const Pass* pass, GR_GLOBAL const RowStatus* statuses,
                        GR_GLOBAL const Links* links, GR_GLOBAL SeedWord* seed_words,
                        Capacity capacity, GR_GLOBAL Entry* table, GR_GLOBAL Candidate* candidates,
                        GR_GLOBAL Claim* claims, GR_GLOBAL Counters* counters,
                        GR_GLOBAL Capped* capped) {
  const u32 rows = grid.geometry->rows;
  const SeedSet seeds = seed_set_of(grid, pass, seed_words);
  const u32 count = seed_count(seeds);
  const u32 added = (count + max_lanes - 1) / max_lanes * max_lanes;
  const u32 before = counters->candidates_before_pass[pass->index];
  if (before + added > max_candidates) {
    raise_error(work, too_many_candidates, before + added, max_candidates, 0);
    return;
  }
  if (!fits(work, capacity, before + added)) return;
  if (is_first_thread(work)) {
    counters->candidates_before_pass[pass->index + 1] = counters->candidates = before + added;
    counters->table_entries = (before + added) * rows;
  }
  GR_FOR_EACH_PACK (i, work, added) {
    Follower follower = start_following(grid, links, seeds, i, count, parameters->field);
    follower.bending_share = pass->bending_share;
    GR_GLOBAL Entry* column = table + column_start(rows, before + i);
    LookAhead ahead = {0, 0, {0}, 0};
    for (u32 done = 0; done < 2; ++done) {
      sweep_rows(&follower, &ahead, grid, statuses, parameters, lane_indices(i) < (int)count,
                 done % 2 == 1, column);
      GR_UNROLL for (int k = 0; k < covariance_count; ++k) follower.state.c[k] *= sweep_inflation;
    }
    claim_clusters(&follower, column, rows, before + i, candidates, claims);
    GR_FOR_LANES (lane) {
      const u32 searches = (u32)int_lane_of(follower.capped, lane) + nothing_from(work, ahead);
      if (searches != 0) fetch_add(&capped[int_lane_of(follower.event, lane)].searches, searches);
    }
  }
}

#endif
