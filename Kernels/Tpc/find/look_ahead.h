// Waiting for memory is most of a step, so each step asks for the clusters of a later one.
//
// A CPU takes that as a hint. On a GPU only a real load fills the cache, and it must be used, but
// not before the next step: so the words that it read are folded into a sum that comes to nothing.
#ifndef GPURECO_KERNELS_TPC_FIND_LOOK_AHEAD_H
#define GPURECO_KERNELS_TPC_FIND_LOOK_AHEAD_H

#include "Kernels/Tpc/find/follower.h"

/// A search is expected within so many cells of the straight line.
enum { cells_ahead = 4 };

enum { words_ahead = 6 };

typedef struct LookAhead {
  u32 begin, end;  ///< The clusters that the next row is expected to have in reach.
  u32 words[words_ahead];
  u32 sum;
} LookAhead;

/// The wedge in which each lane meets the row at `row_x`, if it has this y there in its own frame.
GR_FN vint wedge_ahead(const Follower* follower, GR_GLOBAL const Geometry* geometry, float row_x,
                       vfloat y) {
  const vint next = next_wedge(geometry, follower->wedge, y > 0.0F);
  return vabs(y) > row_x * geometry->border_slope ? next : follower->wedge;
}

/// `row` is the one after the next.
GR_FN void look_ahead(LookAhead* ahead, const Follower* follower, Grid grid, u32 row) {
  GR_GLOBAL const Geometry* geometry = grid.geometry;
  const State* state = &follower->state;
  const vfloat sin_phi = state->p[p_sin_phi];
  const vfloat arc =
      (geometry->row_x[row] - state->x) * (1.0F + sin_phi * sin_phi * (0.5F + sin_phi * sin_phi));
  const vint bin = bins_of(grid, state->p[p_z] + state->p[p_tan_lambda] * arc, follower->bins);
  GR_GLOBAL const CellStart* cells = cells_of_row(grid, row);
  if (!GR_WIDE_GROUPS) {
    expect_gather(&grid.points->bits,
                  gather_ints((GR_GLOBAL const int*)cells, layer_of(follower) + bin));
    return;
  }
  GR_UNROLL for (int k = 0; k < words_ahead; ++k) ahead->sum += ahead->words[k];
  const u32 last = ahead->end + points_at_once - 2;
  ahead->words[0] = grid.points[ahead->begin].bits;
  ahead->words[1] = grid.points[min_u(ahead->begin + points_at_once, last)].bits;
  ahead->words[2] = grid.points[min_u(ahead->begin + 2 * points_at_once, last)].bits;
  ahead->words[3] = grid.points[last].bits;
  ahead->words[4] = bits_of(geometry->pad_length[row]);
  ahead->words[5] = bits_of(geometry->row_half_width[row]);
  const vint wedge =
      wedge_ahead(follower, geometry, geometry->row_x[row], state->p[p_y] + sin_phi * arc);
  const u32 middle = (u32)int_lane_of(follower->first_cell + wedge * follower->bins + bin, 0);
  ahead->begin = cells[max_u(middle, cells_ahead - 1) - (cells_ahead - 1)].first;
  ahead->end = cells[min_u(middle + cells_ahead, grid.row_cells)].first;
}

/// 0, which no compiler can know.
GR_FN u32 nothing_from(Work work, LookAhead ahead) { return ahead.sum & (work.items >> 31); }

#endif
