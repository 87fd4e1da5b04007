// dE/dx: the charge of each cluster over its path, and the truncated mean of these.
//
// A fused cluster has too much charge, and shows by being wider than the others of its track. So a
// sample is a float whose lowest bits hold the cluster's two spreads. It is 0 if it does not count.
#ifndef GPURECO_KERNELS_TPC_FIT_IONISATION_H
#define GPURECO_KERNELS_TPC_FIT_IONISATION_H

#include "Kernels/Tpc/fit/fit.h"

/// The mean is of this share of a track's clusters, the lowest.
GR_DEFINE float truncation_share = 0.7F;

/// A cluster within so many pads of the last one has lost charge over the edge.
GR_DEFINE float edge_pads = 1.0F;

/// Nor does one count that adds so many times the base variance: it is weak, or cut off.
GR_DEFINE float doubtful_variance = 8.0F;

/// A spread is a squared width, over that of a point's charge smeared along the track's extent.
/// A point has about this share of the largest usual one.
GR_DEFINE float point_share = 0.55F;
enum { spread_bits = 6, spread_mask = (1 << spread_bits) - 1, steps_of_spread = 16 };
enum { spreads_mask = (1 << 2 * spread_bits) - 1 };

/// A cluster is taken as fused if a spread is so many times its track's mean.
GR_DEFINE float fused_spread = 1.7F;

/// Distortions stretch the depth of gas that a row sees. Two clusters of one wedge tell by how
/// much.
typedef struct RowDepth {
  vfloat stretch;
  vfloat last_row_x;
  vint last_wedge;
} RowDepth;

GR_FN RowDepth unknown_depth(void) {
  const RowDepth depth = {splat(1.0F), splat(0.0F), splat_int(none)};
  return depth;
}

/// `width` counts in usual widths, and `extent` in cm.
GR_FN vint spread_of(vfloat width, vfloat extent, float usual_width) {
  const float per_area = usual_width > 0.0F ? 1.0F / (12.0F * usual_width * usual_width) : 0.0F;
  const vfloat expected = point_share + extent * extent * per_area;
  return vindex_of((float)steps_of_spread * width * width / expected + 0.5F, spread_mask);
}

GR_FN vint ionisation_at(GR_GLOBAL const Geometry* geometry, const State* state,
                         const Crossing* crossing, RowDepth* depth) {
  const vint row = crossing->hit.row;
  const vfloat row_x = gather_floats(geometry->row_x, row);
  const vmask follows = crossing->found & (crossing->hit.wedge == depth->last_wedge);
  const vfloat stretch = crossing->step.dx / (follows ? row_x - depth->last_row_x : splat(1.0F));
  depth->stretch = follows ? vclamp(stretch, 0.5F, 2.0F) : depth->stretch;
  depth->last_row_x = crossing->found ? row_x : depth->last_row_x;
  depth->last_wedge = crossing->found ? crossing->hit.wedge : depth->last_wedge;
  const vfloat tan_lambda = state->p[p_tan_lambda];
  const vfloat arc =
      gather_floats(geometry->pad_length, row) * depth->stretch * crossing->step.per_cos_phi;
  const PadCluster* shape = &crossing->shape;
  const vfloat per_cm = shape->charge / (arc * vsqrt(1.0F + tan_lambda * tan_lambda));
  const vint y = spread_of(shape->width_y, arc * crossing->step.sin_phi, geometry->usual_width_y);
  const vint z = spread_of(shape->width_z, arc * tan_lambda, geometry->usual_width_z);
  const Resolution added = added_variances(geometry, shape, row);
  const vmask is_sound =
      (shape->pads_to_edge > edge_pads) &
      (added.y + added.z < doubtful_variance * (geometry->error_y.base + geometry->error_z.base));
  const vmask counts = crossing->used & is_sound & (per_cm > 0.0F);
  return counts ? (vbits_of(per_cm) & ~(int)spreads_mask) | y << (int)spread_bits | z
                : splat_int(0);
}

