// One track in each lane on its way through the detector: the step to a pad row, and the search
// there.
#ifndef GPURECO_KERNELS_TPC_FIND_FOLLOWER_H
#define GPURECO_KERNELS_TPC_FIND_FOLLOWER_H

#include "Kernels/Tpc/find/candidates.h"
#include "Kernels/Tpc/find/live_rows.h"
#include "Kernels/Tpc/find/nearest.h"
#include "Kernels/Tpc/kernels/material.h"

/// Room for particles that scatter more than the assumed one, and for an uneven field.
GR_DEFINE float search_scattering_scale = 2.0F;
enum { rows_per_material_update = 8 };

/// A cluster that is not trusted counts with this many times its variance.
GR_DEFINE float untrusted_variance_scale = 9.0F;

// Errors may be wider than described, by age or misalignment. So each track scales its variances
// by the mean of what its clusters show. That mean must be stiff, or the track would slip onto any
// that it crosses: it starts as if from so many perfect clusters, no cluster shows more than this
// chi2, and it is taken a little low.
GR_DEFINE float error_scale_prior = 10.0F;
GR_DEFINE float max_shown_chi2 = 10.0F;
GR_DEFINE float error_scale_caution = 0.85F;
GR_DEFINE float max_error_scale = 25.0F;

/// Among distorted clusters, a track that crosses a long gap too easily lands on another. So the
/// search gives up at these shares of its widest, and leaves the gap to the merging. The outward
/// sweep must cross all that the inward one did, and knows less there.
GR_DEFINE float inward_variance_share = 0.01F;
GR_DEFINE float outward_variance_share = 0.05F;

/// What holds for a whole sweep through the rows.
typedef struct Sweep {
  bool outward;
  float search_chi2;
  float widest_variance;  ///< Of a track's y and z.
  int max_holes;
} Sweep;

GR_FN Sweep sweep_for(Grid grid, GR_CONSTANT const Parameters* parameters, bool outward) {
  const float share = grid.gap == 0.0F ? 1.0F
                      : outward        ? outward_variance_share
                                       : inward_variance_share;
  const Sweep sweep = {outward, grid.cuts->search_chi2_share * parameters->search_chi2,
                       share * grid.cuts->widest_search_variance, (int)parameters->max_holes};
  return sweep;
}

typedef struct Follower {
  State state;
  Material material;
  vint event, row, wedge;
  vint first_cell, bins;  ///< Of the event's volume.
  vint trusted_row;       ///< Of the last trusted cluster.
  vint holes;  ///< Rows since the last trusted cluster, not counting those between sectors.
  vmask alive;
  vfloat score;  ///< 2 for each cluster, less the worse it fits and the wider its errors.
  vfloat error_scale;
  vfloat shown_scales, clusters;  ///< Sums over both sweeps.
  vint capped;
  float bending_share;
} Follower;

/// While the momentum is uncertain, this errs towards more scattering.
GR_FN void refresh_search_material(Follower* follower, GR_GLOBAL const Geometry* geometry,
                                   GR_CONSTANT const Parameters* parameters) {
  const State* state = &follower->state;
  follower->material = material_for(
      geometry, parameters->mass, state->p[p_tan_lambda],
      state->p[p_q_over_pt] * state->p[p_q_over_pt] + state->c[sym_at(p_q_over_pt, p_q_over_pt)]);
  follower->material.scattering *= search_scattering_scale;
  if (parameters->bending.is_present != 0) {
    follower->material.scattering +=
        follower->bending_share * bending_on(&parameters->bending, state, follower->row);
  }
}

GR_FN vint next_wedge(GR_GLOBAL const Geometry* geometry, vint wedge, vmask upward) {
  const int wedges = (int)geometry->wedges;
  const vint next = wedge + (upward ? splat_int(1) : splat_int(wedges - 1));
  return next < wedges ? next : next - wedges;
}

/// Takes the lanes that have left their wedge at x = row_x to the frame of the next one.
GR_FN void cross_border(Follower* follower, GR_GLOBAL const Geometry* geometry, vmask crossing,
                        vfloat field) {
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
  follower->wedge = crossing ? next_wedge(geometry, follower->wedge, upward) : follower->wedge;
}

/// Moves the lanes of `moving` to the plane x = row_x. Those that turn back before it stay, and
/// die.
GR_FN Step move_to(Follower* follower, GR_GLOBAL const Geometry* geometry, vmask moving,
                   float row_x, vfloat field) {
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
                       u32 row, vfloat field) {
  const float row_x = geometry->row_x[row];
  Step step = move_to(follower, geometry, moving, row_x, field);
  const vmask crossing =
      moving & follower->alive & (vabs(follower->state.p[p_y]) > row_x * geometry->border_slope);
  if (any_lane(crossing)) {
    cross_border(follower, geometry, crossing, field);
    const Step further = move_to(follower, geometry, crossing, row_x, field);
    // A step of zero length rounds these differently, which the other lanes must not see.
    step.sin_phi = crossing ? further.sin_phi : step.sin_phi;
    step.per_cos_phi = crossing ? further.per_cos_phi : step.per_cos_phi;
  }
  follower->row = (moving & follower->alive) ? splat_int((int)row) : follower->row;
  return step;
}

/// The first cell of each lane's wedge, within a row.
GR_FN vint layer_of(const Follower* follower) {
  return follower->first_cell + follower->wedge * follower->bins;
}

