// Follows each seed from row to row, through the whole detector, and claims the clusters it meets.
//
// All lanes of a pack work on the same row, and a lane waits until the sweep reaches its track. The
// first sweep, inward, only learns the track's parameters. The second, outward, gives its clusters.
#ifndef GPURECO_KERNELS_TPC_FIND_FOLLOWING_H
#define GPURECO_KERNELS_TPC_FIND_FOLLOWING_H

#include "Kernels/Tpc/find/candidates.h"
#include "Kernels/Tpc/find/seeding.h"
#include "Kernels/Tpc/kernels/material.h"

/// A seed's direction is that of the chord over at most this many links.
enum { seed_links = 4 };
GR_DEFINE float seed_direction_variance = 0.06F * 0.06F;
GR_DEFINE float seed_q_over_pt_variance = 8.0F * 8.0F;

/// The second sweep goes over clusters that the first has used, so it starts less sure than that
/// ended.
GR_DEFINE float sweep_inflation = 4.0F;

/// Room for particles that scatter more than the assumed one, and for an uneven field.
GR_DEFINE float search_scattering_scale = 2.0F;
enum { rows_per_material_update = 8 };

/// A cluster that is not trusted counts with this many times its variance.
GR_DEFINE float untrusted_variance_scale = 9.0F;

/// The cap that bounds the time in dense or degenerate events.
enum { max_search_scan = 96 };

typedef struct Follower {
  State state;
  Material material;
  vint row, wedge;
  vint trusted_row;  ///< Of the last trusted cluster.
  vint holes;        ///< Rows since the last trusted cluster, not counting those between sectors.
  vmask alive;
  vfloat score;  ///< 2 for each cluster, less the worse it fits.
  vint capped;
} Follower;

GR_FN void start_lane(Follower* follower, u32 lane, Grid grid, GR_GLOBAL const Links* links,
                      int seed) {
  int last = seed;
  for (int link = 1; link < seed_links && next_in_chain(links, last) != none; ++link) {
    last = links[last].inner;
  }
  const int first = links[seed].outer;
  const Hit from = hit_at(grid, links[last].inner);
  const Hit to = hit_at(grid, first);
  const u32 row = row_of(grid.places[first]);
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
}

/// One follower on the outermost cluster of each of `count` seeds.
GR_FN Follower start_following(Grid grid, GR_GLOBAL const Links* links, GR_GLOBAL const Seed* seeds,
                               u32 count, u32 band_start, float field) {
  Follower follower;
  State* state = &follower.state;
  state->x = splat(0.0F);
  GR_UNROLL for (int i = 0; i < parameter_count; ++i) state->p[i] = splat(0.0F);
  follower.row = follower.wedge = follower.holes = follower.capped = splat_int(0);
  GR_FOR_LANES (lane) {
    if (lane < count)
      start_lane(&follower, lane, grid, links, (int)(band_start + seeds[lane].cluster));
  }
  if (field == 0.0F) state->p[p_q_over_pt] = splat(unmeasured_q_over_pt);
  follower.trusted_row = follower.row;
  keep_in_range(state);
  forget_covariance(state);
  state->c[at(p_y, p_y)] = state->c[at(p_z, p_z)] = splat(grid.cuts->seed_position_variance);
  state->c[at(p_sin_phi, p_sin_phi)] = splat(seed_direction_variance);
  state->c[at(p_tan_lambda, p_tan_lambda)] =
      seed_direction_variance * (1.0F + state->p[p_tan_lambda] * state->p[p_tan_lambda]);
  state->c[at(p_q_over_pt, p_q_over_pt)] = splat(field == 0.0F ? 0.0F : seed_q_over_pt_variance);
  return follower;
}

