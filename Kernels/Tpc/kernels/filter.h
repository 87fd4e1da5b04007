// The Kalman filter, for one track in each lane.
//
// A lane that must sit out an operation gets a step of zero length, an angle of zero or a weight of
// zero. These leave its bits as they are, so no track depends on its neighbours in the pack.
#ifndef GPURECO_KERNELS_TPC_KERNELS_FILTER_H
#define GPURECO_KERNELS_TPC_KERNELS_FILTER_H

#include "Base/kernel/symmetric.h"

/// The five parameters of a helix where it crosses a plane of constant x, heading towards +x.
enum { p_y, p_z, p_sin_phi, p_tan_lambda, p_q_over_pt, parameter_count };
enum { covariance_count = GR_SYM_SIZE(parameter_count) };

// The parameters are held in these ranges, so that nothing overflows on nonsense.
GR_DEFINE float max_sin_phi = 0.995F;
GR_DEFINE float max_tan_lambda = 50.0F;
GR_DEFINE float max_q_over_pt = 200.0F;

typedef struct State {
  vfloat x;
  vfloat p[parameter_count];
  vfloat c[covariance_count];  ///< The covariance's lower triangle, row by row.
} State;

GR_FN vfloat cos_from_sin(vfloat sine) { return vsqrt(1.0F - sine * sine); }

GR_FN void keep_in_range(State* state) {
  state->p[p_sin_phi] = vclamp(state->p[p_sin_phi], -max_sin_phi, max_sin_phi);
  state->p[p_tan_lambda] = vclamp(state->p[p_tan_lambda], -max_tan_lambda, max_tan_lambda);
  state->p[p_q_over_pt] = vclamp(state->p[p_q_over_pt], -max_q_over_pt, max_q_over_pt);
}

// Every Jacobian here is a product of these two.
GR_FN void shear(State* state, int i, int j, vfloat factor) {
  vsym_shear(state->c, parameter_count, i, j, factor);
}
GR_FN void stretch(State* state, int i, vfloat factor) {
  vsym_stretch(state->c, parameter_count, i, factor);
}

/// The way along the helix to another plane.
typedef struct Step {
  vfloat dx;
  vfloat sin_phi;      ///< On arrival.
  vfloat per_cos_phi;  ///< On arrival.
  vfloat chord_slope;  ///< dy / dx
  vfloat arc;          ///< In the transverse plane, with the sign of dx.
  vfloat dy_per_sin_phi;
} Step;

/// A helix that turns back before the plane arrives at the steepest angle allowed.
GR_FN Step plan_step(const State* state, vfloat dx, vfloat field) {
  const vfloat curvature = state->p[p_q_over_pt] * field;
  const vfloat sin_from = state->p[p_sin_phi];
  const vfloat cos_from = cos_from_sin(sin_from);
  Step step;
  step.dx = dx;
  step.sin_phi = vclamp(sin_from + curvature * dx, -max_sin_phi, max_sin_phi);
  const vfloat cos_to = cos_from_sin(step.sin_phi);
  // One division serves three quotients.
  const vfloat cos_sum = cos_from + cos_to;
  const vfloat inverse = 1.0F / (cos_from * cos_to * cos_sum);
  step.chord_slope = (sin_from + step.sin_phi) * (cos_from * cos_to) * inverse;
  step.per_cos_phi = cos_from * cos_sum * inverse;
  // With the turning angle t, `ahead` is R sin t. The series is that of t / sin t in 1 - cos t.
  const vfloat ahead = dx * (cos_from + sin_from * step.chord_slope);
  const vfloat bend = 1.0F - (cos_from * cos_to + sin_from * step.sin_phi);
  step.arc = ahead * (1.0F + bend * (1.0F / 3 + bend * (2.0F / 15 + bend * 0.1F)));
  step.dy_per_sin_phi = ahead * cos_sum * inverse;
  return step;
}

GR_FN void propagate(State* state, const Step* step, vfloat field) {
  const vfloat tan_lambda = state->p[p_tan_lambda];
  const vfloat slope = step->chord_slope;
  const vfloat dy_per_q_over_pt =
      (0.5F * field) * step->dx * step->dx * (1.0F + slope * slope) * step->per_cos_phi;
  // A track that is moved sideways also runs further, and so rises more.
  const vfloat dz_per_dy = tan_lambda * 0.5F * (state->p[p_sin_phi] + step->sin_phi);
  shear(state, p_y, p_sin_phi, step->dy_per_sin_phi);
  shear(state, p_y, p_q_over_pt, dy_per_q_over_pt);
  shear(state, p_z, p_sin_phi, dz_per_dy * step->dy_per_sin_phi);
  shear(state, p_z, p_q_over_pt, dz_per_dy * dy_per_q_over_pt);
  shear(state, p_z, p_tan_lambda, step->arc);
  shear(state, p_sin_phi, p_q_over_pt, step->dx * field);
  state->x += step->dx;
  state->p[p_y] += step->dx * slope;
  state->p[p_z] += step->arc * tan_lambda;
  state->p[p_sin_phi] = step->sin_phi;
}

/// The cosine of the track's angle in a frame that is turned anticlockwise by the given angle.
GR_FN vfloat cos_phi_after(const State* state, vfloat cos_angle, vfloat sin_angle) {
  return cos_from_sin(state->p[p_sin_phi]) * cos_angle + state->p[p_sin_phi] * sin_angle;
}

/// Goes over to a frame that is turned anticlockwise by the given angle.
GR_FN void rotate(State* state, vfloat cos_angle, vfloat sin_angle, vfloat field) {
  const float least_cos_phi = 0.05F;
  const vfloat x = state->x;
  const vfloat cos_from = cos_from_sin(state->p[p_sin_phi]);
  const vfloat cos_to = vmax(cos_phi_after(state, cos_angle, sin_angle), splat(least_cos_phi));
  state->x = x * cos_angle + state->p[p_y] * sin_angle;
  state->p[p_y] = state->p[p_y] * cos_angle - x * sin_angle;
  state->p[p_sin_phi] = state->p[p_sin_phi] * cos_angle - cos_from * sin_angle;
  keep_in_range(state);
  // A track that is off in the old y starts off the new plane, and has to get there first.
  stretch(state, p_sin_phi, cos_to / cos_from);
  shear(state, p_sin_phi, p_y, state->p[p_q_over_pt] * -field * sin_angle);
  shear(state, p_z, p_y, -state->p[p_tan_lambda] * sin_angle / cos_to);
  stretch(state, p_y, cos_from / cos_to);
}

/// Where `sign` is -1: the same helix flown the other way, in a frame turned by half a circle.
GR_FN void reverse(State* state, vfloat sign) {
  state->x *= sign;
  state->p[p_y] *= sign;
  state->p[p_tan_lambda] *= sign;
  state->p[p_q_over_pt] *= sign;
  stretch(state, p_y, sign);
  stretch(state, p_tan_lambda, sign);
  stretch(state, p_q_over_pt, sign);
}

/// Takes in a measurement of parameter i, in the lanes of `use`. Returns its chi2 there, else 0.
GR_FN vfloat update(State* state, int i, vfloat value, vfloat variance, vmask use) {
  return vsym_update(state->c, parameter_count, state->p, i, value, variance, use);
}

#endif
