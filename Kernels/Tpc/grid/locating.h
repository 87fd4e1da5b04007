// Gives each cluster its cell, point and place, by which it is then sorted into the grid.
#ifndef GPURECO_KERNELS_TPC_GRID_LOCATING_H
#define GPURECO_KERNELS_TPC_GRID_LOCATING_H

#include "Kernels/Tpc/grid/pad_cluster.h"

/// Times a point's z, it has to fit an int.
enum { most_bins = 1 << 14 };

typedef struct Locations {
  GR_GLOBAL Layout* layout;
  GR_GLOBAL Bucket* cells;
  GR_GLOBAL Point* points;
  GR_GLOBAL PlaceById* places;
  GR_GLOBAL Fingerprint* ties;
  GR_GLOBAL CellStart* cell_starts;
} Locations;

GR_FN Locations locations_of(Work work, GR_GLOBAL Layout* layout, GR_GLOBAL Bucket* cells,
                             GR_GLOBAL Point* points, GR_GLOBAL PlaceById* places,
                             GR_GLOBAL Fingerprint* ties, GR_GLOBAL CellStart* cell_starts) {
  const Locations locations = {layout, cells, points, places, ties, cell_starts};
  return (void)work, locations;
}

/// The cells of a row that come before an event. Each has room for two bins more than its share.
GR_FN u32 cells_before(GR_GLOBAL const Geometry* geometry, u32 event, u32 first_cluster) {
  return (first_cluster / (geometry->rows * geometry->wedges) + 2 * event) * geometry->wedges;
}

/// With about one cell for each cluster, and half of the bins on each side.
GR_FN Volume volume_for(GR_GLOBAL const Geometry* geometry, u32 event, u32 begin, u32 end) {
  const u32 pairs = (end - begin) / (2 * geometry->rows * geometry->wedges);
  const Volume volume = {cells_before(geometry, event, begin),
                         min_u(2 * max_u(pairs, 1), most_bins), begin};
  return volume;
}

GR_FN void describe_grid(GR_GLOBAL Layout* layout, u32 events, u32 row_cells, float z_unit,
                         float gap) {
  layout->events = events;
  layout->row_cells = row_cells;
  layout->z_unit = z_unit;
  layout->gap = gap;
}

/// The sort will count in them.
GR_FN void clear_cells(Work work, Locations to, u32 cells) {
  clear_words(work, to.cell_starts, cells + 1);
}

/// y and z are in steps of the grid. What lies beyond it is moved to its edge, where no track is
/// followed.
GR_FN void locate(Locations to, u32 id, u32 row_cells, Volume volume, u32 row, u32 wedge, float y,
                  float z, u32 x_or_shape) {
  const float rounded_zero = (float)point_zero + 0.5F;
  const u32 z_steps = index_of(z + rounded_zero, point_mask);
  to.cells[id].index = row * row_cells + volume.first_cell + wedge * volume.bins +
                       ((z_steps * volume.bins) >> point_bits);
  to.points[id].bits = z_steps << point_bits | index_of(y + rounded_zero, point_mask);
  to.places[id].place.bits = row << row_shift | wedge << x_bits | x_or_shape;
}

/// Tells apart clusters that fixed point cannot, so that their order does not depend on their ids.
GR_FN Fingerprint fingerprint(u32 a, u32 b, u32 c, u32 sector) {
  const u32 golden_ratio = 0x9e3779b1U;
  const Fingerprint print = {((a * golden_ratio + b) * golden_ratio + c) * golden_ratio + sector};
  return print;
}

GR_FN bool has_layer(Work work, GR_GLOBAL const Geometry* geometry, u32 id, u32 sector, u32 row) {
  if (row >= geometry->rows) {
    raise_error(work, unknown_row, id, row, geometry->rows);
  } else if (sector >= 2 * geometry->wedges) {
    raise_error(work, unknown_sector, id, sector, 2 * geometry->wedges);
  } else {
    return true;
  }
  return false;
}

GR_FN u32 event_with(GR_GLOBAL const u32* event_starts, u32 events, u32 id) {
  u32 event = 0;
  for (u32 end = events; end - event > 1;) {
    const u32 middle = (event + end) / 2;
    event = event_starts[middle] <= id ? middle : event;
    end = event_starts[middle] <= id ? end : middle;
  }
  return event;
}

