// Decides which of its shared clusters a candidate with a rival keeps, by fitting one stiff helix
// to it. If the two sides of a shared cluster do not belong together, the shorter side goes. A
// shared cluster that lies off the helix goes too; the others count as fused from two tracks.
#ifndef GPURECO_KERNELS_TPC_FIND_SHARING_H
#define GPURECO_KERNELS_TPC_FIND_SHARING_H

#include "Kernels/Tpc/find/curve.h"
#include "Kernels/Tpc/find/estimate.h"
#include "Kernels/Tpc/kernels/material.h"

GR_DEFINE float shared_cluster_weight = 0.15F;

typedef struct StiffTrack {
  Grid grid;
  GR_GLOBAL const Holders* holders;
  GR_GLOBAL Entry* column;
  u32 first_row, last_row;
  Estimate estimate;
  Solution correction;
} StiffTrack;

/// How far a cluster lies off the track's helix: the initial estimate, corrected by the fit.
GR_FN Sample residual_at(const StiffTrack* track, int cluster) {
  const Estimate* start = &track->estimate;
  const Hit hit = in_wedge(track->grid.geometry, hit_at(track->grid, cluster), start->start.wedge);
  const Chord chord = chord_between(start->start, hit);
  const float arc = arc_over(chord, start->curvature);
  Sample sample = empty_sample(track->grid, row_of(track->grid.places[cluster]), hit.z,
                               start->sin_phi + start->curvature * chord.x, start->tan_lambda);
  sample.terms[1] = arc / start->length - 0.5F;
  sample.terms[2] = sample.terms[1] * sample.terms[1];
  sample.y = chord.y * cos_phi_of(*start) - chord.x * start->sin_phi -
             0.5F * start->curvature * chord.length * chord.length;
  sample.z = hit.z - start->start.z - start->tan_lambda * arc;
  return residual_of(sample, track->correction);
}

GR_FN bool is_shared(const StiffTrack* track, int cluster) {
  return track->holders[cluster].count > 1;
}
GR_FN float weight_at(const StiffTrack* track, int cluster) {
  return is_shared(track, cluster) ? shared_cluster_weight : 1.0F;
}

typedef struct Residuals {
  Curve curve;
  float chi2, weight;
} Residuals;

GR_FN Residuals residuals_of(const StiffTrack* track) {
  Residuals all = {empty_curve(), 0.0F, 0.0F};
  for (u32 row = track->first_row; row <= track->last_row; ++row) {
    const int cluster = cluster_on(track->column, row);
    if (cluster == none) continue;
    const Sample sample = residual_at(track, cluster);
    add_sample(&all.curve, sample, weight_at(track, cluster));
    all.chi2 += weight_at(track, cluster) * chi2_of(sample);
    all.weight += weight_at(track, cluster);
  }
  return all;
}

/// Cuts off the shorter side of a break, if there is one. Returns how many times their described
/// variance the clusters scatter, break or not.
GR_FN float cut_at_break(StiffTrack* track) {
  const Residuals all = residuals_of(track);
  Curve inner = empty_curve();
  Curve outer = all.curve;
  float inner_weight = 0.0F;
  float best = 0.0F;
  u32 pivot = 0;
  bool keeps_inner = false;
  for (u32 row = track->first_row; row <= track->last_row; ++row) {
    const int cluster = cluster_on(track->column, row);
    if (cluster == none) continue;
    const Sample sample = residual_at(track, cluster);
    add_sample(&inner, sample, weight_at(track, cluster));
    add_sample(&outer, sample, -weight_at(track, cluster));
    inner_weight += weight_at(track, cluster);
    if (!is_shared(track, cluster)) continue;
    const float explained = solve(inner).explained + solve(outer).explained;
    if (explained <= best) continue;
    best = explained;
    pivot = row;
    keeps_inner = 2.0F * inner_weight > all.weight;
  }
  // Unflagged fused clusters widen the scatter too, so only half of it is believed.
  const float error_scale = max_f(0.5F * (all.chi2 - best) / (2.0F * all.weight), 1.0F);
  if (best < track->grid.cuts->break_chi2 * error_scale) return error_scale;
  for (u32 row = track->first_row; row <= track->last_row; ++row) {
    if ((row <= pivot) != keeps_inner) track->column[row_offset(row)] = entry_of(none, false);
  }
  return error_scale;
}

