// The Kalman fit of a candidate's clusters between two rows, inward or outward in each lane.
#ifndef GPURECO_KERNELS_TPC_FIT_FIT_H
#define GPURECO_KERNELS_TPC_FIT_FIT_H

#include "Kernels/Tpc/find/estimate.h"
#include "Kernels/Tpc/kernels/material.h"

// The fit starts from the estimate, with errors so wide that the estimate only guides it.
GR_DEFINE float prior_direction_variance = 0.15F * 0.15F;
GR_DEFINE float prior_q_over_pt_share = 0.3F;

/// The material goes by the estimate's momentum until the fit knows better, which it does once its
/// error is this share of the prior's. It looks every so many rows.
GR_DEFINE float estimate_error_share = 0.05F;
enum { fit_rows_per_material = 16 };

/// A fused cluster lies between two tracks, and on the same side of each for many rows.
GR_DEFINE float fused_variance_scale = 9.0F;

/// After so many outliers in a row it is the fit that is off, and it takes the next cluster.
enum { max_outlier_run = 2 };

typedef struct Fit {
  State state;
  Material material;
  vint cursor;     ///< Into the table.
  vint stride;     ///< Of the cursor, from row to row.
  vint rows_left;  ///< 0 in an unused lane.
  vint wedge;
  vint outlier_run;
  vint used;  ///< Clusters that were no outliers.
  vfloat error_scale;
  vfloat chi2;
} Fit;

/// Adding zero drops the sign of a zero, the one thing that can depend on the other lanes.
GR_FN float result_of(vfloat x, u32 lane) { return lane_of(x, lane) + 0.0F; }

GR_FN Fit empty_fit(void) {
  Fit fit;
  fit.state.x = fit.chi2 = splat(0.0F);
  GR_UNROLL for (int i = 0; i < parameter_count; ++i) fit.state.p[i] = splat(0.0F);
  fit.error_scale = splat(1.0F);
  vsym_zero(fit.state.c, parameter_count);
  fit.cursor = fit.stride = fit.rows_left = fit.wedge = fit.outlier_run = fit.used = splat_int(0);
  return fit;
}

