// Which pad rows of each sector work, judged by the event itself: nobody has to list the dead ones.
//
// A row is dead if it has far fewer clusters than the rows on both sides of it; noise on it does no
// harm. Seeds are sought on a ladder of rows that have clusters, and following ignores dead rows.
#ifndef GPURECO_KERNELS_TPC_FIND_LIVE_ROWS_H
#define GPURECO_KERNELS_TPC_FIND_LIVE_ROWS_H

#include "Kernels/Tpc/grid/grid.h"

/// A rung of the ladder skips a row: twice the lever arm, for half the clusters to try.
enum { min_rung_rows = 2 };

// A RowStatus has a byte each for the rungs before and after the row, which are the row itself
// where there is none, and for the number of live rows up to it.
enum { outer_rung_shift = 8, live_rows_shift = 16, row_mask = max_rows - 1 };

GR_FN u32 inner_rung(RowStatus status) { return status.bits & row_mask; }
GR_FN u32 outer_rung(RowStatus status) { return (status.bits >> outer_rung_shift) & row_mask; }

/// Statuses are stored by row, event and sector.
GR_FN u32 statuses_per_row(Grid grid) {
  return grid.layout->events * grid.geometry->padded_sectors;
}

GR_FN RowStatus status_at(Grid grid, GR_GLOBAL const RowStatus* statuses, u32 event, Place place,
                          Point point) {
  const u32 sector = wedge_of(place) + (z_steps_of(point) < 0 ? grid.geometry->wedges : 0);
  return statuses[row_of(place) * statuses_per_row(grid) + event * grid.geometry->padded_sectors +
                  sector];
}

GR_FN vint live_rows_up_to(Grid grid, GR_GLOBAL const RowStatus* statuses, vint event, vint row,
                           vint wedge, vfloat z) {
  const vint sector = z < 0.0F ? wedge + (int)grid.geometry->wedges : wedge;
  return gather_ints((GR_GLOBAL const int*)statuses,
                     row * (int)statuses_per_row(grid) +
                         event * (int)grid.geometry->padded_sectors + sector) >>
         (int)live_rows_shift;
}

/// The cells that a pack of sectors has within a row.
typedef struct SectorCells {
  vint first;
  u32 count;
} SectorCells;

/// Lanes past the last sector of their event get that one's.
GR_FN SectorCells cells_of_sectors(Grid grid, u32 first_status) {
  const Volume volume = grid.layout->volumes[first_status / grid.geometry->padded_sectors];
  const vint sector = lane_indices(first_status % grid.geometry->padded_sectors);
  const int wedges = (int)grid.geometry->wedges;
  const vint wedge = sector < 2 * wedges ? sector - wedges : splat_int(wedges - 1);
  const SectorCells cells = {
      (int)volume.first_cell +
          (sector < wedges ? 2 * sector + 1 : 2 * wedge) * (int)(volume.bins / 2),
      volume.bins / 2};
  return cells;
}

GR_FN vfloat occupancy_of(Grid grid, SectorCells cells, u32 row) {
  GR_GLOBAL const int* starts = (GR_GLOBAL const int*)cells_of_row(grid, row);
  return to_floats(gather_ints(starts + cells.count, cells.first) -
                   gather_ints(starts, cells.first));
}

/// Whether a row falls far below `level`, which follows the fuller of the rows before it, but
/// hardly a single hot one. Stray noise alone gives no level to fall from.
GR_FN vmask dips_below(vfloat* level, vfloat occupancy) {
  const float stray_clusters = 0.3F;
  const float dead_share = 0.5F;
  const vmask dips = occupancy + stray_clusters < dead_share * *level;
  const vfloat weight = occupancy < *level ? splat(1.0F / 32) : splat(1.0F / 2);
  *level += weight * (vmin(occupancy, 2.0F * *level + 1.0F) - *level);
  return dips;
}

/// Gives each row twice its number of clusters, and one more if it dips below the rows outside it.
GR_FN void look_from_outside(Grid grid, SectorCells cells, vint* statuses) {
  const u32 rows = grid.geometry->rows;
  vfloat level = splat(0.0F);
  for (u32 done = 0; done < rows; done += rows_at_once) {
    vfloat occupancies[rows_at_once];
    GR_UNROLL for (u32 k = 0; k < rows_at_once; ++k) {
      occupancies[k] = occupancy_of(grid, cells, rows - min_u(done + k + 1, rows));
    }
    GR_UNROLL for (u32 k = 0; k < rows_at_once; ++k) {
      const vint dips = count_of(dips_below(&level, occupancies[k]));
      if (done + k < rows)
        statuses[rows - 1 - done - k] = 2 * truncate_lanes(occupancies[k]) + dips;
    }
  }
}

/// Sets the inner rungs and the counts of live rows. A row that is no rung gets `row_mask` as its
/// outer one.
GR_FN void climb_outward(int rows, vint* statuses) {
  vfloat level = splat(0.0F);
  vint live_rows = splat_int(0);
  vint last_rung = splat_int(-min_rung_rows);
  for (int row = 0; row < rows; ++row) {
    const vint from_outside = statuses[row];
    const vmask dead = dips_below(&level, to_floats(from_outside >> 1)) & ((from_outside & 1) != 0);
    const vmask is_rung = (!dead) & (from_outside > 1) & (row - last_rung >= (int)min_rung_rows);
    live_rows += count_of(!dead);
    statuses[row] = (live_rows << (int)live_rows_shift) |
                    (is_rung ? splat_int(0) : splat_int(row_mask << outer_rung_shift)) |
                    ((is_rung & (last_rung >= 0)) ? last_rung : splat_int(row));
    last_rung = is_rung ? splat_int(row) : last_rung;
  }
}

GR_FN void find_live_rows(Work work, Grid grid, GR_GLOBAL RowStatus* statuses) {
  const int rows = (int)grid.geometry->rows;
  const u32 stride = statuses_per_row(grid);
  const int outer_mask = row_mask << outer_rung_shift;
  GR_FOR_EACH_PACK (sector, work, stride) {
    vint column[max_rows];
    look_from_outside(grid, cells_of_sectors(grid, sector), column);
    climb_outward(rows, column);
    vint last_rung = splat_int(none);
    for (int row = rows - 1; row >= 0; --row) {
      const vmask is_rung = (column[row] & outer_mask) == 0;
      const vint outer = (is_rung & (last_rung >= 0)) ? last_rung : splat_int(row);
      store_ints((GR_GLOBAL int*)statuses + (u32)row * stride + sector,
                 (column[row] & ~outer_mask) | outer << (int)outer_rung_shift);
      last_rung = is_rung ? splat_int(row) : last_rung;
    }
  }
}

#endif
