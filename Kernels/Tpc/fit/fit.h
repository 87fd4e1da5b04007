// The Kalman fit of a candidate's clusters between two rows, inward or outward in each lane.
//
// The fit of a track corrects its clusters, follows the field map and knows the direction of
// flight. That of a piece can do none of this, and has wider errors instead.
#ifndef GPURECO_KERNELS_TPC_FIT_FIT_H
#define GPURECO_KERNELS_TPC_FIT_FIT_H

#include "Kernels/Tpc/fit/maps.h"
#include "Kernels/Tpc/grid/pad_cluster.h"
#include "Kernels/Tpc/kernels/material.h"

// The fit starts from the estimate, with errors so wide that the estimate only guides it.
GR_DEFINE float prior_direction_variance = 0.15F * 0.15F;
GR_DEFINE float prior_q_over_pt_share = 0.3F;

/// The material goes by the estimate's momentum until the fit knows better, which it does once its
/// error is this share of the prior's. It looks every so many rows.
GR_DEFINE float estimate_error_share = 0.05F;
enum { fit_rows_per_material = 16 };

enum { fit_rows_per_field = 4 };

/// A fused cluster lies between two tracks, and on the same side of each for many rows.
GR_DEFINE float fused_variance_scale = 9.0F;

/// After so many outliers in a row it is the fit that is off, and it takes the next cluster.
enum { max_outlier_run = 2 };

/// Waiting for memory is most of a step, so the fit reads its entries so many rows ahead, and its
/// cluster one row ahead.
enum { entries_ahead = 4 };

typedef struct Fit {
  State state;
  Material material;
  Turning turning;
  vfloat shift;
  vfloat way;                   ///< -1 for a cosmic that flew inward, and otherwise 1.
  vint cursor;                  ///< Into the table, on the row that is read next.
  vint stride;                  ///< Of the cursor, from row to row.
  vint rows_left;               ///< 0 in an unused lane.
  vint entries[entries_ahead];  ///< Of the coming rows.
  vint point, place;            ///< Of the first of these.
  vint wedge;
  vint outlier_run;
  vint used;  ///< Clusters that were no outliers.
  vfloat error_scale;
  vfloat chi2;
  vfloat estimate_variance;  ///< Of q/pT.
  u32 rows_done;
} Fit;

/// What the fit met on one row.
typedef struct Crossing {
  vmask found, used;
  vint cluster;  ///< Of the grid.
  Hits hit;
  PadCluster shape;    ///< Only in a time frame.
  vfloat error_scale;  ///< The track's, or more for a fused cluster.
  Step step;
  Resolution resolution;
} Crossing;

/// Adding zero drops the sign of a zero, the one thing that can depend on the other lanes.
GR_FN float result_of(vfloat x, u32 lane) { return lane_of(x, lane) + 0.0F; }

GR_FN Fit empty_fit(void) {
  Fit fit;
  fit.state.x = fit.chi2 = fit.shift = splat(0.0F);
  GR_UNROLL for (int i = 0; i < parameter_count; ++i) fit.state.p[i] = splat(0.0F);
  fit.error_scale = fit.way = splat(1.0F);
  vsym_zero(fit.state.c, parameter_count);
  fit.cursor = fit.stride = fit.rows_left = fit.wedge = fit.outlier_run = fit.used = splat_int(0);
  return fit;
}

