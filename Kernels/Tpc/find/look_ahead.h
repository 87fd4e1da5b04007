// Waiting for memory is most of a step, so each step asks for the clusters of a later one.
//
// A CPU takes that as a hint. On a GPU only a real load fills the cache, and it must be used, but
// not before the next step: so the words that it read are folded into a sum that comes to nothing.
#ifndef GPURECO_KERNELS_TPC_FIND_LOOK_AHEAD_H
#define GPURECO_KERNELS_TPC_FIND_LOOK_AHEAD_H

#include "Kernels/Tpc/find/follower.h"

/// A search is expected within so many cells of the straight line.
enum { cells_ahead = 4 };

enum { words_ahead = 5 };

typedef struct LookAhead {
  u32 begin, end;  ///< The clusters that the next row is expected to have in reach.
  u32 words[words_ahead];
  u32 sum;
} LookAhead;

/// `row` is the one after the next.
GR_FN void look_ahead(LookAhead* ahead, const Follower* follower, Grid grid, u32 row) {
  GR_GLOBAL const Geometry* geometry = grid.geometry;
  const State* state = &follower->state;
  const vfloat sin_phi = state->p[p_sin_phi];
  const vfloat arc =
      (geometry->row_x[row] - state->x) * (1.0F + sin_phi * sin_phi * (0.5F + sin_phi * sin_phi));
  const vint cell = layer_of(follower) +
                    bins_of(grid, state->p[p_z] + state->p[p_tan_lambda] * arc, follower->bins);
  GR_GLOBAL const CellStart* cells = cells_of_row(grid, row);
  if (!GR_WIDE_GROUPS) {
    expect_gather(&grid.points->bits, gather_ints((GR_GLOBAL const int*)cells, cell));
    return;
  }
  GR_UNROLL for (int k = 0; k < words_ahead; ++k) ahead->sum += ahead->words[k];
  const u32 last = max_u(ahead->end, 1) - 1;
  ahead->words[0] = grid.points[min_u(ahead->begin, last)].bits;
  ahead->words[1] = grid.points[(ahead->begin + last) / 2].bits;
  ahead->words[2] = grid.points[last].bits;
  ahead->words[3] = bits_of(geometry->pad_length[row]);
  ahead->words[4] = bits_of(geometry->row_half_width[row]);
  const u32 middle = (u32)int_lane_of(cell, 0);
  ahead->begin = cells[max_u(middle, cells_ahead - 1) - (cells_ahead - 1)].first;
  ahead->end = cells[min_u(middle + cells_ahead, grid.row_cells)].first;
}

/// 0, which no compiler can know.
GR_FN u32 nothing_from(Work work, LookAhead ahead) { return ahead.sum & (work.items >> 31); }

#endif
