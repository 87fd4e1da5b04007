// Each track's residuals and its outer end.
//
// The fit runs inward again, and notes what it expects of each cluster before it takes it in. Then
// it runs outward over the same clusters. The weighted mean of the two expectations is the fit of
// all the other clusters.
#ifndef GPURECO_KERNELS_TPC_REFIT_REFIT_H
#define GPURECO_KERNELS_TPC_REFIT_REFIT_H

#include "Kernels/Tpc/fit/output.h"

/// A fit searches nothing, and a kernel has no argument to spare.
GR_FN Grid grid_without_cells(Work work, GR_GLOBAL const Geometry* geometry,
                              GR_GLOBAL const Layout* layout, GR_GLOBAL const Point* points,
                              GR_GLOBAL const Place* places) {
  return grid_of(work, geometry, layout, 0, points, places);
}

/// The last three are parallel.
typedef struct Lists {
  GR_GLOBAL const ClusterId* ids;
  GR_GLOBAL const Listing* listings;
  GR_GLOBAL const u32* cluster_ids;
  GR_GLOBAL Prediction* predictions;
  GR_GLOBAL Residual* residuals;
} Lists;

GR_FN Lists lists_of(Work work, GR_GLOBAL const ClusterId* ids, GR_GLOBAL const Listing* listings,
                     GR_GLOBAL const u32* cluster_ids, GR_GLOBAL Prediction* predictions,
                     GR_GLOBAL Residual* residuals) {
  const Lists lists = {ids, listings, cluster_ids, predictions, residuals};
  return (void)work, lists;
}

/// Where a track lists a cluster of the grid, looking around the place `near` first. A joined track
/// may be fitted with a cluster that another owns, and that has none.
GR_FN int place_in_list(Lists lists, Grid grid, u32 track, int cluster, int near) {
  const Listing listing = lists.listings[track];
  const u32 id = lists.ids[cluster].id - grid.layout->volumes[listing.start.event].first_cluster;
  const int first = (int)listing.first_id;
  const int last = first + (int)listing.start.size - 1;
  for (int away = 0; away <= last - first; ++away) {
    const int before = max_i(near - away, first);
    const int after = min_i(near + away, last);
    if (lists.cluster_ids[before] == id) return before;
    if (lists.cluster_ids[after] == id) return after;
  }
  return none;
}

/// For the tracks from `first` on. `near` follows the places.
GR_FN vint places_in_lists(Lists lists, Grid grid, u32 first, const Crossing* crossing,
                           vint* near) {
  vint places = splat_int(none);
  const vint found = count_of(crossing->found);
  GR_FOR_LANES (lane) {
    if (int_lane_of(found, lane) == 0) continue;
    set_int_lane(&places, lane,
                 place_in_list(lists, grid, first + lane, int_lane_of(crossing->cluster, lane),
                               int_lane_of(*near, lane)));
  }
  *near = places != (int)none ? places : *near;
  return places;
}

GR_FN void store_predictions(Lists lists, vint places, const State* state, vint statuses) {
  GR_FOR_LANES (lane) {
    const int place = int_lane_of(places, lane);
    if (place == none) continue;
    GR_GLOBAL Prediction* to = lists.predictions + place;
    for (int i = 0; i < parameter_count; ++i) to->parameters[i] = lane_of(state->p[i], lane);
    for (int k = 0; k < covariance_count; ++k) to->covariance[k] = lane_of(state->c[k], lane);
    lists.residuals[place].status = (u16)int_lane_of(statuses, lane);
  }
}

/// Returns the statuses. A lane without a place keeps its state.
GR_FN vint load_predictions(Lists lists, vint places, State* state) {
  vint statuses = splat_int(cluster_not_fitted);
  GR_FOR_LANES (lane) {
    const int place = int_lane_of(places, lane);
    if (place == none) continue;
    GR_GLOBAL const Prediction* from = lists.predictions + place;
    for (int i = 0; i < parameter_count; ++i) set_lane(&state->p[i], lane, from->parameters[i]);
    for (int k = 0; k < covariance_count; ++k) set_lane(&state->c[k], lane, from->covariance[k]);
    set_int_lane(&statuses, lane, (int)lists.residuals[place].status);
  }
  return statuses;
}

/// The weighted mean of two states on one plane, with the variances of y and z alone. Those are
/// A (A + B)^-1 B, which has no difference that cancels where one of the two knows next to nothing.
GR_FN State mean_of(const State* a, const State* b) {
  State mean = *a;
  vfloat weight[covariance_count];
  GR_UNROLL for (int k = 0; k < covariance_count; ++k) weight[k] = a->c[k] + b->c[k];
  const vmask exists = vsym_invert(weight, parameter_count);
  GR_UNROLL for (int i = 0; i < p_q_over_pt; ++i) {
    vfloat row[parameter_count], gain[parameter_count];
    GR_UNROLL for (int k = 0; k < parameter_count; ++k) row[k] = a->c[sym_at(i, k)];
    vsym_times(weight, parameter_count, row, gain);
    vfloat variance = splat(0.0F);
    GR_UNROLL for (int k = 0; k < parameter_count; ++k) {
      mean.p[i] += gain[k] * (b->p[k] - a->p[k]);
      variance += gain[k] * b->c[sym_at(k, i)];
    }
    mean.c[sym_at(i, i)] = vmax(exists ? variance : row[i], splat(0.0F));
  }
  keep_in_range(&mean);
  return mean;
}