GR_FN vint spreads_y(vint samples) { return samples >> (int)spread_bits & (int)spread_mask; }
GR_FN vint spreads_z(vint samples) { return samples & (int)spread_mask; }

/// The values of a pack of tracks, by rows from the outside.
typedef struct Samples {
  GR_GLOBAL const Ionisation* column;
  vint rows;
  u32 most_rows;
  vint widest_y, widest_z;  ///< The spreads that still count.
} Samples;

GR_FN vint samples_on(const Samples* samples, u32 row) {
  const vint bits = load_ints(&samples->column[row_offset(row)].bits);
  return (int)row < samples->rows ? bits : splat_int(0);
}

GR_FN void limit_spreads(Samples* samples) {
  vint count = splat_int(0), sum_y = count, sum_z = count;
  for (u32 row = 0; row < samples->most_rows; ++row) {
    const vint bits = samples_on(samples, row);
    count += count_of(bits != 0);
    sum_y += spreads_y(bits);
    sum_z += spreads_z(bits);
  }
  const vfloat scale = fused_spread / vmax(to_floats(count), splat(1.0F));
  samples->widest_y = vindex_of(scale * to_floats(sum_y), spread_mask);
  samples->widest_z = vindex_of(scale * to_floats(sum_z), spread_mask);
}

typedef struct Below {
  vfloat count, sum;
} Below;

GR_FN Below samples_below(const Samples* samples, vfloat limit) {
  Below below = {splat(0.0F), splat(0.0F)};
  for (u32 row = 0; row < samples->most_rows; ++row) {
    const vint bits = samples_on(samples, row);
    const vfloat value = vfrom_bits(bits & ~(int)spreads_mask);
    const vmask counts = (bits != 0) & (value < limit) & (spreads_y(bits) <= samples->widest_y) &
                         (spreads_z(bits) <= samples->widest_z);
    below.count += counts ? splat(1.0F) : splat(0.0F);
    below.sum += counts ? value : splat(0.0F);
  }
  return below;
}

/// Bisection finds the value at which to cut, and the values that are still missing below it then
/// count as lying there. That needs no sort.
GR_FN vfloat truncated_mean(const Samples* samples) {
  const int bisections = 7;
  const Below all = samples_below(samples, splat(1e30F));
  const vfloat wanted = vmax(truncation_share * all.count, splat(1.0F));
  vfloat low = splat(0.0F);
  // No more than the rest of the values can lie above this.
  vfloat high = all.sum / vmax((1.0F - truncation_share) * all.count, splat(1.0F));
  Below kept = {splat(0.0F), splat(0.0F)};
  for (int i = 0; i < bisections; ++i) {
    const vfloat middle = 0.5F * (low + high);
    const Below below = samples_below(samples, middle);
    const vmask too_few = below.count <= wanted;
    kept.count = too_few ? below.count : kept.count;
    kept.sum = too_few ? below.sum : kept.sum;
    low = too_few ? middle : low;
    high = too_few ? high : middle;
  }
  return (kept.sum + (wanted - kept.count) * 0.5F * (low + high)) / wanted;
}

GR_FN void truncate_ionisation(Work work, GR_GLOBAL const Geometry* geometry,
                               GR_GLOBAL const Leg* legs, GR_GLOBAL const Ionisation* ionisation,
                               GR_GLOBAL const u32* track_count, GR_GLOBAL float* dedx) {
  GR_FOR_EACH_PACK (i, work, *track_count) {
    const vint zero = splat_int(0);
    Samples samples = {ionisation + column_start(geometry->rows, i), zero, 0, zero, zero};
    for (u32 lane = 0; lane < min_u(*track_count - i, GR_LANES); ++lane) {
      const u32 rows = legs[i + lane].last_row - legs[i + lane].first_row + 1;
      set_int_lane(&samples.rows, lane, (int)rows);
      samples.most_rows = max_u(samples.most_rows, rows);
    }
    limit_spreads(&samples);
    store_floats(dedx + i, truncated_mean(&samples));
  }
}

#endif