GR_FN void locate_clusters(Work work, Locations to, GR_GLOBAL const Geometry* geometry,
                           GR_CONSTANT const Parameters* parameters, u32 events,
                           GR_GLOBAL const u32* event_starts, GR_GLOBAL const Cluster* clusters) {
  const float farthest = 1e30F;
  const float per_x = 1.0F / geometry->x_unit;
  const float per_y = 1.0F / geometry->y_unit;
  const float per_z = 1.0F / geometry->z_unit;
  const float gap = parameters->bending.is_present != 0 ? geometry->cuts.electrode_gap : 0.0F;
  const u32 wedges = geometry->wedges;
  const u32 row_cells = cells_before(geometry, events, work.items);
  if (work.group == 0) {
    if (work.thread == 0) describe_grid(to.layout, events, row_cells, geometry->z_unit, gap);
    GR_FOR_THREADS (i, work, 0, events) {
      to.layout->volumes[i] = volume_for(geometry, i, event_starts[i], event_starts[i + 1]);
    }
  }
  clear_cells(work, to, geometry->rows * row_cells);
  Volume volume = {0, 0, 0};
  u32 volume_end = 0;
  GR_FOR_EACH (id, work, work.items) {
    if (id >= volume_end) {
      const u32 event = event_with(event_starts, events, id);
      volume_end = event_starts[event + 1];
      volume = volume_for(geometry, event, event_starts[event], volume_end);
    }
    const Cluster cluster = clusters[id];
    if (!has_layer(work, geometry, id, cluster.sector, cluster.row)) continue;
    if (!(abs_f(cluster.x) + abs_f(cluster.y) + abs_f(cluster.z) < farthest)) {
      raise_error(work, not_finite, id, 0, 0);
      continue;
    }
    const u32 wedge = cluster.sector < wedges ? cluster.sector : cluster.sector - wedges;
    const float x = cluster.x * geometry->cos_alpha[wedge] + cluster.y * geometry->sin_alpha[wedge];
    const float y = cluster.y * geometry->cos_alpha[wedge] - cluster.x * geometry->sin_alpha[wedge];
    const float z = cluster.z + (cluster.sector < wedges ? gap : -gap);
    locate(to, id, row_cells, volume, cluster.row, wedge, y * per_y, z * per_z,
           index_of(x * per_x + 0.5F, x_mask));
    to.ties[id] =
        fingerprint(bits_of(cluster.x), bits_of(cluster.y), bits_of(cluster.z), cluster.sector);
  }
}

/// The latest clusters of a slice lie at the edge of the gap, and the earliest at the grid's ends.
GR_FN void locate_frame_clusters(Work work, Locations to, GR_GLOBAL const Geometry* geometry,
                                 GR_GLOBAL const Slice* slices, GR_GLOBAL const u8* sectors,
                                 GR_GLOBAL const u8* rows, GR_GLOBAL const float* pads,
                                 GR_GLOBAL const float* times, GR_GLOBAL const float* sigma_pads,
                                 GR_GLOBAL const float* sigma_times, GR_GLOBAL const u16* charges) {
  const Slice slice = *slices;
  const float gap = geometry->cuts.electrode_gap;
  const float length = (slice.last_time - slice.first_time) * slice.bin_length;
  const float z_unit = (max_f(length, geometry->drift_length) + 2.0F * gap) / (float)point_zero;
  const float per_y = 1.0F / geometry->y_unit;
  const float per_z = 1.0F / z_unit;
  const u32 wedges = geometry->wedges;
  const u32 row_cells = cells_before(geometry, 1, work.items);
  const Volume volume = volume_for(geometry, 0, 0, work.items);
  if (is_first_thread(work)) {
    describe_grid(to.layout, 1, row_cells, z_unit, gap);
    to.layout->volumes[0] = volume;
  }
  clear_cells(work, to, geometry->rows * row_cells);
  GR_FOR_EACH_PACK (first, work, work.items) {
    Shapes shapes = {splat_int(rows[first]), splat(sigma_pads[first]), splat(sigma_times[first]),
                     splat((float)charges[first])};
    GR_UNROLL for (u32 lane = 1; lane < GR_LANES; ++lane) {
      const u32 id = min_u(first + lane, work.items - 1);
      set_int_lane(&shapes.row, lane, rows[id]);
      set_lane(&shapes.sigma_pad, lane, sigma_pads[id]);
      set_lane(&shapes.sigma_time, lane, sigma_times[id]);
      set_lane(&shapes.charge, lane, (float)charges[id]);
    }
    const vint all_bits = shape_bits(geometry, &shapes, slice.bin_length);
    for (u32 id = first; id < min_u(first + GR_LANES, work.items); ++id) {
      const u32 sector = sectors[id];
      const u32 row = rows[id];
      if (!has_layer(work, geometry, id, sector, row)) continue;
      const float width = geometry->pad_width[row];
      const float half_width = geometry->row_half_width[row];
      const float y = pads[id] * width - half_width;
      const float time = times[id];
      if (!(abs_f(y) <= half_width + 1.5F * width)) {
        raise_error(work, unknown_pad, id, row, index_of(2.0F * half_width / width + 1.5F, ~0U));
      } else if (!(slice.first_time <= time && time <= slice.last_time)) {
        raise_error(work, outside_slice, id, 0, 0);
      }
      const u32 bits = (u32)int_lane_of(all_bits, id - first);
      const float side = sector < wedges ? 1.0F : -1.0F;
      const float z = gap + (slice.last_time - time) * slice.bin_length;
      locate(to, id, row_cells, volume, row, sector < wedges ? sector : sector - wedges,
             side * y * per_y, side * z * per_z, bits);
      to.ties[id] = fingerprint(bits_of(pads[id]), bits_of(time), bits, sector);
    }
  }
}

#endif