/// Gives a lane its work: a candidate, from one of its clusters to another.
GR_FN void assign_lane(Fit* fit, u32 lane, Grid grid, GR_GLOBAL const Entry* table, u32 candidate,
                       u32 from_row, u32 to_row, float error_scale, float field) {
  const u32 rows = grid.geometry->rows;
  const Estimate estimate =
      initial_estimate(grid, table + column_start(rows, candidate), from_row, to_row);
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

GR_FN void turn_to_wedge(Fit* fit, GR_GLOBAL const Geometry* geometry, vint wedge, float field) {
  const vmask turns = wedge != fit->wedge;
  if (!any_lane(turns)) return;
  const vfloat cos_from = gather_floats(geometry->cos_alpha, fit->wedge);
  const vfloat sin_from = gather_floats(geometry->sin_alpha, fit->wedge);
  const vfloat cos_to = gather_floats(geometry->cos_alpha, wedge);
  const vfloat sin_to = gather_floats(geometry->sin_alpha, wedge);
  rotate(&fit->state, turns ? cos_to * cos_from + sin_to * sin_from : splat(1.0F),
         turns ? sin_to * cos_from - cos_to * sin_from : splat(0.0F), field);
  fit->wedge = wedge;
}

/// Half of the scattering acts before the step, which gets long gaps about right.
GR_FN Step fly(Fit* fit, vfloat dx, float field, bool flew_outward) {
  State* state = &fit->state;
  const Step step = plan_step(state, dx, field);
  const vfloat half_scattering = 0.5F * fit->material.scattering * vabs(step.arc);
  scatter(state, half_scattering);
  propagate(state, &step, field);
  scatter(state, half_scattering);
  if (flew_outward) {
    lose_energy(state, fit->material, step.arc);
  } else {
    blur_energy(state, fit->material, vabs(step.arc));
  }
  return step;
}

GR_FN void fit_cluster(Fit* fit, vmask found, vfloat y, vfloat z, Resolution resolution,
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
}

GR_FN void start_fit(Fit* fit, GR_GLOBAL const Geometry* geometry, float mass) {
  State* state = &fit->state;
  keep_in_range(state);
  const vfloat tan_lambda = state->p[p_tan_lambda];
  state->c[sym_at(p_y, p_y)] = state->c[sym_at(p_z, p_z)] =
      splat(geometry->cuts.prior_position_variance);
  state->c[sym_at(p_sin_phi, p_sin_phi)] = splat(prior_direction_variance);
  state->c[sym_at(p_tan_lambda, p_tan_lambda)] =
      prior_direction_variance * (1.0F + tan_lambda * tan_lambda);
  fit->material =
      material_for(geometry, mass, tan_lambda, state->p[p_q_over_pt] * state->p[p_q_over_pt]);
}

GR_FN void refresh_material(Fit* fit, GR_GLOBAL const Geometry* geometry, float mass,
                            vfloat estimate_variance) {
  const State* state = &fit->state;
  const vmask better = state->c[sym_at(p_q_over_pt, p_q_over_pt)] < estimate_variance;
  const Material fitted = material_for(geometry, mass, state->p[p_tan_lambda],
                                       state->p[p_q_over_pt] * state->p[p_q_over_pt]);
  fit->material.scattering = better ? fitted.scattering : fit->material.scattering;
  fit->material.loss = better ? fitted.loss : fit->material.loss;
}

/// Leaves each lane's state at its last cluster, heading outward. With `flew_outward` the energy
/// loss is corrected for; without, it only widens the errors.
GR_FN void run_fit(Fit* fit, Grid grid, GR_CONSTANT const Parameters* parameters,
                   GR_GLOBAL const Entry* table, bool flew_outward) {
  GR_GLOBAL const Geometry* geometry = grid.geometry;
  start_fit(fit, geometry, parameters->mass);
  const vfloat estimate_variance =
      estimate_error_share * estimate_error_share * fit->state.c[sym_at(p_q_over_pt, p_q_over_pt)];
  for (u32 done = 1; any_lane(fit->rows_left > 0); ++done, fit->rows_left -= 1) {
    if (done % fit_rows_per_material == 0) {
      refresh_material(fit, geometry, parameters->mass, estimate_variance);
    }
    const vint entry = gather_ints(&table->bits, fit->cursor);
    const vmask found = (fit->rows_left > 0) & (entry >= 0);
    fit->cursor += fit->rows_left > 1 ? fit->stride : splat_int(0);
    const vint later =
        gather_ints(&table->bits, fit->rows_left > 4 ? fit->cursor + 3 * fit->stride : fit->cursor);
    expect_gather(&grid.points->bits, later >= 0 ? clusters_of(later) : splat_int(0));
    expect_gather(&grid.places->bits, later >= 0 ? clusters_of(later) : splat_int(0));
    const vint index = found ? clusters_of(entry) : splat_int(0);
    const vint point = gather_ints((GR_GLOBAL const int*)grid.points, index);
    const vint place = gather_ints((GR_GLOBAL const int*)grid.places, index);
    const vint row = (place >> (int)row_shift) & (int)(max_rows - 1);
    const vfloat x = to_floats(place & (int)x_mask) * geometry->x_unit;
    turn_to_wedge(fit, geometry, found ? (place >> (int)x_bits) & (int)wedge_mask : fit->wedge,
                  parameters->field);
    const Step step =
        fly(fit, found ? x - fit->state.x : splat(0.0F), parameters->field, flew_outward);
    fit_cluster(fit, found, y_of_points(geometry, point), z_of_points(geometry, point),
                resolution_for(
                    geometry, &fit->state, &step, gather_floats(geometry->pad_length, row),
                    are_fused(entry) ? fit->error_scale * fused_variance_scale : fit->error_scale),
                parameters->outlier_chi2);
  }
}

#endif