GR_FN void store_residuals(Lists lists, vint places, Grid grid, const State* track,
                           const Crossing* crossing) {
  const Step here = plan_step(track, splat(0.0F), splat(0.0F));
  const vfloat drift = vmax(grid.geometry->drift_length - vabs(track->p[p_z]), splat(0.0F));
  const Resolution resolution =
      resolution_of(grid, crossing, track, &here, drifts_of(grid, vabs(track->p[p_z]) + grid.gap));
  const vfloat variance_y = track->c[sym_at(p_y, p_y)];
  const vfloat variance_z = track->c[sym_at(p_z, p_z)];
  GR_FOR_LANES (lane) {
    if (int_lane_of(places, lane) == none) continue;
    GR_GLOBAL Residual* residual = lists.residuals + int_lane_of(places, lane);
    residual->y = result_of(crossing->hit.y - track->p[p_y], lane);
    residual->z = result_of(crossing->hit.z - track->p[p_z], lane);
    residual->sigma_y = sqrt_f(lane_of(resolution.y + variance_y, lane));
    residual->sigma_z = sqrt_f(lane_of(resolution.z + variance_z, lane));
    residual->fit_sigma_y = sqrt_f(lane_of(variance_y, lane));
    residual->fit_sigma_z = sqrt_f(lane_of(variance_z, lane));
    residual->slope_y = result_of(here.sin_phi * here.per_cos_phi, lane);
    residual->slope_z = result_of(track->p[p_tan_lambda] * here.per_cos_phi, lane);
    residual->drift = result_of(drift, lane);
    residual->row = (u16)int_lane_of(crossing->hit.row, lane);
  }
}

/// Takes in each lane's cluster. On the way out, the way in has decided whether it is an outlier.
GR_FN void refit_cluster(Fit* fit, Lists lists, vint places, Grid grid, const Crossing* crossing,
                         float outlier_chi2, bool outward) {
  State inward = fit->state;
  vmask offered = crossing->found;
  if (outward) {
    const vint statuses = load_predictions(lists, places, &inward);
    const State track = mean_of(&inward, &fit->state);
    store_residuals(lists, places, grid, &track, crossing);
    offered = offered & (statuses != (int)cluster_outlier);
    fit->outlier_run = places != (int)none ? splat_int(max_outlier_run) : splat_int(0);
  }
  const vmask used = fit_cluster(fit, offered, crossing->hit.y, crossing->hit.z,
                                 crossing->resolution, outlier_chi2);
  if (outward) return;
  const vint if_used =
      crossing->error_scale > fit->error_scale ? splat_int(cluster_fused) : splat_int(cluster_used);
  store_predictions(lists, places, &inward, used ? if_used : splat_int(cluster_outlier));
}

/// Returns where the tracks' lists begin.
GR_FN vint clear_residuals(Lists lists, u32 first, u32 lanes) {
  const Residual not_fitted = {0, 0, 0, 0, 0, 0, 0, 0, 0, 0, cluster_not_fitted};
  vint begins = splat_int(0);
  for (u32 lane = 0; lane < lanes; ++lane) {
    const Listing listing = lists.listings[first + lane];
    for (u32 k = 0; k < listing.start.size; ++k) lists.residuals[listing.first_id + k] = not_fitted;
    set_int_lane(&begins, lane, (int)listing.first_id);
  }
  return begins;
}

GR_FN void refit_tracks(Work work, Grid grid, Lists lists, GR_CONSTANT const Parameters* parameters,
                        GR_GLOBAL const MapWord* map_words, GR_GLOBAL const Entry* table,
                        GR_GLOBAL const Leg* legs, GR_GLOBAL const Track* tracks,
                        GR_GLOBAL const u32* track_count, GR_GLOBAL Track* outer_ends) {
  GR_GLOBAL const Maps* maps = maps_in(map_words);
  GR_FOR_EACH_PACK (i, work, *track_count) {
    const u32 lanes = min_u(*track_count - i, GR_LANES);
    vint near = clear_residuals(lists, i, lanes);
    Fit fit = empty_fit();
    vfloat inner_z = splat(0.0F);
    for (int outward = 0; outward < 2; ++outward) {
      inner_z = fit.state.p[p_z];
      fit = empty_fit();
      for (u32 lane = 0; lane < lanes; ++lane) {
        assign_leg(&fit, lane, grid, maps, table, legs[i + lane], outward != 0, parameters);
      }
      for (start_fit(&fit, grid, table, parameters); has_rows_left(&fit);) {
        const Crossing crossing = reach_row(&fit, grid, parameters, maps, table, true);
        refit_cluster(&fit, lists, places_in_lists(lists, grid, i, &crossing, &near), grid,
                      &crossing, parameters->outlier_chi2, outward != 0);
      }
    }
    for (u32 lane = 0; lane < lanes; ++lane) {
      GR_GLOBAL Track* end = outer_ends + i + lane;
      store_track(&fit, lane, grid.geometry, end);
      // A time frame's track was moved after its fit, to the time of its collision.
      end->z += tracks[i + lane].z - lane_of(inner_z, lane);
      end->first_cluster = tracks[i + lane].first_cluster;
      end->cluster_count = tracks[i + lane].cluster_count;
    }
  }
}

#endif
