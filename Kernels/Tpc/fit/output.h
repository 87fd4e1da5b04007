// The final fit: each track's first leg, from the outside in.
#ifndef GPURECO_KERNELS_TPC_FIT_OUTPUT_H
#define GPURECO_KERNELS_TPC_FIT_OUTPUT_H

#include "Kernels/Tpc/fit/ionisation.h"

/// Keeps the momentum of a perfectly straight track finite.
GR_DEFINE float least_q_over_pt = 1e-4F;

GR_DEFINE float half_circle = 3.14159265F;

GR_FN void store_track(const Fit* fit, u32 lane, GR_GLOBAL const Geometry* geometry,
                       GR_GLOBAL Track* track) {
  const State* state = &fit->state;
  const float way = lane_of(fit->way, lane);
  const int wedge = int_lane_of(fit->wedge, lane);
  const float cos_alpha = geometry->cos_alpha[wedge];
  const float sin_alpha = geometry->sin_alpha[wedge];
  const float x = result_of(state->x, lane);
  const float y = result_of(state->p[p_y], lane);
  const float sin_phi = result_of(state->p[p_sin_phi], lane);
  const float cos_phi = sqrt_f(1.0F - sin_phi * sin_phi);
  const float q_over_pt = result_of(state->p[p_q_over_pt], lane);
  const float pt = way / max_f(abs_f(q_over_pt), least_q_over_pt);
  track->x = x * cos_alpha - y * sin_alpha;
  track->y = y * cos_alpha + x * sin_alpha;
  track->z = result_of(state->p[p_z], lane);
  track->px = pt * (cos_phi * cos_alpha - sin_phi * sin_alpha);
  track->py = pt * (sin_phi * cos_alpha + cos_phi * sin_alpha);
  track->pz = pt * result_of(state->p[p_tan_lambda], lane);
  track->charge = way * q_over_pt < 0.0F ? -1 : 1;
  track->sigma_q_over_pt = sqrt_f(max_f(lane_of(state->c[sym_at(p_q_over_pt, p_q_over_pt)], lane),
                                        least_q_over_pt * least_q_over_pt));
  track->chi2 = result_of(fit->chi2 * fit->error_scale, lane);
  track->ndf = (u32)max_i(2 * int_lane_of(fit->used, lane) - parameter_count, 0);
  track->alpha = geometry->alpha[wedge] + (way < 0.0F ? half_circle : 0.0F);
  State flown = *state;
  if (way < 0.0F) reverse(&flown, splat(way));
  GR_UNROLL for (int k = 0; k < covariance_count; ++k) {
    track->covariance[k] = result_of(flown.c[k], lane);
  }
}

/// In a time frame it also fills `ionisation`.
GR_FN void fit_tracks(Work work, Grid grid, GR_CONSTANT const Parameters* parameters,
                      GR_GLOBAL const MapWord* map_words, GR_GLOBAL const Entry* table,
                      GR_GLOBAL const Leg* legs, GR_GLOBAL const Listing* listings,
                      GR_GLOBAL const u32* listing_starts, Capacity capacity,
                      GR_GLOBAL Track* tracks, GR_GLOBAL u32* track_starts,
                      GR_GLOBAL u32* track_count, GR_GLOBAL Ionisation* ionisation) {
  GR_GLOBAL const Maps* maps = maps_in(map_words);
  const u32 count = listing_starts[grid.layout->events];
  if (!fits(work, capacity, count)) return;
  if (is_first_thread(work)) *track_count = count;
  GR_FOR_EACH (i, work, grid.layout->events + 1) track_starts[i] = listing_starts[i];
  GR_FOR_EACH_PACK (i, work, count) {
    const u32 lanes = min_u(count - i, GR_LANES);
    Fit fit = empty_fit();
    for (u32 lane = 0; lane < lanes; ++lane) {
      assign_leg(&fit, lane, grid, maps, table, legs[i + lane], false, parameters);
    }
    RowDepth depth = unknown_depth();
    for (start_fit(&fit, grid, table, parameters); has_rows_left(&fit);) {
      const Crossing crossing = fit_row(&fit, grid, parameters, maps, table, true);
      if (!grid.is_continuous) continue;
      store_ints(
          &ionisation[column_start(grid.geometry->rows, i) + row_offset(fit.rows_done - 1)].bits,
          ionisation_at(grid.geometry, &fit.state, &crossing, &depth));
    }
    for (u32 lane = 0; lane < lanes; ++lane) {
      store_track(&fit, lane, grid.geometry, tracks + i + lane);
      tracks[i + lane].first_cluster = listings[i + lane].first_event_id;
      tracks[i + lane].cluster_count = listings[i + lane].start.size;
    }
  }
}

#endif