/// While the momentum is uncertain, this errs towards more scattering.
GR_FN void refresh_search_material(Follower* follower, GR_GLOBAL const Geometry* geometry,
                                   float mass) {
  const State* state = &follower->state;
  follower->material = material_for(
      geometry, mass, state->p[p_tan_lambda],
      state->p[p_q_over_pt] * state->p[p_q_over_pt] + state->c[at(p_q_over_pt, p_q_over_pt)]);
  follower->material.scattering *= search_scattering_scale;
}

/// Takes the lanes that have left their wedge at x = row_x to the frame of the next one.
GR_FN void cross_border(Follower* follower, GR_GLOBAL const Geometry* geometry, vmask crossing,
                        float field) {
  const float slope = geometry->border_slope;
  const float cos_wedge = (1.0F - slope * slope) / (1.0F + slope * slope);
  const float sin_wedge = 2.0F * slope / (1.0F + slope * slope);
  const vmask upward = follower->state.p[p_y] > 0.0F;
  const vfloat sin_angle = upward ? splat(sin_wedge) : splat(-sin_wedge);
  const float steepest = geometry->cuts.steepest_sin_phi;
  const vmask passable = cos_phi_after(&follower->state, splat(cos_wedge), sin_angle) >
                         sqrt_f(1.0F - steepest * steepest);
  follower->alive &= passable | !crossing;
  crossing &= passable;
  rotate(&follower->state, crossing ? splat(cos_wedge) : splat(1.0F),
         crossing ? sin_angle : splat(0.0F), field);
  const int wedges = (int)geometry->wedges;
  const vint next = follower->wedge + (upward ? splat_int(1) : splat_int(wedges - 1));
  follower->wedge = crossing ? (next < wedges ? next : next - wedges) : follower->wedge;
}

/// Moves the lanes of `moving` to the plane x = row_x. Those that turn back before it stay, and
/// die.
GR_FN Step move_to(Follower* follower, GR_GLOBAL const Geometry* geometry, vmask moving,
                   float row_x, float field) {
  State* state = &follower->state;
  const vfloat dx = row_x - state->x;
  const vmask arrives = vabs(state->p[p_sin_phi] + state->p[p_q_over_pt] * field * dx) <
                        geometry->cuts.steepest_sin_phi;
  follower->alive &= arrives | !moving;
  const Step step = plan_step(state, (moving & follower->alive) ? dx : splat(0.0F), field);
  propagate(state, &step, field);
  scatter(state, follower->material.scattering * vabs(step.arc));
  blur_energy(state, follower->material, vabs(step.arc));
  return step;
}

/// Moves the lanes of `moving` to a row, in whichever wedge they meet it.
GR_FN Step move_to_row(Follower* follower, GR_GLOBAL const Geometry* geometry, vmask moving,
                       u32 row, float field) {
  const float row_x = geometry->row_x[row];
  Step step = move_to(follower, geometry, moving, row_x, field);
  const vmask crossing =
      moving & follower->alive & (vabs(follower->state.p[p_y]) > row_x * geometry->border_slope);
  if (any_lane(crossing)) {
    cross_border(follower, geometry, crossing, field);
    step = move_to(follower, geometry, crossing, row_x, field);
  }
  follower->row = (moving & follower->alive) ? splat_int((int)row) : follower->row;
  return step;
}

typedef struct Nearest {
  vint index;  ///< none if no cluster is within the search's chi2.
  vint point;
  vfloat chi2;
  vmask capped;
} Nearest;