/// Gives a lane its work: a candidate, from one of its clusters to another.
GR_FN void assign_lane(Fit* fit, u32 lane, Grid grid, Estimate estimate, u32 candidate,
                       u32 from_row, u32 to_row, float error_scale, float field) {
  const u32 rows = grid.geometry->rows;
  const float q_over_pt = field == 0.0F ? unmeasured_q_over_pt : estimate.curvature / field;
  const float sagitta_per_q_over_pt = abs_f(field) * estimate.length * estimate.length / 8.0F;
  const float error = min_f(prior_q_over_pt_share * abs_f(q_over_pt) +
                                grid.cuts->prior_sagitta / max_f(sagitta_per_q_over_pt, 1e-6F),
                            max_q_over_pt);
  set_lane(&fit->state.x, lane, estimate.start.x);
  set_lane(&fit->state.p[p_y], lane, estimate.start.y);
  set_lane(&fit->state.p[p_z], lane, estimate.start.z);
  set_lane(&fit->state.p[p_sin_phi], lane, estimate.sin_phi);
  set_lane(&fit->state.p[p_tan_lambda], lane, estimate.tan_lambda);
  set_lane(&fit->state.p[p_q_over_pt], lane, q_over_pt);
  set_lane(&fit->state.c[sym_at(p_q_over_pt, p_q_over_pt)], lane, error * error);
  set_lane(&fit->error_scale, lane, error_scale);
  set_int_lane(&fit->wedge, lane, (int)estimate.start.wedge);
  set_int_lane(&fit->cursor, lane, (int)(column_start(rows, candidate) + row_offset(from_row)));
  set_int_lane(&fit->stride, lane, (from_row < to_row ? 1 : -1) * (int)row_offset(1));
  set_int_lane(&fit->rows_left, lane, (int)(max_u(from_row, to_row) - min_u(from_row, to_row)) + 1);
}

/// Gives a lane a track's first leg, from the outside in or from the inside out.
GR_FN void assign_leg(Fit* fit, u32 lane, Grid grid, GR_GLOBAL const Maps* maps,
                      GR_GLOBAL const Entry* table, Leg leg, bool outward,
                      GR_CONSTANT const Parameters* parameters) {
  const u32 from_row = outward ? leg.first_row : leg.last_row;
  const u32 to_row = outward ? leg.last_row : leg.first_row;
  GR_GLOBAL const Entry* column = table + column_start(grid.geometry->rows, leg.piece);
  assign_lane(fit, lane, grid, corrected_estimate(grid, maps, column, from_row, to_row, leg.shift),
              leg.piece, from_row, to_row, leg.error_scale, parameters->field);
  set_lane(&fit->shift, lane, leg.shift);
  if (parameters->are_cosmics != 0 && leg.starts_outside != 0) set_lane(&fit->way, lane, -1.0F);
}

GR_FN void turn_to_wedge(Fit* fit, GR_GLOBAL const Geometry* geometry, vint wedge) {
  const vmask turns = wedge != fit->wedge;
  if (!any_lane(turns)) return;
  const vfloat cos_from = gather_floats(geometry->cos_alpha, fit->wedge);
  const vfloat sin_from = gather_floats(geometry->sin_alpha, fit->wedge);
  const vfloat cos_to = gather_floats(geometry->cos_alpha, wedge);
  const vfloat sin_to = gather_floats(geometry->sin_alpha, wedge);
  rotate(&fit->state, turns ? cos_to * cos_from + sin_to * sin_from : splat(1.0F),
         turns ? sin_to * cos_from - cos_to * sin_from : splat(0.0F), fit->turning.phi);
  fit->wedge = wedge;
}

/// Half of the scattering acts before the step, which gets long gaps about right.
GR_FN Step fly(Fit* fit, vfloat dx, vfloat scattering, bool knows_way) {
  State* state = &fit->state;
  const Step step = plan_step(state, dx, fit->turning.phi);
  const vfloat half_scattering = 0.5F * scattering * vabs(step.arc);
  scatter(state, half_scattering);
  propagate(state, &step, fit->turning.phi);
  scatter(state, half_scattering);
  if (knows_way) {
    lose_energy(state, fit->material, fit->way * step.arc);
  } else {
    blur_energy(state, fit->material, vabs(step.arc));
  }
  return step;
}

/// Returns the lanes that used their cluster.
GR_FN vmask fit_cluster(Fit* fit, vmask found, vfloat y, vfloat z, Resolution resolution,
                        float outlier_chi2) {
  State* state = &fit->state;
  const vfloat dy = y - state->p[p_y];
  const vfloat dz = z - state->p[p_z];
  const vfloat variance_y = state->c[sym_at(p_y, p_y)] + resolution.y;
  const vfloat variance_z = state->c[sym_at(p_z, p_z)] + resolution.z;
  const vmask agrees =
      dy * dy * variance_z + dz * dz * variance_y < outlier_chi2 * variance_y * variance_z;
  const vmask use = found & (agrees | (fit->outlier_run >= (int)max_outlier_run));
  fit->outlier_run = (found & agrees) ? splat_int(0) : fit->outlier_run + count_of(found);
  fit->used += count_of(use);
  fit->chi2 += update(state, p_y, y, resolution.y, use);
  fit->chi2 += update(state, p_z, z, resolution.z, use);
  keep_in_range(state);
  return use;
}

