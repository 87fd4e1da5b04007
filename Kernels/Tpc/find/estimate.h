// An initial estimate of a helix, from three clusters of a candidate.
#ifndef GPURECO_KERNELS_TPC_FIND_ESTIMATE_H
#define GPURECO_KERNELS_TPC_FIND_ESTIMATE_H

#include "Base/kernel/maths.h"
#include "Kernels/Tpc/find/candidates.h"

/// Heading outward, at one of the two ends.
typedef struct Estimate {
  Hit start;
  float sin_phi, tan_lambda;
  float curvature;  ///< 1/cm
  float length;     ///< In the transverse plane.
} Estimate;

GR_FN float cos_phi_of(Estimate estimate) {
  return sqrt_f(max_f(1.0F - estimate.sin_phi * estimate.sin_phi, 0.0F));
}

typedef struct Chord {
  float x, y, length;
} Chord;

GR_FN Hit in_wedge(GR_GLOBAL const Geometry* geometry, Hit hit, u32 wedge) {
  const float x = hit.x * geometry->cos_alpha[hit.wedge] - hit.y * geometry->sin_alpha[hit.wedge];
  const float y = hit.y * geometry->cos_alpha[hit.wedge] + hit.x * geometry->sin_alpha[hit.wedge];
  const Hit turned = {x * geometry->cos_alpha[wedge] + y * geometry->sin_alpha[wedge],
                      y * geometry->cos_alpha[wedge] - x * geometry->sin_alpha[wedge], hit.z,
                      wedge};
  return turned;
}

GR_FN Chord chord_between(Hit from, Hit to) {
  const float shortest = 0.01F;
  Chord chord = {to.x - from.x, to.y - from.y, 0.0F};
  chord.length = max_f(sqrt_f(chord.x * chord.x + chord.y * chord.y), shortest);
  return chord;
}

/// The sine of half the angle by which a circle turns over a chord.
GR_FN float half_turn(Chord chord, float curvature) {
  return clamp_f(0.5F * curvature * chord.length, -1.0F, 1.0F);
}

GR_FN float arc_over(Chord chord, float curvature) {
  const float squared = half_turn(chord, curvature) * half_turn(chord, curvature);
  return chord.length * (1.0F + squared * (1.0F / 6 + squared * 0.1F));
}

/// The cluster nearest to the middle of two rows, strictly between them if there is one.
GR_FN int middle_cluster(GR_GLOBAL const Entry* column, u32 from_row, u32 to_row) {
  const u32 low = min_u(from_row, to_row);
  const u32 middle = (from_row + to_row) / 2;
  for (u32 off = 0; middle - off > low; ++off) {
    if (cluster_on(column, middle - off) != none) return cluster_on(column, middle - off);
    if (cluster_on(column, middle + off + 1) != none) return cluster_on(column, middle + off + 1);
  }
  return cluster_on(column, low);
}

/// The helix at `start`, from three points in the order of their rows.
GR_FN Estimate estimate_from(GR_GLOBAL const Geometry* geometry, Hit start, Hit middle, Hit end,
                             bool is_outward) {
  middle = in_wedge(geometry, middle, start.wedge);
  end = in_wedge(geometry, end, start.wedge);
  const Chord near = chord_between(start, middle);
  const Chord far = chord_between(middle, end);
  const float curvature = 2.0F * (near.x * far.y - near.y * far.x) /
                          (near.length * far.length * chord_between(start, end).length);
  const float turn = half_turn(near, curvature);
  const float length = arc_over(near, curvature) + arc_over(far, curvature);
  const float outward = is_outward ? 1.0F : -1.0F;
  const Estimate estimate = {
      start, outward * (near.y * sqrt_f(1.0F - turn * turn) - near.x * turn) / near.length,
      outward * (end.z - start.z) / length, outward * curvature, length};
  return estimate;
}

/// The helix at `from_row`. The candidate has clusters on that row and on `to_row`.
GR_FN Estimate initial_estimate(Grid grid, GR_GLOBAL const Entry* column, u32 from_row,
                                u32 to_row) {
  return estimate_from(grid.geometry, hit_at(grid, cluster_on(column, from_row)),
                       hit_at(grid, middle_cluster(column, from_row, to_row)),
                       hit_at(grid, cluster_on(column, to_row)), from_row < to_row);
}

/// The z that the helix would have at its start, had it come from the origin.
GR_FN float z_from_origin(Estimate estimate) {
  const Hit origin = {0.0F, 0.0F, 0.0F, 0};
  const Chord chord = chord_between(origin, estimate.start);
  const float sine = abs_f(half_turn(chord, estimate.curvature));
  return estimate.tan_lambda * chord.length * (sine < 0.01F ? 1.0F : asin_f(sine) / sine);
}

/// Whether the whole circle lies within this distance of the beam line.
GR_FN bool curls_within(Estimate estimate, float radius) {
  // The centre's position, times the curvature: that also holds for a straight line.
  const float x = estimate.curvature * estimate.start.x - estimate.sin_phi;
  const float y = estimate.curvature * estimate.start.y + cos_phi_of(estimate);
  return sqrt_f(x * x + y * y) + 1.0F < radius * abs_f(estimate.curvature);
}

#endif