/// The cluster of a row that agrees best with each track, given the variances of the residuals.
GR_FN Nearest find_nearest(Grid grid, const Follower* follower, vmask searching, u32 row,
                           Resolution residual, float search_chi2) {
  GR_GLOBAL const int* starts = (GR_GLOBAL const int*)grid.cell_starts + first_cell(grid, row, 0);
  const vfloat y = follower->state.p[p_y];
  const vfloat z = follower->state.p[p_z];
  const vfloat reach = vsqrt(search_chi2 * residual.z);
  const vint layer = follower->wedge * (int)grid.bins;
  vint index = gather_ints(starts, layer + bins_of(grid, z - reach));
  vint end = searching ? gather_ints(starts + 1, layer + bins_of(grid, z + reach)) : index;
  Nearest nearest = {splat_int(none), splat_int(0), splat(search_chi2),
                     end - index > (int)max_search_scan};
  end = nearest.capped ? index + (int)max_search_scan : end;
  const vfloat weight_y = 1.0F / residual.y;
  const vfloat weight_z = 1.0F / residual.z;
  for (; any_lane(index < end); index += 1) {
    const vint point =
        gather_ints((GR_GLOBAL const int*)grid.points, index < end ? index : splat_int(0));
    const vfloat dy = y_of_points(grid.geometry, point) - y;
    const vfloat dz = z_of_points(grid.geometry, point) - z;
    const vfloat chi2 = index < end ? dy * dy * weight_y + dz * dz * weight_z : nearest.chi2;
    nearest.index = chi2 < nearest.chi2 ? index : nearest.index;
    nearest.point = chi2 < nearest.chi2 ? point : nearest.point;
    nearest.chi2 = vmin(chi2, nearest.chi2);
  }
  return nearest;
}

GR_FN void take_cluster(Follower* follower, GR_GLOBAL const Geometry* geometry,
                        const Nearest* nearest, Resolution resolution, float search_chi2) {
  const vmask found = nearest->index != (int)none;
  const vfloat doubt =
      nearest->chi2 < geometry->cuts.trusted_chi2 ? splat(1.0F) : splat(untrusted_variance_scale);
  update(&follower->state, p_y, y_of_points(geometry, nearest->point), resolution.y * doubt, found);
  update(&follower->state, p_z, z_of_points(geometry, nearest->point), resolution.z * doubt, found);
  keep_in_range(&follower->state);
  follower->score += found ? 2.0F - nearest->chi2 * (3.0F / search_chi2) : splat(0.0F);
}

/// Takes the lanes of `moving` to a row, and returns the cluster that each finds there. On the way
/// back through the gap that ended the inward sweep, a lane neither searches nor gets lost.
GR_FN vint visit_row(Follower* follower, Grid grid, GR_CONSTANT const Parameters* parameters,
                     vmask moving, u32 row, bool outward) {
  GR_GLOBAL const Geometry* geometry = grid.geometry;
  const State* state = &follower->state;
  const Step step = move_to_row(follower, geometry, moving, row, parameters->field);
  const Resolution resolution = resolution_for(
      geometry, state, &step, splat(search_angular_scale * geometry->pad_length[row]));
  const Resolution residual = {resolution.y + state->c[at(p_y, p_y)],
                               resolution.z + state->c[at(p_z, p_z)]};
  moving &= follower->alive;
  if (outward) moving &= follower->trusted_row <= (int)row;
  const Nearest nearest =
      find_nearest(grid, follower, moving, row, residual, parameters->search_chi2);
  const vmask on_pads =
      vabs(state->p[p_y]) < geometry->row_half_width[row] - geometry->cuts.pad_edge_margin;
  const vmask trusted = (nearest.index != (int)none) & (nearest.chi2 < geometry->cuts.trusted_chi2);
  follower->holes = trusted ? splat_int(0) : follower->holes + count_of(moving & on_pads);
  follower->trusted_row = trusted ? splat_int((int)row) : follower->trusted_row;
  follower->capped += count_of(nearest.capped);
  take_cluster(follower, geometry, &nearest, resolution, parameters->search_chi2);
  const vmask lost = (follower->holes > (int)parameters->max_holes) |
                     (vmax(state->c[at(p_y, p_y)], state->c[at(p_z, p_z)]) >
                      geometry->cuts.widest_search_variance);
  follower->alive &= !(moving & lost);
  return nearest.index;
}

