// The search grid: all clusters, sorted by row, wedge and z, in fixed point.
//
// A cell is one bin in z of one layer. There are about as many cells as clusters, so a search reads
// a few neighbouring words. A cluster takes two: its point (z and y, 16 bits each) and its place
// (row, wedge and x). The units are far below any resolution: 80 um in z for a drift of 250 cm.
#ifndef GPURECO_KERNELS_TPC_GRID_GRID_H
#define GPURECO_KERNELS_TPC_GRID_GRID_H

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
  GR_GLOBAL const Cuts* cuts;
  u32 bins;  ///< Along z, in each layer.
  GR_GLOBAL const CellStart* cell_starts;
  GR_GLOBAL const Point* points;
  GR_GLOBAL const Place* places;
} Grid;

GR_FN Grid grid_of(Work work, GR_GLOBAL const Geometry* geometry, u32 bins,
                   GR_GLOBAL const CellStart* cell_starts, GR_GLOBAL const Point* points,
                   GR_GLOBAL const Place* places) {
  const Grid grid = {geometry, &geometry->cuts, bins, cell_starts, points, places};
  return (void)work, grid;
}

/// A cluster of the grid, in its wedge's frame.
typedef struct Hit {
  float x, y, z;
  u32 wedge;
} Hit;

GR_FN u32 row_of(Place place) { return place.bits >> row_shift; }
GR_FN u32 wedge_of(Place place) { return (place.bits >> x_bits) & wedge_mask; }
GR_FN int y_steps_of(Point point) { return (int)(point.bits & point_mask) - point_zero; }
GR_FN int z_steps_of(Point point) { return (int)(point.bits >> point_bits) - point_zero; }

GR_FN vfloat y_of_points(GR_GLOBAL const Geometry* geometry, vint points) {
  return to_floats((points & (int)point_mask) - (int)point_zero) * geometry->y_unit;
}
GR_FN vfloat z_of_points(GR_GLOBAL const Geometry* geometry, vint points) {
  return to_floats(((points >> (int)point_bits) & (int)point_mask) - (int)point_zero) *
         geometry->z_unit;
}

GR_FN Hit hit_at(Grid grid, int index) {
  const Point point = grid.points[index];
  const Place place = grid.places[index];
  const Hit hit = {(float)(place.bits & x_mask) * grid.geometry->x_unit,
                   (float)y_steps_of(point) * grid.geometry->y_unit,
                   (float)z_steps_of(point) * grid.geometry->z_unit, wedge_of(place)};
  return hit;
}

GR_FN float variance_of(ErrorModel model, float drift, float pad_length, float slope) {
  return model.base + model.diffusion * drift + model.angular * pad_length * slope * slope;
}

GR_FN u32 first_cell(Grid grid, u32 row, u32 wedge) {
  return (row * grid.geometry->wedges + wedge) * grid.bins;
}

/// The index of the first cluster in this row or beyond it.
GR_FN u32 row_start(Grid grid, u32 row) { return grid.cell_starts[first_cell(grid, row, 0)].first; }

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
                           GR_GLOBAL const Cluster* clusters, GR_GLOBAL Bucket* cells,
                           GR_GLOBAL Point* points, GR_GLOBAL PlaceById* places,
                           GR_GLOBAL Fingerprint* ties) {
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
    cells[id].index = (cluster.row * wedges + wedge) * bins + ((z_steps * bins) >> point_bits);
    points[id].bits = z_steps << point_bits | index_of(y * per_y + rounded_zero, point_mask);
    places[id].place.bits =
        (u32)cluster.row << row_shift | wedge << x_bits | index_of(x * per_x + 0.5F, x_mask);
    ties[id].bits = fingerprint(cluster);
  }
}

/// Brings the places into the grid's order.
GR_FN void arrange_places(Work work, GR_GLOBAL const ClusterId* ids,
                          GR_GLOBAL const PlaceById* places_by_id, GR_GLOBAL Place* places) {
  GR_FOR_EACH (i, work, work.items) places[i] = places_by_id[ids[i].id].place;
}

#endif