/// The entry of the row that lies so many ahead.
GR_FN vint read_entry(Fit* fit, GR_GLOBAL const Entry* table, int ahead) {
  const vint entry = gather_ints(&table->bits, fit->cursor);
  fit->cursor += fit->rows_left > ahead + 1 ? fit->stride : splat_int(0);
  return entry;
}

GR_FN vint cluster_or_first(vint entries) {
  return entries >= 0 ? clusters_of(entries) : splat_int(0);
}

/// A lane without a cluster on the next row gets some cluster that exists.
GR_FN void read_cluster(Fit* fit, Grid grid) {
  const vint cluster = fit->rows_left > 0 ? cluster_or_first(fit->entries[0]) : splat_int(0);
  fit->point = gather_ints((GR_GLOBAL const int*)grid.points, cluster);
  fit->place = gather_ints((GR_GLOBAL const int*)grid.places, cluster);
}

GR_FN void start_fit(Fit* fit, Grid grid, GR_GLOBAL const Entry* table,
                     GR_CONSTANT const Parameters* parameters) {
  GR_GLOBAL const Geometry* geometry = grid.geometry;
  GR_UNROLL for (int k = 0; k < entries_ahead; ++k) fit->entries[k] = read_entry(fit, table, k);
  read_cluster(fit, grid);
  State* state = &fit->state;
  keep_in_range(state);
  const vfloat tan_lambda = state->p[p_tan_lambda];
  state->c[sym_at(p_y, p_y)] = state->c[sym_at(p_z, p_z)] =
      splat(geometry->cuts.prior_position_variance);
  state->c[sym_at(p_sin_phi, p_sin_phi)] = splat(prior_direction_variance);
  state->c[sym_at(p_tan_lambda, p_tan_lambda)] =
      prior_direction_variance * (1.0F + tan_lambda * tan_lambda);
  fit->material = material_for(geometry, parameters->mass, tan_lambda,
                               state->p[p_q_over_pt] * state->p[p_q_over_pt]);
  fit->turning.phi = splat(parameters->field);
  fit->turning.lambda = splat(0.0F);
  fit->estimate_variance =
      estimate_error_share * estimate_error_share * state->c[sym_at(p_q_over_pt, p_q_over_pt)];
  fit->rows_done = 0;
}

GR_FN void refresh_material(Fit* fit, GR_GLOBAL const Geometry* geometry, float mass) {
  const State* state = &fit->state;
  const vmask better = state->c[sym_at(p_q_over_pt, p_q_over_pt)] < fit->estimate_variance;
  const Material fitted = material_for(geometry, mass, state->p[p_tan_lambda],
                                       state->p[p_q_over_pt] * state->p[p_q_over_pt]);
  fit->material.scattering = better ? fitted.scattering : fit->material.scattering;
  fit->material.loss = better ? fitted.loss : fit->material.loss;
}

GR_FN bool has_rows_left(const Fit* fit) { return any_lane(fit->rows_left > 0); }