/// Waiting for memory is most of a step, so each asks for the clusters of a later one.
GR_FN void expect_row(const Follower* follower, Grid grid, u32 row) {
  const State* state = &follower->state;
  const vfloat z = state->p[p_z] + state->p[p_tan_lambda] * (grid.geometry->row_x[row] - state->x);
  GR_GLOBAL const int* starts = (GR_GLOBAL const int*)grid.cell_starts + first_cell(grid, row, 0);
  expect_gather(&grid.points->bits,
                gather_ints(starts, follower->wedge * (int)grid.bins + bins_of(grid, z)));
}

/// Follows the lanes of `used` from where they are to the end of their tracks, and fills `column`.
GR_FN void sweep(Follower* follower, Grid grid, GR_CONSTANT const Parameters* parameters,
                 vmask used, bool outward, GR_GLOBAL Entry* column) {
  const u32 rows = grid.geometry->rows;
  follower->alive = used;
  follower->holes = splat_int(0);
  follower->score = splat(0.0F);
  refresh_search_material(follower, grid.geometry, parameters->mass);
  for (u32 done = 0; done < rows; ++done) {
    const u32 row = outward ? done : rows - 1 - done;
    const vmask moving =
        follower->alive & (outward ? follower->row <= (int)row : follower->row >= (int)row);
    vint found = splat_int(none);
    if (any_lane(moving)) {
      if (row % rows_per_material_update == 0) {
        refresh_search_material(follower, grid.geometry, parameters->mass);
      }
      expect_row(follower, grid, outward ? min_u(row + 2, rows - 1) : max_u(row, 2) - 2);
      found = visit_row(follower, grid, parameters, moving, row, outward);
    }
    store_ints(&column[row_offset(row)].cluster, found);
  }
}

GR_FN void claim_clusters(GR_GLOBAL const Entry* column, u32 rows, u32 first_candidate,
                          vfloat score, GR_GLOBAL Claim* claims) {
  const vint scores = vindex_of(score, max_score);
  const vmask worthy = scores >= (int)min_piece_clusters;
  u32 own[GR_LANES];
  GR_FOR_LANES (lane) own[lane] = claim_of(first_candidate + lane, (u32)int_lane_of(scores, lane));
  for (u32 row = 0; row < rows; ++row) {
    const vint later = clusters_on(column, min_u(row + 4, rows - 1));
    expect_gather(&claims->bits, later != (int)none ? later : splat_int(0));
    const vint found = worthy ? clusters_on(column, row) : splat_int(none);
    if (!any_lane(found != (int)none)) continue;
    GR_FOR_LANES (lane) {
      const int index = int_lane_of(found, lane);
      if (index != none) store_max(&claims[index].bits, own[lane]);
    }
  }
}

/// Appends a candidate for each seed to the table, and empty ones up to a whole block.
GR_FN void follow_seeds(Work work, Grid grid, GR_CONSTANT const Parameters* parameters,
                        GR_CONSTANT const Pass* pass, GR_GLOBAL const Links* links,
                        GR_GLOBAL const Seed* seeds, Capacity capacity, GR_GLOBAL Entry* table,
                        GR_GLOBAL Claim* claims, GR_GLOBAL Counters* counters) {
  const u32 rows = grid.geometry->rows;
  const u32 count = counters->seeds;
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
    Follower follower = start_following(grid, links, seeds + i, count - min_u(i, count),
                                        row_start(grid, pass->first_row), parameters->field);
    GR_GLOBAL Entry* column = table + column_start(rows, before + i);
    for (u32 done = 0; done < 2; ++done) {
      sweep(&follower, grid, parameters, lane_indices(i) < (int)count, done % 2 == 1, column);
      GR_UNROLL for (int k = 0; k < covariance_count; ++k) follower.state.c[k] *= sweep_inflation;
    }
    claim_clusters(column, rows, before + i, follower.score, claims);
    const int capped = sum_of_lanes(follower.capped);
    if (capped != 0) fetch_add(&counters->capped_searches, (u32)capped);
  }
}

#endif
