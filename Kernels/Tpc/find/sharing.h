// Decides which of its shared clusters a candidate with a rival keeps, by fitting one stiff helix
// to it. If the two sides of a shared cluster do not belong together, the shorter side goes. A
// shared cluster that lies off the helix goes too; the others count as fused from two tracks.
#ifndef GPURECO_KERNELS_TPC_FIND_SHARING_H
#define GPURECO_KERNELS_TPC_FIND_SHARING_H

#include "Kernels/Tpc/find/estimate.h"
#include "Kernels/Tpc/find/rivals.h"
#include "Kernels/Tpc/kernels/material.h"

GR_DEFINE float shared_cluster_weight = 0.15F;

/// What a candidate has on a row. A stray cluster is a shared one that lies off the helix.
enum { no_cluster, own_cluster, shared_cluster, stray_cluster };

/// The rows of a candidate, and its initial estimate. One that is too short or too soft has none.
typedef struct StiffPart {
  u32 first_row, end_row;
  Estimate estimate;
} StiffPart;

typedef struct SharingRows {
  StiffPart part;
  RowSums sums;  ///< Of the residuals.
  u8 kinds[max_rows];
  bool keeps_inner[max_rows];    ///< If the break is here.
  bool is_reached[2][max_rows];  ///< Outward and inward.
} SharingRows;

/// A group works on one, and a thread keeps to the same rows throughout.
typedef struct StiffTrack {
  Grid grid;
  GR_GLOBAL Entry* column;
  GR_LOCAL SharingRows* rows;
  StiffPart part;
  Solution correction;  ///< Of the estimate, by the fit.
} StiffTrack;

/// How far a cluster lies off the initial estimate.
GR_FN Sample sample_at(const StiffTrack* track, int cluster) {
  const Estimate* start = &track->part.estimate;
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
  return sample;
}

GR_FN Sample residual_on(const StiffTrack* track, u32 row) {
  return residual_of(track->rows->sums.samples[row], track->correction);
}

/// Adds the residuals to a curve, or takes them away if `sign` is -1.
GR_FN Sums add_residuals(Work work, const StiffTrack* track, Curve start, float sign) {
  GR_FOR_THREADS (row, work, track->part.first_row, track->part.end_row) {
    const u8 kind = track->rows->kinds[row];
    const float weight = kind == shared_cluster ? shared_cluster_weight : 1.0F;
    Sums terms = no_sums;
    if (kind != no_cluster) terms = terms_of(residual_on(track, row), sign * weight);
    set_terms(&track->rows->sums, row, terms);
  }
  return add_up(work, &track->rows->sums, start, track->part.first_row, track->part.end_row);
}

/// Adds to each shared row what the curve that was summed up to it explains.
GR_FN void explain_sides(Work work, const StiffTrack* track) {
  GR_LOCAL RowSums* sums = &track->rows->sums;
  GR_FOR_THREADS (row, work, track->part.first_row, track->part.end_row) {
    if (track->rows->kinds[row] == shared_cluster)
      sums->explained[row] += solve(sums->before[row + 1].whole.curve).explained;
  }
}

/// Cuts off the shorter side of a break, if there is one. Returns how many times their described
/// variance the clusters scatter, break or not.
GR_FN float cut_at_break(Work work, const StiffTrack* track) {
  GR_LOCAL SharingRows* rows = track->rows;
  const Sums all = add_residuals(work, track, empty_curve(), 1.0F);
  GR_FOR_THREADS (row, work, track->part.first_row, track->part.end_row) {
    rows->keeps_inner[row] = 2.0F * rows->sums.before[row + 1].whole.weight > all.weight;
    rows->sums.explained[row] = 0.0F;
  }
  explain_sides(work, track);
  add_residuals(work, track, all.curve, -1.0F);
  explain_sides(work, track);
  const u32 pivot = best_break(work, &rows->sums, 0.0F, track->part.first_row, track->part.end_row);
  const float best = pivot < track->part.end_row ? rows->sums.explained[pivot] : 0.0F;
  // Unflagged fused clusters widen the scatter too, so only half of it is believed.
  const float error_scale = max_f(0.5F * (all.chi2 - best) / (2.0F * all.weight), 1.0F);
  const bool is_broken = best >= track->grid.cuts->break_chi2 * error_scale;
  GR_FOR_THREADS (row, work, track->part.first_row, track->part.end_row) {
    if (is_broken && (row <= pivot) != rows->keeps_inner[pivot]) rows->kinds[row] = no_cluster;
  }
  return error_scale;
}

GR_FN void fit_helix(Work work, StiffTrack* track) {
  const Solution change = solve(add_residuals(work, track, empty_curve(), 1.0F).curve);
  GR_UNROLL for (int k = 0; k < y_terms; ++k) track->correction.y[k] += change.y[k];
  GR_UNROLL for (int k = 0; k < z_terms; ++k) track->correction.z[k] += change.z[k];
}