/// The cluster of a row that agrees best with each track, given the variances of the residuals.
GR_FN Nearest find_nearest(Grid grid, const Follower* follower, vmask searching, u32 row,
                           Resolution residual, float search_chi2) {
  GR_GLOBAL const int* starts = (GR_GLOBAL const int*)cells_of_row(grid, row);
  const vfloat y = follower->state.p[p_y];
  const vfloat z = follower->state.p[p_z];
  const vfloat reach = vsqrt(search_chi2 * residual.z);
  const vint layer = layer_of(follower);
  const vint begin = gather_ints(starts, layer + bins_of(grid, z - reach, follower->bins));
  const vint beyond = gather_ints(starts + 1, layer + bins_of(grid, z + reach, follower->bins));
  const vint end = searching ? beyond : begin;
  Nearest nearest = {splat_int(none), splat_int(0), splat(search_chi2),
                     end - begin > (int)max_search_scan};
  const Prediction track = {y, z, residual.y, residual.z, 1.0F / residual.y, 1.0F / residual.z};
  try_clusters(&nearest, grid, track, begin, nearest.capped ? begin + (int)max_search_scan : end);
  return nearest;
}

GR_FN void take_cluster(Follower* follower, Grid grid, const Nearest* nearest,
                        Resolution resolution, float search_chi2) {
  GR_GLOBAL const Geometry* geometry = grid.geometry;
  const vmask found = nearest->index != (int)none;
  const vfloat zero = splat(0.0F);
  const vfloat doubt =
      nearest->chi2 < geometry->cuts.trusted_chi2 ? splat(1.0F) : splat(untrusted_variance_scale);
  update(&follower->state, p_y, y_of_points(grid, nearest->point), resolution.y * doubt, found);
  update(&follower->state, p_z, z_of_points(grid, nearest->point), resolution.z * doubt, found);
  keep_in_range(&follower->state);
  const vfloat shown = 0.5F * vmin(nearest->chi2, splat(max_shown_chi2)) * follower->error_scale;
  follower->shown_scales += found ? shown : zero;
  follower->clusters += found ? splat(1.0F) : zero;
  follower->error_scale =
      vclamp(error_scale_caution * (follower->shown_scales + error_scale_prior) /
                 (follower->clusters + error_scale_prior),
             1.0F, max_error_scale);
  const vfloat worth = 1.0F + 1.0F / follower->error_scale - nearest->chi2 * (3.0F / search_chi2);
  follower->score += found ? worth : zero;
}

/// For the fits, which keep to the errors as described unless they are too narrow beyond doubt.
GR_FN vfloat measured_error_scale(const Follower* follower) {
  const float sigmas = 5.0F;
  const vfloat clusters = vmax(follower->clusters, splat(1.0F));
  const vfloat mean = follower->shown_scales / clusters;
  return mean > 1.0F + sigmas / vsqrt(clusters) ? mean : splat(1.0F);
}

/// Dead rows are no holes, but it pays to ask for them only when there are too many.
GR_FN vmask is_lost(const Follower* follower, Grid grid, GR_GLOBAL const RowStatus* statuses,
                    vmask moving, Sweep sweep) {
  const State* state = &follower->state;
  vmask lost = moving & (follower->holes > sweep.max_holes);
  if (any_lane(lost)) {
    const vint live_rows = live_rows_up_to(grid, statuses, follower->event, follower->row,
                                           follower->wedge, state->p[p_z]) -
                           live_rows_up_to(grid, statuses, follower->event, follower->trusted_row,
                                           follower->wedge, state->p[p_z]);
    lost &= (live_rows > sweep.max_holes) | (live_rows < -sweep.max_holes);
  }
  return lost |
         (vmax(state->c[sym_at(p_y, p_y)], state->c[sym_at(p_z, p_z)]) > sweep.widest_variance);
}

/// Takes the lanes of `moving` to a row, and returns the cluster that each finds there. On the way
/// back through the gap that ended the inward sweep, a lane neither searches nor gets lost.
GR_FN vint visit_row(Follower* follower, Grid grid, GR_GLOBAL const RowStatus* statuses,
                     GR_CONSTANT const Parameters* parameters, vmask moving, u32 row, Sweep sweep) {
  GR_GLOBAL const Geometry* geometry = grid.geometry;
  const State* state = &follower->state;
  const Step step = move_to_row(follower, geometry, moving, row, splat(parameters->field));
  const Resolution resolution = resolution_for(
      geometry, state, &step, drifts_at(grid, state->p[p_z]),
      splat(search_angular_scale * geometry->pad_length[row]), follower->error_scale);
  const Resolution residual = {resolution.y + state->c[sym_at(p_y, p_y)],
                               resolution.z + state->c[sym_at(p_z, p_z)]};
  moving &= follower->alive;
  if (sweep.outward) moving &= follower->trusted_row <= (int)row;
  const Nearest nearest = find_nearest(grid, follower, moving, row, residual, sweep.search_chi2);
  const vmask on_pads =
      vabs(state->p[p_y]) < geometry->row_half_width[row] - geometry->cuts.pad_edge_margin;
  const vmask trusted = (nearest.index != (int)none) & (nearest.chi2 < geometry->cuts.trusted_chi2);
  const vint holes = follower->holes + count_of(moving & on_pads);
  const vint no_holes = splat_int(0);
  follower->holes = trusted ? no_holes : holes;
  follower->trusted_row = trusted ? splat_int((int)row) : follower->trusted_row;
  follower->capped += count_of(nearest.capped);
  take_cluster(follower, grid, &nearest, resolution, sweep.search_chi2);
  follower->alive &= !(moving & is_lost(follower, grid, statuses, moving, sweep));
  return nearest.index;
}

#endif
