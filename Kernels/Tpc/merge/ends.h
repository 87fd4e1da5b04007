// Finds the open ends of pieces, where a track may go on in another piece, and fits the state
// there.
#ifndef GPURECO_KERNELS_TPC_MERGE_ENDS_H
#define GPURECO_KERNELS_TPC_MERGE_ENDS_H

#include "Kernels/Tpc/fit/fit.h"
#include "Kernels/Tpc/merge/flight.h"

/// With less room than this between an end and the detector's edge, no other piece follows.
enum { edge_rows = min_piece_clusters };

/// An end's state is fitted over this many rows. Scattering leaves little to learn from more.
enum { end_fit_rows = 56 };

enum {
  dip_key_bits = 8,
  dip_steps_per_unit = 1 << 16,
  most_dip_steps = 4 * dip_steps_per_unit - 1
};

// Piece p has the inner end 2 p and the outer end 2 p + 1.
GR_FN int inner_end_of(u32 piece) { return 2 * (int)piece; }
GR_FN u32 piece_of(int end) { return (u32)end / 2; }
GR_FN int other_end(int end) { return end ^ 1; }
GR_FN bool is_outer(int end) { return (end & 1) != 0; }
GR_FN vmask are_outer(vint ends) { return (ends & 1) != 0; }
GR_FN vmask are_of_one_piece(vint a, vint b) { return (a ^ b) <= 1; }
GR_FN u32 row_at(Piece piece, int end) { return is_outer(end) ? piece.last_row : piece.first_row; }

GR_FN int cluster_at_end(Pieces pieces, int end) {
  return cluster_on(column_of(pieces, piece_of(end)), row_at(pieces.at[piece_of(end)], end));
}

GR_FN Estimate estimate_at(Pieces pieces, int end) {
  const Piece piece = pieces.at[piece_of(end)];
  return initial_estimate(pieces.grid, column_of(pieces, piece_of(end)), row_at(piece, end),
                          row_at(piece, other_end(end)));
}

/// In a time frame, any leg could be the one that faces the collision, so none is taken to.
GR_FN int kind_of_end(Grid grid, GR_CONSTANT const Parameters* parameters, int end,
                      Estimate estimate) {
  if (parameters->are_cosmics != 0 && !is_outer(end)) return end_of_curler;
  if (!curls_within(estimate, grid.cuts->curler_reach)) return end_of_passing_track;
  if (grid.is_continuous) return end_of_curler;
  return log_odds_of_origin(grid, estimate, is_outer(end), 0.0F) > 0.0F ? end_facing_collision
                                                                        : end_of_curler;
}

GR_FN bool is_open(Grid grid, GR_CONSTANT const Parameters* parameters, Piece piece, int end,
                   Estimate estimate) {
  GR_GLOBAL const Geometry* geometry = grid.geometry;
  const float side = side_of(estimate.start.z);
  const float depth =
      grid.is_continuous ? side * z_from_origin(estimate) : abs_f(estimate.start.z) - grid.gap;
  const bool nears_pads = (estimate.start.z * estimate.tan_lambda > 0.0F) == is_outer(end);
  const float earliest = grid.z_unit * (float)point_zero - grid.gap;
  const float time_left =
      nears_pads ? earliest - abs_f(estimate.start.z) : abs_f(estimate.start.z) - grid.gap;
  const bool leaves_in_z =
      (nears_pads && depth > geometry->drift_length - geometry->cuts.edge_drift) ||
      (grid.is_continuous && time_left < geometry->cuts.edge_drift * abs_f(estimate.tan_lambda));
  const u32 rows_beyond = is_outer(end) ? geometry->rows - 1 - piece.last_row : piece.first_row;
  return !leaves_in_z &&
         (rows_beyond >= edge_rows || (parameters->are_cosmics != 0 && !is_outer(end)) ||
          curls_within(estimate, geometry->cuts.curler_reach));
}

