// Finds the open ends of pieces, where a track may go on in another piece, and fits the state
// there.
#ifndef GPURECO_KERNELS_TPC_KERNELS_ENDS_H
#define GPURECO_KERNELS_TPC_KERNELS_ENDS_H

#include "Kernels/Tpc/kernels/fit.h"
#include "Kernels/Tpc/kernels/flight.h"

/// With less room than this between an end and the detector's edge, no other piece follows.
enum { edge_rows = min_piece_clusters };
GR_DEFINE float edge_drift = 5.0F;

/// A curler is expected back if its circle stays within this many times the last row's x.
GR_DEFINE float curler_reach = 1.15F;

/// An end's state is fitted over this many rows. Scattering leaves little to learn from more.
enum { end_fit_rows = 56 };

/// Keys hold |tan lambda| in fixed point.
enum { dip_key_bits = 8, dip_keys_per_unit = dip_buckets_per_unit << dip_key_bits };

GR_FN bool is_outer(int end) { return (end & 1) != 0; }
GR_FN u32 row_at(Piece piece, int end) { return is_outer(end) ? piece.last_row : piece.first_row; }

GR_FN Sketch sketch_end(Grid grid, GR_GLOBAL const int* table, GR_GLOBAL const Piece* pieces,
                        int end) {
  const Piece piece = pieces[end / 2];
  return sketch_helix(grid, table + table_index(grid.geometry->rows, (u32)end / 2, 0),
                      row_at(piece, end), row_at(piece, end ^ 1));
}

GR_FN bool is_curler(GR_GLOBAL const Geometry* geometry, Sketch sketch) {
  return curls_within(sketch, curler_reach * geometry->row_x[geometry->rows - 1]);
}

GR_FN int kind_of_end(GR_GLOBAL const Geometry* geometry, int end, Sketch sketch) {
  if (!is_curler(geometry, sketch)) return end_of_passing_track;
  return log_odds_of_origin(sketch, is_outer(end)) > 0.0F ? end_facing_collision : end_of_curler;
}

GR_FN bool is_open(GR_GLOBAL const Geometry* geometry, Piece piece, int end, Sketch sketch) {
  const bool leaves_in_z = abs_f(sketch.start.z) > geometry->drift_length - edge_drift &&
                           (sketch.start.z * sketch.tan_lambda > 0.0F) == is_outer(end);
  const u32 rows_beyond = is_outer(end) ? geometry->rows - 1 - piece.last_row : piece.first_row;
  return !leaves_in_z && (rows_beyond >= edge_rows || is_curler(geometry, sketch));
}

/// Prepares the sort of the open ends by their dip, which all pieces of a track have in common.
GR_FN void mark_open_ends(Work work, GR_GLOBAL const Geometry* geometry,
                          GR_GLOBAL const u32* points, GR_GLOBAL const u32* places,
                          GR_GLOBAL const int* table, GR_GLOBAL const Piece* pieces,
                          GR_GLOBAL const u32* candidate_count, GR_GLOBAL u32* buckets,
                          GR_GLOBAL u32* keys, GR_GLOBAL int* choices) {
  const Grid grid = grid_without_cells(geometry, points, places);
  GR_FOR_EACH (end, work, work.items) {
    buckets[end] = dip_buckets;
    keys[end] = 0;
    choices[end] = none;
    if (end / 2 >= *candidate_count || pieces[end / 2].clusters == 0) continue;
    const Sketch sketch = sketch_end(grid, table, pieces, (int)end);
    if (!is_open(geometry, pieces[end / 2], (int)end, sketch)) continue;
    keys[end] = index_of(abs_f(sketch.tan_lambda) * (float)dip_keys_per_unit,
                         (dip_buckets << dip_key_bits) - 1);
    buckets[end] = keys[end] >> dip_key_bits;
  }
}

/// The row of the cluster from which the fit towards an end starts.
GR_FN u32 row_before_end(GR_GLOBAL const int* column, Piece piece, int end) {
  const u32 reach = min_u(piece.last_row - piece.first_row, end_fit_rows);
  u32 row = is_outer(end) ? piece.last_row - reach : piece.first_row + reach;
  while (column[row * max_lanes] == none) row = is_outer(end) ? row - 1 : row + 1;
  return row;
}

/// Writes the first `count` lanes, turned to head away from their pieces.
GR_FN void store_ends(Fit* fit, GR_GLOBAL const Geometry* geometry, float field, u32 count,
                      GR_GLOBAL End* ends) {
  State* state = &fit->state;
  const vfloat away = fit->stride > 0 ? splat(1.0F) : splat(-1.0F);
  reverse(state, away);
  const vfloat cos_alpha = away * gather_floats(geometry->cos_alpha, fit->wedge);
  const vfloat sin_alpha = away * gather_floats(geometry->sin_alpha, fit->wedge);
  const vfloat x = state->x * cos_alpha - state->p[p_y] * sin_alpha;
  const vfloat y = state->p[p_y] * cos_alpha + state->x * sin_alpha;
  const vfloat sin_phi = state->p[p_sin_phi];
  const vfloat cos_phi = cos_from_sin(sin_phi);
  rotate(state, cos_phi, sin_phi, field);
  GR_FOR_LANES (lane) {
    if (lane >= count) break;
    GR_GLOBAL End* end = ends + lane;
    end->x = lane_of(x, lane);
    end->y = lane_of(y, lane);
    end->z = lane_of(state->p[p_z], lane);
    end->cos_phi = lane_of(cos_phi * cos_alpha - sin_phi * sin_alpha, lane);
    end->sin_phi = lane_of(sin_phi * cos_alpha + cos_phi * sin_alpha, lane);
    end->tan_lambda = lane_of(state->p[p_tan_lambda], lane);
    end->q_over_pt = lane_of(state->p[p_q_over_pt], lane);
    // Adding zero drops the sign of a zero, the one thing that can depend on the other lanes.
    GR_UNROLL for (int k = 0; k < covariance_count; ++k) {
      end->covariance[k] = lane_of(state->c[k], lane) + 0.0F;
    }
  }
}

GR_FN void fit_ends(Work work, GR_GLOBAL const Geometry* geometry,
                    GR_CONSTANT const Parameters* parameters, GR_GLOBAL const u32* points,
                    GR_GLOBAL const u32* places, GR_GLOBAL const int* table,
                    GR_GLOBAL const Piece* pieces, GR_GLOBAL const u32* dip_starts,
                    GR_GLOBAL const u32* open_ends, GR_GLOBAL End* ends) {
  const Grid grid = grid_without_cells(geometry, points, places);
  const u32 count = dip_starts[dip_buckets];
  GR_FOR_EACH_PACK (i, work, count) {
    Fit fit = empty_fit();
    GR_FOR_LANES (lane) {
      if (i + lane >= count) break;
      const int end = (int)open_ends[i + lane];
      const Piece piece = pieces[end / 2];
      GR_GLOBAL const int* column = table + table_index(geometry->rows, (u32)end / 2, 0);
      assign_lane(&fit, lane, grid, table, (u32)end / 2, row_before_end(column, piece, end),
                  row_at(piece, end), parameters->field);
      ends[i + lane].id = end;
      ends[i + lane].kind = kind_of_end(geometry, end, sketch_end(grid, table, pieces, end));
      ends[i + lane].row = (int)row_at(piece, end);
    }
    run_fit(&fit, grid, parameters, table, false);
    store_ends(&fit, geometry, parameters->field, count - i, ends + i);
  }
}

#endif
