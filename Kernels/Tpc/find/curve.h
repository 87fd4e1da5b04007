// A least-squares fit of three terms in y and two in z, to which clusters can be added and from
// which they can be taken away. That makes it cheap to try every row as the place of a break.
#ifndef GPURECO_KERNELS_TPC_FIND_CURVE_H
#define GPURECO_KERNELS_TPC_FIND_CURVE_H

#include "Base/kernel/symmetric.h"
#include "Kernels/Tpc/grid/grid.h"

enum { y_terms = 3, z_terms = 2 };

/// The terms are of the order of 1. Those of z are the first two of y.
typedef struct Sample {
  float terms[y_terms];
  float y, z;
  float weight_y, weight_z;
} Sample;

/// The normal equations.
typedef struct Curve {
  float matrix_y[GR_SYM_SIZE(y_terms)], matrix_z[GR_SYM_SIZE(z_terms)];
  float sums_y[y_terms], sums_z[z_terms];
} Curve;

typedef struct Solution {
  float y[y_terms], z[z_terms];
  float explained;  ///< By how much it lowers the samples' chi2.
} Solution;

/// A faint prior keeps the equations solvable with any number of samples.
GR_FN Curve empty_curve(void) {
  const float prior = 1e-3F;
  const Curve curve = {{prior, 0.0F, prior, 0.0F, 0.0F, prior},
                       {prior, 0.0F, prior},
                       {0.0F, 0.0F, 0.0F},
                       {0.0F, 0.0F}};
  return curve;
}

/// With the weights of a cluster on this row and at this z, for a track of these slopes.
GR_FN Sample empty_sample(Grid grid, u32 row, float z, float slope_y, float slope_z) {
  GR_GLOBAL const Geometry* geometry = grid.geometry;
  const float drift = drift_at(grid, z);
  const Sample sample = {
      {1.0F, 0.0F, 0.0F},
      0.0F,
      0.0F,
      1.0F / variance_of(geometry->error_y, drift, geometry->pad_length[row], slope_y),
      1.0F / variance_of(geometry->error_z, drift, geometry->pad_length[row], slope_z)};
  return sample;
}

GR_FN float chi2_of(Sample sample) {
  return sample.y * sample.y * sample.weight_y + sample.z * sample.z * sample.weight_z;
}

/// With a factor of -2, this flips the sign of a sample that the curve has.
GR_FN void add_values(Curve* curve, Sample sample, float factor) {
  GR_UNROLL for (int k = 0; k < y_terms; ++k) curve->sums_y[k] +=
      factor * sample.weight_y * sample.y * sample.terms[k];
  GR_UNROLL for (int k = 0; k < z_terms; ++k) curve->sums_z[k] +=
      factor * sample.weight_z * sample.z * sample.terms[k];
}

GR_FN void add_sample(Curve* curve, Sample sample, float factor) {
  sym_add_outer(curve->matrix_y, y_terms, sample.terms, factor * sample.weight_y);
  sym_add_outer(curve->matrix_z, z_terms, sample.terms, factor * sample.weight_z);
  add_values(curve, sample, factor);
}

GR_FN Solution solve(Curve curve) {
  Solution solution;
  sym_invert(curve.matrix_y, y_terms);
  sym_invert(curve.matrix_z, z_terms);
  sym_times(curve.matrix_y, y_terms, curve.sums_y, solution.y);
  sym_times(curve.matrix_z, z_terms, curve.sums_z, solution.z);
  solution.explained = sym_quadratic(curve.matrix_y, y_terms, curve.sums_y) +
                       sym_quadratic(curve.matrix_z, z_terms, curve.sums_z);
  return solution;
}

GR_FN Sample residual_of(Sample sample, Solution solution) {
  GR_UNROLL for (int k = 0; k < y_terms; ++k) sample.y -= solution.y[k] * sample.terms[k];
  GR_UNROLL for (int k = 0; k < z_terms; ++k) sample.z -= solution.z[k] * sample.terms[k];
  return sample;
}

#endif
