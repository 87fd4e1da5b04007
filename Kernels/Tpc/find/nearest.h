// The search for the cluster that lies nearest to a track, among some of one row.
#ifndef GPURECO_KERNELS_TPC_FIND_NEAREST_H
#define GPURECO_KERNELS_TPC_FIND_NEAREST_H

#include "Base/kernel/bits.h"
#include "Kernels/Tpc/grid/grid.h"

/// Where a track meets the row, and the variances of a cluster's distance from there.
typedef struct Prediction {
  vfloat y, z;
  vfloat variance_y, variance_z;
  vfloat weight_y, weight_z;  ///< Their inverses.
} Prediction;

typedef struct Nearest {
  vint index;  ///< none if no cluster is within the search's chi2.
  vint point;
  vfloat chi2;
  vmask capped;
} Nearest;

GR_FN void try_cluster(Nearest* nearest, Grid grid, Prediction track, vint index, vmask exists) {
  const vint point = gather_ints((GR_GLOBAL const int*)grid.points, exists ? index : splat_int(0));
  const vfloat dy = y_of_points(grid, point) - track.y;
  const vfloat dz = z_of_points(grid, point) - track.z;
  const vfloat chi2 = exists ? dy * dy * track.weight_y + dz * dz * track.weight_z : nearest->chi2;
  nearest->index = chi2 < nearest->chi2 ? index : nearest->index;
  nearest->point = chi2 < nearest->chi2 ? point : nearest->point;
  nearest->chi2 = vmin(chi2, nearest->chi2);
}

/// The buffer's padding allows to read so many, from any cluster on.
enum { points_at_once = 8 };

/// Most clusters of a cell are far off in y. A GPU's thread rules these out in fixed point, several
/// at once, with a margin for rounding. Variances that are not positive rule out nothing.
GR_FN void try_clusters_near_in_y(Nearest* nearest, Grid grid, Prediction track, Run run) {
  const float margin = 2.0F;
  const float per_y = 1.0F / grid.y_unit;
  const float centre = lane_of(track.y, 0) * per_y + (float)point_zero;
  const float reach = sqrt_f(lane_of(nearest->chi2 * track.variance_y, 0)) * per_y;
  const bool is_sound = any_lane((track.variance_y > 0.0F) & (track.variance_z > 0.0F));
  const u32 low = index_of(centre - reach - margin, point_mask);
  const u32 high = index_of(centre + reach + margin, point_mask);
  const u32 width = is_sound ? high - low : ~0U;
  for (u32 first = run.begin; first < run.end; first += points_at_once) {
    GR_GLOBAL const Point* points = grid.points + first;
    u32 near = 0;
    GR_UNROLL for (u32 k = 0; k < points_at_once; ++k) {
      near |= (u32)((points[k].bits & point_mask) - low <= width) << k;
    }
    for (near &= (1U << min_u(run.end - first, points_at_once)) - 1; near != 0; near &= near - 1) {
      try_cluster(nearest, grid, track, splat_int((int)(first + trailing_zeros(near))), !no_lane());
    }
  }
}

/// Tries the clusters from `index` to before `end`, in each lane.
GR_FN void try_clusters(Nearest* nearest, Grid grid, Prediction track, vint index, vint end) {
  if (GR_WIDE_GROUPS) {
    const Run run = {(u32)int_lane_of(index, 0), (u32)int_lane_of(end, 0)};
    try_clusters_near_in_y(nearest, grid, track, run);
  } else {
    for (; any_lane(index < end); index += 1) try_cluster(nearest, grid, track, index, index < end);
  }
}

#endif