GR_FN Crossing next_crossing(Fit* fit, Grid grid, GR_GLOBAL const Entry* table) {
  Crossing crossing;
  crossing.found = (fit->rows_left > 0) & (fit->entries[0] >= 0);
  crossing.cluster = crossing.found ? clusters_of(fit->entries[0]) : splat_int(0);
  crossing.error_scale = (crossing.found & are_fused(fit->entries[0]))
                             ? fit->error_scale * fused_variance_scale
                             : fit->error_scale;
  const vint point = fit->point;
  const vint place = fit->place;
  const vint later =
      fit->rows_left > 0 ? cluster_or_first(fit->entries[entries_ahead - 1]) : splat_int(0);
  expect_gather(&grid.points->bits, later);
  expect_gather(&grid.places->bits, later);
  GR_UNROLL for (int k = 1; k < entries_ahead; ++k) fit->entries[k - 1] = fit->entries[k];
  fit->entries[entries_ahead - 1] = read_entry(fit, table, entries_ahead);
  fit->rows_left -= 1;
  read_cluster(fit, grid);
  crossing.hit.row = (place >> (int)row_shift) & (int)(max_rows - 1);
  crossing.hit.wedge = (place >> (int)x_bits) & (int)wedge_mask;
  crossing.hit.x = grid.is_continuous ? gather_floats(grid.geometry->row_x, crossing.hit.row)
                                      : to_floats(place & (int)x_mask) * grid.geometry->x_unit;
  crossing.hit.y = y_of_points(grid, point);
  crossing.hit.z = z_of_points(grid, point);
  const PadCluster no_shape = {splat(0.0F), splat(0.0F), splat(0.0F), splat(0.0F)};
  crossing.shape = no_shape;
  if (grid.is_continuous) {
    crossing.shape = pad_cluster_of(grid.geometry, place, crossing.hit.row, crossing.hit.y);
  }
  return crossing;
}

/// The drift that sets a cluster's errors, for a track at this z of the grid. A time frame's
/// cluster brings its own errors instead.
GR_FN vfloat drifts_of(Grid grid, vfloat z) {
  return grid.is_continuous ? splat(0.0F) : drifts_at(grid, z);
}

/// Of a cluster, for a track that has just taken `step`.
GR_FN Resolution resolution_of(Grid grid, const Crossing* crossing, const State* track,
                               const Step* step, vfloat drift) {
  Resolution resolution = resolution_for(
      grid.geometry, track, step, drift,
      gather_floats(grid.geometry->pad_length, crossing->hit.row), crossing->error_scale);
  if (grid.is_continuous) {
    const Resolution added = added_variances(grid.geometry, &crossing->shape, crossing->hit.row);
    resolution.y += crossing->error_scale * added.y;
    resolution.z += crossing->error_scale * added.z;
  }
  return resolution;
}

/// Takes each lane to its next row, and leaves its state there, heading outward. A piece has no
/// `maps`.
GR_FN Crossing reach_row(Fit* fit, Grid grid, GR_CONSTANT const Parameters* parameters,
                         GR_GLOBAL const Maps* maps, GR_GLOBAL const Entry* table, bool is_track) {
  GR_GLOBAL const Geometry* geometry = grid.geometry;
  State* state = &fit->state;
  const bool has_field = is_track && maps->field_start != 0;
  if (has_field && fit->rows_done % fit_rows_per_field == 0) {
    fit->turning = turning_at(maps, state, parameters->field);
  }
  if (++fit->rows_done % fit_rows_per_material == 0)
    refresh_material(fit, geometry, parameters->mass);
  Crossing crossing = next_crossing(fit, grid, table);
  const bool is_corrected = is_track && grid.gap != 0.0F;
  if (is_corrected) correct(&crossing.hit, geometry, maps, fit->shift);
  vfloat scattering = fit->material.scattering;
  if (!is_track && parameters->bending.is_present != 0) {
    scattering += bending_on(&parameters->bending, state, crossing.hit.row);
  }
  turn_to_wedge(fit, geometry, crossing.found ? crossing.hit.wedge : fit->wedge);
  crossing.step =
      fly(fit, crossing.found ? crossing.hit.x - state->x : splat(0.0F), scattering, is_track);
  if (has_field) turn_dip(state, fit->turning.lambda * state->p[p_q_over_pt] * crossing.step.arc);
  crossing.resolution =
      resolution_of(grid, &crossing, state, &crossing.step,
                    drifts_of(grid, is_corrected ? vabs(state->p[p_z]) + grid.gap : state->p[p_z]));
  return crossing;
}

/// The same, and takes in the cluster.
GR_FN Crossing fit_row(Fit* fit, Grid grid, GR_CONSTANT const Parameters* parameters,
                       GR_GLOBAL const Maps* maps, GR_GLOBAL const Entry* table, bool is_track) {
  Crossing crossing = reach_row(fit, grid, parameters, maps, table, is_track);
  crossing.used = fit_cluster(fit, crossing.found, crossing.hit.y, crossing.hit.z,
                              crossing.resolution, parameters->outlier_chi2);
  return crossing;
}

#endif
