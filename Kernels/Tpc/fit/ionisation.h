// dE/dx: the charge of each cluster over its path, and the truncated mean of these.
#ifndef GPURECO_KERNELS_TPC_FIT_IONISATION_H
#define GPURECO_KERNELS_TPC_FIT_IONISATION_H

#include "Kernels/Tpc/fit/fit.h"

/// The mean is of this share of a track's clusters, the lowest.
GR_DEFINE float truncation_share = 0.7F;

/// A cluster within so many pads of the last one has lost charge over the edge.
GR_DEFINE float edge_pads = 1.0F;

/// Nor does one count whose shape adds so many times the base variance: it is fused, or a part.
GR_DEFINE float doubtful_variance = 8.0F;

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

GR_FN vfloat ionisation_at(GR_GLOBAL const Geometry* geometry, const State* state,
                           const Crossing* crossing, RowDepth* depth) {
  const vint row = crossing->hit.row;
  const vfloat row_x = gather_floats(geometry->row_x, row);
  const vmask follows = crossing->found & (crossing->hit.wedge == depth->last_wedge);
  const vfloat stretch = crossing->step.dx / (follows ? row_x - depth->last_row_x : splat(1.0F));
  depth->stretch = follows ? vclamp(stretch, 0.5F, 2.0F) : depth->stretch;
  depth->last_row_x = crossing->found ? row_x : depth->last_row_x;
  depth->last_wedge = crossing->found ? crossing->hit.wedge : depth->last_wedge;
  const vfloat tan_lambda = state->p[p_tan_lambda];
  const vfloat path = gather_floats(geometry->pad_length, row) * depth->stretch *
                      crossing->step.per_cos_phi * vsqrt(1.0F + tan_lambda * tan_lambda);
  const vmask inside =
      vabs(crossing->pad_y) < gather_floats(geometry->row_half_width, row) -
                                  edge_pads * gather_floats(geometry->pad_width, row);
  const vfloat added =
      added_variances_y(geometry, crossing->place) + added_variances_z(geometry, crossing->place);
  const vmask is_sound =
      added < doubtful_variance * (geometry->error_y.base + geometry->error_z.base);
  return (crossing->used & inside & is_sound) ? charges_of(crossing->place) / path : splat(0.0F);
}

/// The values of a pack of tracks, by rows from the outside.
typedef struct Samples {
  GR_GLOBAL const Ionisation* column;
  vint rows;
  u32 most_rows;
} Samples;

typedef struct Below {
  vfloat count, sum;
} Below;

GR_FN Below samples_below(const Samples* samples, vfloat limit) {
  Below below = {splat(0.0F), splat(0.0F)};
  for (u32 row = 0; row < samples->most_rows; ++row) {
    const vfloat value = load_floats(&samples->column[row_offset(row)].per_cm);
    const vmask counts = ((int)row < samples->rows) & (value > 0.0F) & (value < limit);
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
    Samples samples = {ionisation + column_start(geometry->rows, i), splat_int(0), 0};
    for (u32 lane = 0; lane < min_u(*track_count - i, GR_LANES); ++lane) {
      const u32 rows = legs[i + lane].last_row - legs[i + lane].first_row + 1;
      set_int_lane(&samples.rows, lane, (int)rows);
      samples.most_rows = max_u(samples.most_rows, rows);
    }
    store_floats(dedx + i, truncated_mean(&samples));
  }
}

#endif
