// What the detector does to a track and to its clusters: scattering, energy loss, resolution.
#ifndef GPURECO_KERNELS_TPC_KERNELS_MATERIAL_H
#define GPURECO_KERNELS_TPC_KERNELS_MATERIAL_H

#include "Base/kernel/maths.h"
#include "Kernels/Tpc/kernels/data.h"
#include "Kernels/Tpc/kernels/filter.h"

/// Without a field there is no curvature to measure, and every track is given this q/pT.
GR_DEFINE float unmeasured_q_over_pt = 2.0F;

/// Where the direction of flight is unknown, so is the sign of the energy loss. It then counts as
/// noise that adds up to the true loss over this distance, cm.
GR_DEFINE float loss_noise_length = 60.0F;

/// The effects of the gas on one track, for each cm in the transverse plane.
typedef struct Material {
  vfloat scattering;  ///< The variance of the angle.
  vfloat loss;        ///< The share of the momentum.
} Material;

/// Highland's scattering, without its logarithm, and Bethe's mean ionisation loss.
GR_FN Material material_for(GR_GLOBAL const Geometry* geometry, float mass, vfloat tan_lambda,
                            vfloat q_over_pt_squared) {
  const float lowest_momentum = 0.03F;
  const float highest_momentum = 100.0F;
  const vfloat path_squared = 1.0F + tan_lambda * tan_lambda;
  const vfloat per_p2 =
      vclamp(q_over_pt_squared / path_squared, 1.0F / (highest_momentum * highest_momentum),
             1.0F / (lowest_momentum * lowest_momentum));
  const vfloat per_beta2 = 1.0F + mass * mass * per_p2;
  const vfloat logarithm = geometry->gas_logarithm - vlog(mass * mass * per_p2);
  const vfloat path = vsqrt(path_squared);
  Material material;
  material.scattering = geometry->gas_scattering * per_beta2 * per_p2 * path;
  // dp / p = dE * E / p^2
  material.loss =
      geometry->gas_stopping * (logarithm * per_beta2 - 1.0F) * vsqrt(per_beta2 * per_p2) * path;
  return material;
}

/// The variance of the angle in 1 cm that stands for the distortions on these rows.
GR_FN vfloat bending_on(GR_CONSTANT const Bending* bending, const State* state, vint rows) {
  vfloat across = splat(0.0F);
  vfloat along = splat(0.0F);
  GR_FOR_LANES (lane) {
    set_lane(&across, lane, bending->across[int_lane_of(rows, lane)]);
    set_lane(&along, lane, bending->along[int_lane_of(rows, lane)]);
  }
  const vfloat dip = state->p[p_tan_lambda] * state->p[p_tan_lambda];
  const vfloat steepness = state->p[p_sin_phi] * state->p[p_sin_phi] + dip;
  return (across + along * steepness) / (1.0F + dip);
}

/// Widens the covariance for a kick in a random direction, of this variance in each projection.
GR_FN void scatter(State* state, vfloat variance) {
  const vfloat sin_phi = state->p[p_sin_phi];
  const vfloat tan_lambda = state->p[p_tan_lambda];
  const vfloat d_tan_lambda = 1.0F + tan_lambda * tan_lambda;
  const vfloat d_q_over_pt = state->p[p_q_over_pt] * tan_lambda;
  state->c[sym_at(p_sin_phi, p_sin_phi)] += variance * d_tan_lambda * (1.0F - sin_phi * sin_phi);
  state->c[sym_at(p_tan_lambda, p_tan_lambda)] += variance * d_tan_lambda * d_tan_lambda;
  state->c[sym_at(p_tan_lambda, p_q_over_pt)] += variance * d_tan_lambda * d_q_over_pt;
  state->c[sym_at(p_q_over_pt, p_q_over_pt)] += variance * d_q_over_pt * d_q_over_pt;
}

/// For an arc in the direction of flight, or against it if negative.
GR_FN void lose_energy(State* state, Material material, vfloat arc) {
  const float largest_change = 0.2F;
  const vfloat growth = 1.0F + vclamp(material.loss * arc, -largest_change, largest_change);
  state->p[p_q_over_pt] *= growth;
  stretch(state, p_q_over_pt, growth);
}

/// For a distance flown in either direction.
GR_FN void blur_energy(State* state, Material material, vfloat distance) {
  const vfloat change = state->p[p_q_over_pt] * material.loss;
  state->c[sym_at(p_q_over_pt, p_q_over_pt)] += change * change * loss_noise_length * distance;
}

/// The variances of a cluster's y and z.
typedef struct Resolution {
  vfloat y, z;
} Resolution;

/// For a track that has just taken `step`. A longer pad sees more of an inclined track.
GR_FN Resolution resolution_for(GR_GLOBAL const Geometry* geometry, const State* state,
                                const Step* step, vfloat drift, vfloat pad_length, vfloat scale) {
  const vfloat slope_y = step->sin_phi * step->per_cos_phi;
  const vfloat slope_z = state->p[p_tan_lambda] * step->per_cos_phi;
  const ErrorModel y = geometry->error_y;
  const ErrorModel z = geometry->error_z;
  const Resolution resolution = {
      scale * (y.base + y.diffusion * drift + y.angular * pad_length * slope_y * slope_y),
      scale * (z.base + z.diffusion * drift + z.angular * pad_length * slope_z * slope_z)};
  return resolution;
}

#endif
