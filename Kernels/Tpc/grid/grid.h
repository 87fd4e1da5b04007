// The search grid: all clusters, sorted by row, event, wedge and z, in fixed point.
//
// A cell is one bin in z of one layer. There are about as many cells as clusters, so a search reads
// a few neighbouring words. A cluster takes two: its point (z and y, 16 bits each) and its place
// (row, wedge and x). The units are far below any resolution: 80 um in z for a drift of 250 cm.
//
// In a time frame, z is that of a collision at a fixed time, and is off by a `shift` that each
// track has to find. A cluster lies on its row's x there, so its place holds its charge and widths
// instead.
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

/// A GPU's thread reads so many rows with one wait for memory. A CPU runs ahead by itself.
enum { rows_at_once = GR_WIDE_GROUPS ? 8 : 1 };

/// In place of a fill, which would cost a command. The last pack reaches into the padding.
GR_FN void clear_words(Work work, GR_GLOBAL void* words, u32 count) {
  GR_FOR_EACH_PACK (i, work, count) store_ints((GR_GLOBAL int*)words + i, splat_int(0));
}

typedef struct Grid {
  GR_GLOBAL const Geometry* geometry;
  GR_GLOBAL const Cuts* cuts;
  GR_GLOBAL const Layout* layout;
  u32 row_cells;
  float y_unit, z_unit, gap;
  bool is_continuous;
  GR_GLOBAL const CellStart* cell_starts;
  GR_GLOBAL const Point* points;
  GR_GLOBAL const Place* places;
} Grid;

GR_FN Grid grid_of(Work work, GR_GLOBAL const Geometry* geometry, GR_GLOBAL const Layout* layout,
                   GR_GLOBAL const CellStart* cell_starts, GR_GLOBAL const Point* points,
                   GR_GLOBAL const Place* places) {
  const Grid grid = {geometry,         &geometry->cuts, layout,      layout->row_cells,
                     geometry->y_unit, layout->z_unit,  layout->gap, geometry->is_continuous != 0,
                     cell_starts,      points,          places};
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

GR_FN vfloat y_of_points(Grid grid, vint points) {
  return to_floats((points & (int)point_mask) - (int)point_zero) * grid.y_unit;
}
GR_FN vfloat z_of_points(Grid grid, vint points) {
  return to_floats(((points >> (int)point_bits) & (int)point_mask) - (int)point_zero) * grid.z_unit;
}

GR_FN Hit hit_at(Grid grid, int index) {
  const Point point = grid.points[index];
  const Place place = grid.places[index];
  const Hit hit = {grid.is_continuous ? grid.geometry->row_x[row_of(place)]
                                      : (float)(place.bits & x_mask) * grid.geometry->x_unit,
                   (float)y_steps_of(point) * grid.y_unit, (float)z_steps_of(point) * grid.z_unit,
                   wedge_of(place)};
  return hit;
}

GR_FN float variance_of(ErrorModel model, float drift, float pad_length, float slope) {
  return model.base + model.diffusion * drift + model.angular * pad_length * slope * slope;
}

/// 1 at z >= 0, and -1 on the other side.
GR_FN float side_of(float z) { return z < 0.0F ? -1.0F : 1.0F; }
GR_FN vfloat sides_of(vfloat z) { return z < 0.0F ? splat(-1.0F) : splat(1.0F); }

/// The drift that sets the errors at a z of the grid. In a time frame it is not known.
GR_FN vfloat drifts_at(Grid grid, vfloat z) {
  const float longest = grid.geometry->drift_length;
  return grid.is_continuous ? splat(longest) : vmax(longest + grid.gap - vabs(z), splat(0.0F));
}
GR_FN float drift_at(Grid grid, float z) { return lane_of(drifts_at(grid, splat(z)), 0); }

GR_FN GR_GLOBAL const CellStart* cells_of_row(Grid grid, u32 row) {
  return grid.cell_starts + row * grid.row_cells;
}

/// The index of the first cluster in this row or beyond it.
GR_FN u32 row_start(Grid grid, u32 row) { return cells_of_row(grid, row)->first; }

GR_FN u32 event_of(Grid grid, u32 index, u32 row) {
  u32 event = 0;
  for (u32 end = grid.layout->events; end - event > 1;) {
    const u32 middle = (event + end) / 2;
    const bool is_later =
        cells_of_row(grid, row)[grid.layout->volumes[middle].first_cell].first <= index;
    event = is_later ? middle : event;
    end = is_later ? end : middle;
  }
  return event;
}

GR_FN u32 bin_of(int z_steps, u32 bins) {
  return ((u32)min_i(max_i(z_steps + point_zero, 0), point_mask) * bins) >> point_bits;
}
GR_FN vint bins_of(Grid grid, vfloat z, vint bins) {
  const vint steps = vindex_of(z * (1.0F / grid.z_unit) + (float)point_zero, point_mask);
  return (steps * bins) >> (int)point_bits;
}

/// The clusters from `begin` to before `end`.
typedef struct Run {
  u32 begin, end;
} Run;

/// Those of one layer in the cells that lie within `reach` of `z`, both in steps.
GR_FN Run clusters_near(Grid grid, u32 event, u32 row, u32 wedge, int z, int reach) {
  const Volume volume = grid.layout->volumes[event];
  GR_GLOBAL const CellStart* cells =
      cells_of_row(grid, row) + volume.first_cell + wedge * volume.bins;
  const Run run = {cells[bin_of(z - reach, volume.bins)].first,
                   cells[bin_of(z + reach, volume.bins) + 1].first};
  return run;
}

#endif
