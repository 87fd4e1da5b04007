// The search grid: all clusters, sorted by row, wedge and z, in fixed point.
//
// A cell is one bin in z of one layer. There are about as many cells as clusters, so a search reads
// a few neighbouring words. A cluster takes two: its point (z and y, 16 bits each) and its place
// (row, wedge and x). The units are far below any resolution: 80 um in z for a drift of 250 cm.
#ifndef GPURECO_KERNELS_TPC_KERNELS_GRID_H
#define GPURECO_KERNELS_TPC_KERNELS_GRID_H

#include "Base/kernel/lanes.h"
#include "Kernels/Tpc/event.h"
#include "Kernels/Tpc/kernels/data.h"

enum {
  point_mask = (1 << point_bits) - 1,
  point_zero = 1 << (point_bits - 1),
  x_mask = (1 << x_bits) - 1,
  wedge_mask = max_wedges - 1,
  row_shift = 24
};

typedef struct Grid {
  GR_GLOBAL const Geometry* geometry;
  GR_GLOBAL const u32* cell_starts;
  GR_GLOBAL const u32* points;
  GR_GLOBAL const u32* places;
  u32 bins;  ///< Along z, in each layer.
} Grid;

/// For kernels that read clusters by their index, and search for none.
GR_FN Grid grid_without_cells(GR_GLOBAL const Geometry* geometry, GR_GLOBAL const u32* points,
                              GR_GLOBAL const u32* places) {
  const Grid grid = {geometry, 0, points, places, 0};  // NOLINT(modernize-use-nullptr): OpenCL C
  return grid;
}

/// A cluster of the grid, in its wedge's frame.
typedef struct Hit {
  float x, y, z;
  u32 wedge;
} Hit;

GR_FN u32 row_of(u32 place) { return place >> row_shift; }
GR_FN u32 wedge_of(u32 place) { return (place >> x_bits) & wedge_mask; }
GR_FN int y_steps_of(u32 point) { return (int)(point & point_mask) - point_zero; }
GR_FN int z_steps_of(u32 point) { return (int)(point >> point_bits) - point_zero; }

GR_FN vfloat y_of_points(GR_GLOBAL const Geometry* geometry, vint points) {
  return to_floats((points & (int)point_mask) - (int)point_zero) * geometry->y_unit;
}
GR_FN vfloat z_of_points(GR_GLOBAL const Geometry* geometry, vint points) {
  return to_floats(((points >> (int)point_bits) & (int)point_mask) - (int)point_zero) *
         geometry->z_unit;
}

GR_FN Hit hit_at(Grid grid, int index) {
  const u32 point = grid.points[index];
  const u32 place = grid.places[index];
  const Hit hit = {(float)(place & x_mask) * grid.geometry->x_unit,
                   (float)y_steps_of(point) * grid.geometry->y_unit,
                   (float)z_steps_of(point) * grid.geometry->z_unit, wedge_of(place)};
  return hit;
}

GR_FN u32 first_cell(Grid grid, u32 row, u32 wedge) {
  return (row * grid.geometry->wedges + wedge) * grid.bins;
}

/// The index of the first cluster in this row or beyond it.
GR_FN u32 row_start(Grid grid, u32 row) { return grid.cell_starts[first_cell(grid, row, 0)]; }

GR_FN u32 bin_of(int z_steps, u32 bins) {
  return ((u32)min_i(max_i(z_steps + point_zero, 0), point_mask) * bins) >> point_bits;
}
GR_FN vint bins_of(Grid grid, vfloat z) {
  const vint steps = vindex_of(z * (1.0F / grid.geometry->z_unit) + (float)point_zero, point_mask);
  return (steps * (int)grid.bins) >> (int)point_bits;
}

/// Tells apart clusters that fixed point cannot, so that their order does not depend on their ids.
GR_FN u32 fingerprint(Cluster cluster) {
  const u32 golden_ratio = 0x9e3779b1U;
  return ((bits_of(cluster.x) * golden_ratio + bits_of(cluster.y)) * golden_ratio +
          bits_of(cluster.z)) *
             golden_ratio +
         cluster.sector;
}

GR_FN bool is_valid(Work work, GR_GLOBAL const Geometry* geometry, Cluster cluster, u32 id) {
  const float farthest = 1e30F;
  if (cluster.row >= geometry->rows) {
    raise_error(work, unknown_row, id, cluster.row, geometry->rows);
  } else if (cluster.sector >= 2 * geometry->wedges) {
    raise_error(work, unknown_sector, id, cluster.sector, 2 * geometry->wedges);
  } else if (abs_f(cluster.x) + abs_f(cluster.y) + abs_f(cluster.z) < farthest) {
    return true;
  } else {
    raise_error(work, not_finite, id, 0, 0);
  }
  return false;
}

/// Gives each cluster its cell, point and place. One beyond the grid is moved to its edge, where no
/// track is followed.
GR_FN void locate_clusters(Work work, GR_GLOBAL const Geometry* geometry, u32 bins,
                           GR_GLOBAL const Cluster* clusters, GR_GLOBAL u32* cells,
                           GR_GLOBAL u32* points, GR_GLOBAL u32* places, GR_GLOBAL u32* ties) {
  const float per_x = 1.0F / geometry->x_unit;
  const float per_y = 1.0F / geometry->y_unit;
  const float per_z = 1.0F / geometry->z_unit;
  const float rounded_zero = (float)point_zero + 0.5F;
  const u32 wedges = geometry->wedges;
  GR_FOR_EACH (id, work, work.items) {
    const Cluster cluster = clusters[id];
    if (!is_valid(work, geometry, cluster, id)) continue;
    const u32 wedge = cluster.sector < wedges ? cluster.sector : cluster.sector - wedges;
    const float cos_alpha = geometry->cos_alpha[wedge];
    const float sin_alpha = geometry->sin_alpha[wedge];
    const float x = cluster.x * cos_alpha + cluster.y * sin_alpha;
    const float y = cluster.y * cos_alpha - cluster.x * sin_alpha;
    const u32 z_steps = index_of(cluster.z * per_z + rounded_zero, point_mask);
    cells[id] = (cluster.row * wedges + wedge) * bins + ((z_steps * bins) >> point_bits);
    points[id] = z_steps << point_bits | index_of(y * per_y + rounded_zero, point_mask);
    places[id] =
        (u32)cluster.row << row_shift | wedge << x_bits | index_of(x * per_x + 0.5F, x_mask);
    ties[id] = fingerprint(cluster);
  }
}

/// Brings the places into the grid's order.
GR_FN void arrange_places(Work work, GR_GLOBAL const u32* ids, GR_GLOBAL const u32* places_by_id,
                          GR_GLOBAL u32* places) {
  GR_FOR_EACH (i, work, work.items) places[i] = places_by_id[ids[i]];
}

#endif