/// Prepares the sort of the open ends by their dip, which all pieces of a track have in common.
GR_FN void mark_open_ends(Work work, Pieces pieces, GR_CONSTANT const Parameters* parameters,
                          GR_GLOBAL const Counters* counters, GR_GLOBAL Bucket* buckets,
                          GR_GLOBAL DipKey* keys, GR_GLOBAL Choice* choices) {
  GR_FOR_EACH (i, work, work.items) {
    const int end = (int)i;
    buckets[end].index = ~0U;
    keys[end].steps = 0;
    choices[end].end = none;
    if (piece_of(end) >= counters->candidates || pieces.at[piece_of(end)].clusters == 0) continue;
    const Estimate estimate = estimate_at(pieces, end);
    if (!is_open(pieces.grid, parameters, pieces.at[piece_of(end)], end, estimate)) continue;
    const float dip = is_outer(end) ? estimate.tan_lambda : -estimate.tan_lambda;
    const u32 dip_cell =
        index_of(dip * (float)dip_cells_per_unit + 0.5F * (float)dip_cells, dip_cells - 1);
    buckets[end].index =
        pieces.at[piece_of(end)].event * event_dip_buckets + dip_cell * z_cells +
        (u32)int_lane_of(bins_of(pieces.grid, splat(estimate.start.z), splat_int(z_cells)), 0);
    keys[end].steps = buckets[end].index << dip_key_bits;
  }
}

/// The row of the cluster from which the fit towards an end starts.
GR_FN u32 row_before_end(GR_GLOBAL const Entry* column, Piece piece, int end) {
  const u32 reach = min_u(piece.last_row - piece.first_row, end_fit_rows);
  u32 row = is_outer(end) ? piece.last_row - reach : piece.first_row + reach;
  while (cluster_on(column, row) == none) row = is_outer(end) ? row - 1 : row + 1;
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
  rotate(state, cos_phi, sin_phi, splat(field));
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
    GR_UNROLL for (int k = 0; k < covariance_count; ++k) end->covariance[k] =
        result_of(state->c[k], lane);
  }
}

GR_FN u32 open_end_count(Grid grid, GR_GLOBAL const DipStart* dip_starts) {
  return dip_starts[grid.layout->events * event_dip_buckets].first;
}

GR_FN void fit_ends(Work work, Pieces pieces, GR_CONSTANT const Parameters* parameters,
                    GR_GLOBAL const DipStart* dip_starts, GR_GLOBAL const OpenEnd* open_ends,
                    GR_GLOBAL End* ends) {
  const Grid grid = pieces.grid;
  const u32 count = open_end_count(grid, dip_starts);
  GR_FOR_EACH_PACK (i, work, count) {
    Fit fit = empty_fit();
    GR_FOR_LANES (lane) {
      if (i + lane >= count) break;
      const int end = open_ends[i + lane].end;
      const Piece piece = pieces.at[piece_of(end)];
      GR_GLOBAL const Entry* column = column_of(pieces, piece_of(end));
      const u32 from_row = row_before_end(column, piece, end);
      assign_lane(&fit, lane, grid, initial_estimate(grid, column, from_row, row_at(piece, end)),
                  piece_of(end), from_row, row_at(piece, end), piece.error_scale,
                  parameters->field);
      ends[i + lane].id = end;
      const Estimate whole = estimate_at(pieces, end);
      ends[i + lane].kind = kind_of_end(grid, parameters, end, whole);
      ends[i + lane].dip =
          (int)index_of(abs_f(whole.tan_lambda) * (float)dip_steps_per_unit, most_dip_steps);
      ends[i + lane].row = (int)row_at(piece, end);
    }
    for (start_fit(&fit, grid, pieces.table, parameters); has_rows_left(&fit);) {
      fit_row(&fit, grid, parameters, 0, pieces.table, false);
    }
    store_ends(&fit, grid.geometry, parameters->field, count - i, ends + i);
  }
}

#endif