/// Whether scattering and distortions bend the track by too little to look like a break.
GR_FN bool is_stiff(Grid grid, GR_CONSTANT const Parameters* parameters, StiffPart part) {
  const float field = parameters->field;
  const u32 last_row = part.end_row - 1;
  const float unfitted_share = 1.0F / 400;  // Of the square of angle times length.
  const float length = part.estimate.length;
  const float q_over_pt = field == 0.0F ? unmeasured_q_over_pt : part.estimate.curvature / field;
  GR_GLOBAL const Geometry* geometry = grid.geometry;
  const float variance =
      (unfitted_share * geometry->gas_scattering * q_over_pt * q_over_pt +
       unfitted_share * parameters->bending.across[(part.first_row + last_row) / 2]) *
      length * length * length;
  return variance * empty_sample(grid, part.first_row, part.estimate.start.z, 0.0F, 0.0F).weight_y *
             (float)(last_row - part.first_row) <
         0.2F * geometry->cuts.break_chi2;
}

/// Marks the shared clusters to which the track comes from one of its own: after a long gap, it has
/// more likely run into another. On the way back, stray clusters are gone and count as holes.
GR_FN void reach_shared_clusters(const StiffTrack* track, u32 max_holes, u32 way) {
  u32 holes = max_rows;
  for (u32 done = 0; done < track->part.end_row - track->part.first_row; ++done) {
    const u32 row = way == 0 ? track->part.first_row + done : track->part.end_row - 1 - done;
    const u8 kind = track->rows->kinds[row];
    const bool is_reached = kind == shared_cluster && holes <= max_holes;
    const bool is_hole = kind == no_cluster || (kind == stray_cluster && way != 0);
    holes = is_reached || kind == own_cluster ? 0 : holes + (u32)is_hole;
    track->rows->is_reached[way][row] = is_reached;
  }
}

/// Drops the shared clusters off the helix, and marks those that the track reaches as fused.
GR_FN void sort_shared_clusters(Work work, const StiffTrack* track, float max_chi2, u32 max_holes) {
  GR_LOCAL SharingRows* rows = track->rows;
  GR_FOR_THREADS (row, work, track->part.first_row, track->part.end_row) {
    if (rows->kinds[row] == shared_cluster && chi2_of(residual_on(track, row)) > max_chi2)
      rows->kinds[row] = stray_cluster;
  }
  GR_BARRIER();
  GR_FOR_THREADS (way, work, 0, 2) reach_shared_clusters(track, max_holes, way);
  GR_BARRIER();
  GR_FOR_THREADS (row, work, track->part.first_row, track->part.end_row) {
    const bool is_kept = rows->kinds[row] == own_cluster || rows->kinds[row] == shared_cluster;
    track->column[row_offset(row)] = entry_of(is_kept ? cluster_on(track->column, row) : none,
                                              rows->is_reached[0][row] || rows->is_reached[1][row]);
  }
}

GR_FN StiffPart stiff_part_of(Grid grid, GR_CONSTANT const Parameters* parameters,
                              GR_GLOBAL const Entry* column) {
  u32 first = 0;
  u32 last = grid.geometry->rows - 1;
  while (first < last && cluster_on(column, first) == none) ++first;
  while (first < last && cluster_on(column, last) == none) --last;
  const StiffPart nothing = {0, 0, {{0.0F, 0.0F, 0.0F, 0}, 0.0F, 0.0F, 0.0F, 0.0F}};
  if (last - first < min_piece_clusters) return nothing;
  const StiffPart part = {first, last + 1, initial_estimate(grid, column, first, last)};
  return is_stiff(grid, parameters, part) ? part : nothing;
}

GR_FN void share_clusters(Work work, GR_LOCAL SharingRows* rows, Grid grid,
                          GR_CONSTANT const Parameters* parameters,
                          GR_GLOBAL const Candidate* candidates, GR_GLOBAL const Rival* rivals,
                          GR_GLOBAL const Holders* holders, GR_GLOBAL const Counters* counters,
                          GR_GLOBAL Entry* table, GR_GLOBAL Claim* claims) {
  for (u32 i = work.group; i < counters->rivals; i += work.groups) {
    GR_GLOBAL Entry* column = table + column_start(grid.geometry->rows, rivals[i].candidate);
    const u32 claim = new_claim_of(candidates, rivals[i].candidate);
    GR_FOR_THREADS (row, work, 0, grid.geometry->rows) {
      const int cluster = cluster_on(column, row);
      rows->kinds[row] = no_cluster;
      if (cluster == none) continue;
      rows->kinds[row] = holders[cluster].count > 1 ? shared_cluster : own_cluster;
      if (claim != 0) store_max(&claims[cluster].bits, claim);
    }
    if (work.thread == 0) rows->part = stiff_part_of(grid, parameters, column);
    GR_BARRIER();
    StiffTrack track = {grid, column, rows, rows->part, {{0.0F, 0.0F, 0.0F}, {0.0F, 0.0F}, 0.0F}};
    GR_FOR_THREADS (row, work, track.part.first_row, track.part.end_row) {
      const int cluster = cluster_on(column, row);
      if (cluster != none) rows->sums.samples[row] = sample_at(&track, cluster);
    }
    fit_helix(work, &track);
    const float max_chi2 = grid.cuts->fused_chi2 * cut_at_break(work, &track);
    fit_helix(work, &track);
    sort_shared_clusters(work, &track, max_chi2, parameters->max_holes);
    GR_BARRIER();
  }
}

#endif