GR_FN void fit_helix(StiffTrack* track) {
  const Solution change = solve(residuals_of(track).curve);
  GR_UNROLL for (int k = 0; k < y_terms; ++k) track->correction.y[k] += change.y[k];
  GR_UNROLL for (int k = 0; k < z_terms; ++k) track->correction.z[k] += change.z[k];
}

/// Whether scattering and distortions bend the track by too little to look like a break.
GR_FN bool is_stiff(const StiffTrack* track, GR_CONSTANT const Parameters* parameters) {
  const float field = parameters->field;
  const float unfitted_share = 1.0F / 400;  // Of the square of angle times length.
  const float length = track->estimate.length;
  const float q_over_pt = field == 0.0F ? unmeasured_q_over_pt : track->estimate.curvature / field;
  GR_GLOBAL const Geometry* geometry = track->grid.geometry;
  const float variance =
      (unfitted_share * geometry->gas_scattering * q_over_pt * q_over_pt +
       unfitted_share * parameters->bending.across[(track->first_row + track->last_row) / 2]) *
      length * length * length;
  return variance *
             empty_sample(track->grid, track->first_row, track->estimate.start.z, 0.0F, 0.0F)
                 .weight_y *
             (float)(track->last_row - track->first_row) <
         0.2F * geometry->cuts.break_chi2;
}

/// Drops the shared clusters off the helix. It marks the others as fused where it comes to them
/// from one of the track's own: after a long gap, the track has more likely run into another.
GR_FN void sort_shared_clusters(const StiffTrack* track, float max_chi2, u32 max_holes,
                                bool outward) {
  u32 holes = max_rows;
  for (u32 done = 0; done <= track->last_row - track->first_row; ++done) {
    const u32 row = outward ? track->first_row + done : track->last_row - done;
    const int cluster = cluster_on(track->column, row);
    if (cluster == none) {
      ++holes;
    } else if (!is_shared(track, cluster)) {
      holes = 0;
    } else if (chi2_of(residual_at(track, cluster)) > max_chi2) {
      track->column[row_offset(row)] = entry_of(none, false);
    } else if (holes <= max_holes) {
      track->column[row_offset(row)] = entry_of(cluster, true);
      holes = 0;
    }
  }
}

GR_FN void share_clusters(Work work, Grid grid, GR_CONSTANT const Parameters* parameters,
                          GR_GLOBAL const Candidate* candidates, GR_GLOBAL const Holders* holders,
                          GR_GLOBAL const Counters* counters, GR_GLOBAL Entry* table) {
  GR_FOR_EACH (i, work, counters->candidates) {
    if (candidates[i].rival.bits == 0) continue;
    GR_GLOBAL Entry* column = table + column_start(grid.geometry->rows, i);
    u32 first = 0;
    u32 last = grid.geometry->rows - 1;
    while (first < last && cluster_on(column, first) == none) ++first;
    while (first < last && cluster_on(column, last) == none) --last;
    if (last - first < min_piece_clusters) continue;
    StiffTrack track = {grid,
                        holders,
                        column,
                        first,
                        last,
                        initial_estimate(grid, column, first, last),
                        {{0.0F, 0.0F, 0.0F}, {0.0F, 0.0F}, 0.0F}};
    if (!is_stiff(&track, parameters)) continue;
    fit_helix(&track);
    const float max_chi2 = grid.cuts->fused_chi2 * cut_at_break(&track);
    fit_helix(&track);
    sort_shared_clusters(&track, max_chi2, parameters->max_holes, true);
    sort_shared_clusters(&track, max_chi2, parameters->max_holes, false);
  }
}

#endif
