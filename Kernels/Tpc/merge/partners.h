// Lets each open end choose the other end that continues its helix best. It looks among those that
// head the opposite way in z, at a z that it could reach.
#ifndef GPURECO_KERNELS_TPC_MERGE_PARTNERS_H
#define GPURECO_KERNELS_TPC_MERGE_PARTNERS_H

#include "Kernels/Tpc/merge/matching.h"

/// The cap that bounds the time in dense or degenerate events: ends tried in one cell of dips.
enum { max_match_scan = 1024 };

/// The cell of the opposite dip, and its two neighbours.
enum { dip_cells_searched = 3 };

/// For each lane, the sorted ends that it has yet to try.
typedef struct Stretch {
  vint begin, end;
} Stretch;

/// The searches after the first three look across the electrode, at the same time of arrival.
GR_FN Stretch stretch_for(Grid grid, GR_GLOBAL const DipStart* dip_starts, const Ends* a,
                          vint event, vint dip_cell, int search) {
  GR_GLOBAL const Cuts* cuts = grid.cuts;
  const bool across = search >= dip_cells_searched;
  const vfloat z = across ? -a->z : a->z;
  const vfloat rise = across ? splat(0.0F) : (1.0F + z_miss_share) * cuts->max_gap * a->tan_lambda;
  const vfloat slack = cuts->max_z_miss + cuts->max_overlap * (1.0F + 2.0F * vabs(a->tan_lambda));
  const vint cell = (int)dip_cells - 2 - dip_cell + search % dip_cells_searched;
  const vmask exists = (cell >= 0) & (cell < (int)dip_cells);
  const vint first = event * (int)event_dip_buckets + (exists ? cell : dip_cell) * (int)z_cells;
  GR_GLOBAL const int* starts = (GR_GLOBAL const int*)dip_starts;
  Stretch stretch;
  stretch.begin = gather_ints(
      starts, first + bins_of(grid, z + vmin(rise, splat(0.0F)) - slack, splat_int(z_cells)));
  stretch.end = gather_ints(
      starts + 1, first + bins_of(grid, z + vmax(rise, splat(0.0F)) + slack, splat_int(z_cells)));
  stretch.end = exists ? stretch.end : stretch.begin;
  return stretch;
}

/// The stretch that begins first. The lanes of a pack have much the same, so they go through it
/// together.
GR_FN Run first_run(Stretch stretch) {
  Run run = {~0U, 0};
  GR_FOR_LANES (lane) {
    const Run own = {(u32)int_lane_of(stretch.begin, lane), (u32)int_lane_of(stretch.end, lane)};
    if (own.begin < own.end && own.begin < run.begin) run = own;
  }
  return run;
}

typedef struct Chooser {
  Ends end;
  vfloat covariance[covariance_count];
  vfloat least_chi2;
  vint best;
} Chooser;

/// The inner loop passes over the impossible ones, so that a GPU's threads reach the chi2 together.
GR_FN void try_stretch(Chooser* chooser, Grid grid, GR_CONSTANT const Parameters* parameters,
                       GR_GLOBAL const End* ends, Stretch stretch) {
  for (Run run = first_run(stretch); run.begin < run.end; run = first_run(stretch)) {
    for (int j = (int)run.begin; j < (int)run.end; ++j) {
      Partner b;
      for (;; ++j) {
        b = partner_for(grid, &chooser->end, ends + j);
        b.is_possible &= (stretch.begin <= j) & (j < stretch.end);
        if (any_lane(b.is_possible) || j + 1 == (int)run.end) break;
      }
      if (!any_lane(b.is_possible)) break;
      const vfloat chi2 =
          chi2_of_join(grid.geometry, parameters, &chooser->end, chooser->covariance, ends + j, &b);
      const vmask is_better = b.is_possible & (chi2 < chooser->least_chi2);
      chooser->best = is_better ? b.end.id : chooser->best;
      chooser->least_chi2 = is_better ? chi2 : chooser->least_chi2;
    }
    stretch.begin = stretch.begin < (int)run.end ? splat_int((int)run.end) : stretch.begin;
  }
}

/// Sets choices[end].end for every open end that finds a partner.
GR_FN void choose_partners(Work work, Grid grid, GR_CONSTANT const Parameters* parameters,
                           GR_GLOBAL const DipStart* dip_starts, GR_GLOBAL const DipKey* keys,
                           GR_GLOBAL const End* ends, GR_GLOBAL Choice* choices,
                           GR_GLOBAL Capped* capped) {
  const u32 count = open_end_count(grid, dip_starts);
  const int searches = grid.gap == 0.0F ? dip_cells_searched : 2 * dip_cells_searched;
  GR_FOR_EACH_PACK (i, work, count) {
    const vmask used = lane_indices(i) < (int)count;
    const vint bucket =
        used ? load_ints((GR_GLOBAL const int*)keys + i) >> (int)dip_key_bits : splat_int(0);
    const vint event = bucket / (int)event_dip_buckets;
    Chooser chooser;
    chooser.end = load_ends(ends + i, count - i, chooser.covariance);
    chooser.least_chi2 = splat(parameters->merge_chi2);
    chooser.best = splat_int(none);
    vmask is_capped = no_lane();
    for (int search = 0; search < searches; ++search) {
      Stretch stretch = stretch_for(grid, dip_starts, &chooser.end, event,
                                    bucket / (int)z_cells - event * (int)dip_cells, search);
      const vint last = used ? stretch.begin + (int)max_match_scan : stretch.begin;
      is_capped |= stretch.end > last;
      stretch.end = stretch.end > last ? last : stretch.end;
      try_stretch(&chooser, grid, parameters, ends, stretch);
    }
    for (u32 lane = 0; lane < min_u(count - i, GR_LANES); ++lane) {
      choices[ends[i + lane].id].end = int_lane_of(chooser.best, lane);
      if (int_lane_of(is_capped, lane) != 0)
        fetch_add(&capped[int_lane_of(event, lane)].matches, 1);
    }
  }
}

#endif
