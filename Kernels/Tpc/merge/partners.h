// Lets each open end choose the other end that continues its helix best. It looks among those that
// head the opposite way in z, at a z that it could reach.
#ifndef GPURECO_KERNELS_TPC_MERGE_PARTNERS_H
#define GPURECO_KERNELS_TPC_MERGE_PARTNERS_H

#include "Kernels/Tpc/merge/matching.h"

/// The cap that bounds the time in dense or degenerate events: ends tried in one cell of dips.
enum { max_match_scan = 1024 };

/// The cell of the opposite dip, and its two neighbours.
enum { dip_cells_searched = 3 };

/// A group takes a tile of ends at a time. On a GPU, several threads share the search of each.
enum { partner_tile_size = max_lanes, threads_per_end = GR_WIDE_GROUPS ? 8 : 1 };

enum { most_listed_partners = 32 };

/// A partner's place among the sorted ends takes so many bits.
enum { end_bits = candidate_bits + 1 };

/// For each lane, the sorted ends that it has yet to try.
typedef struct Stretch {
  vint begin, end;
} Stretch;

/// The searches after the first three look across the electrode, at the same time of arrival. Only
/// a cosmic may cross it far from both ends, inside the first row.
GR_FN Stretch stretch_for(Grid grid, GR_CONSTANT const Parameters* parameters,
                          GR_GLOBAL const DipStart* dip_starts, const Ends* a, vint event,
                          vint dip_cell, int search) {
  GR_GLOBAL const Cuts* cuts = grid.cuts;
  const bool across = search >= dip_cells_searched;
  const vfloat z = across ? -a->z : a->z;
  const vfloat most_rise = (1.0F + z_miss_share) * cuts->max_gap * a->tan_lambda;
  const vfloat rise = across ? splat(0.0F) : most_rise;
  vfloat slack = cuts->max_z_miss + cuts->max_overlap * (1.0F + 2.0F * vabs(a->tan_lambda));
  if (across && parameters->are_cosmics != 0) slack += vabs(most_rise);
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
  vint best;  ///< Its search and then its place, by which the first of equally good ones is told.
  vmask is_capped;
} Chooser;

GR_FN Partner partner_in(Stretch stretch, Grid grid, const Ends* a, GR_GLOBAL const End* ends,
                         int j) {
  Partner b = partner_for(grid, a, ends + j);
  b.is_possible &= (stretch.begin <= j) & (j < stretch.end);
  return b;
}

/// The few possible partners are listed first, so that a GPU's threads reach their chi2 together.
GR_FN void try_stretch(Chooser* chooser, Grid grid, GR_CONSTANT const Parameters* parameters,
                       GR_GLOBAL const End* ends, int search, Stretch stretch) {
  for (Run run = first_run(stretch); run.begin < run.end; run = first_run(stretch)) {
    int possible[most_listed_partners];
    u32 count = 0;
    int next = (int)run.begin;
    for (; next < (int)run.end && count < most_listed_partners; next += threads_per_end) {
      possible[count] = next;
      count += (u32)any_lane(partner_in(stretch, grid, &chooser->end, ends, next).is_possible);
    }
    for (u32 k = 0; k < count; ++k) {
      Partner b = partner_in(stretch, grid, &chooser->end, ends, possible[k]);
      const vfloat chi2 = chi2_of_join(grid.geometry, parameters, &chooser->end,
                                       chooser->covariance, ends + possible[k], &b);
      const vmask is_better = b.is_possible & (chi2 < chooser->least_chi2);
      chooser->best = is_better ? splat_int(search << end_bits | possible[k]) : chooser->best;
      chooser->least_chi2 = is_better ? chi2 : chooser->least_chi2;
    }
    stretch.begin = stretch.begin < next ? splat_int(next) : stretch.begin;
  }
}

/// The best partner that one thread has found for an end.
typedef struct Offer {
  float chi2;
  int partner;  ///< As Chooser::best.
  u32 is_capped;
} Offer;

typedef struct Offers {
  Offer of[partner_tile_size][threads_per_end];
} Offers;

/// One thread's share of the search, for the pack of ends from `first` on.
GR_FN Chooser search_partners(Grid grid, GR_CONSTANT const Parameters* parameters,
                              GR_GLOBAL const DipStart* dip_starts, GR_GLOBAL const DipKey* keys,
                              GR_GLOBAL const End* ends, u32 first, int share) {
  const u32 count = open_end_count(grid, dip_starts);
  const int searches = grid.gap == 0.0F ? dip_cells_searched : 2 * dip_cells_searched;
  const vmask used = lane_indices(first) < (int)count;
  const vint bucket =
      used ? load_ints((GR_GLOBAL const int*)keys + first) >> (int)dip_key_bits : splat_int(0);
  const vint event = bucket / (int)event_dip_buckets;
  Chooser chooser;
  chooser.end = load_ends(ends + first, count - first, chooser.covariance);
  chooser.least_chi2 = splat(parameters->merge_chi2);
  chooser.best = splat_int(none);
  chooser.is_capped = no_lane();
  for (int search = 0; search < searches; ++search) {
    Stretch stretch = stretch_for(grid, parameters, dip_starts, &chooser.end, event,
                                  bucket / (int)z_cells - event * (int)dip_cells, search);
    const vint last = used ? stretch.begin + (int)max_match_scan : stretch.begin;
    chooser.is_capped |= stretch.end > last;
    stretch.end = stretch.end > last ? last : stretch.end;
    stretch.begin += share;
    try_stretch(&chooser, grid, parameters, ends, search, stretch);
  }
  return chooser;
}

GR_FN Offer best_of(GR_LOCAL const Offer* offers) {
  Offer best = offers[0];
  GR_UNROLL for (u32 k = 1; k < threads_per_end; ++k) {
    const Offer other = offers[k];
    if (other.chi2 < best.chi2 || (other.chi2 == best.chi2 && other.partner < best.partner))
      best = other;
  }
  return best;
}

/// Sets choices[end].end for every open end that finds a partner.
GR_FN void choose_partners(Work work, GR_LOCAL Offers* offers, Grid grid,
                           GR_CONSTANT const Parameters* parameters,
                           GR_GLOBAL const DipStart* dip_starts, GR_GLOBAL const DipKey* keys,
                           GR_GLOBAL const End* ends, GR_GLOBAL Choice* choices,
                           GR_GLOBAL Capped* capped) {
  const u32 count = open_end_count(grid, dip_starts);
  for (u32 tile = work.group * partner_tile_size; tile < count;
       tile += work.groups * partner_tile_size) {
    const u32 size = min_u(count - tile, partner_tile_size);
    GR_FOR_THREADS (task, work, 0, (size + GR_LANES - 1) / GR_LANES * threads_per_end) {
      const u32 pack = task / threads_per_end * GR_LANES;
      const u32 share = task % threads_per_end;
      const Chooser chooser =
          search_partners(grid, parameters, dip_starts, keys, ends, tile + pack, (int)share);
      GR_FOR_LANES (lane) {
        const Offer offer = {lane_of(chooser.least_chi2, lane), int_lane_of(chooser.best, lane),
                             (u32)int_lane_of(count_of(chooser.is_capped), lane)};
        offers->of[pack + lane][share] = offer;
      }
    }
    GR_BARRIER();
    GR_FOR_THREADS (i, work, 0, size) {
      const Offer best = best_of(offers->of[i]);
      const u32 event = (keys[tile + i].steps >> dip_key_bits) / event_dip_buckets;
      if (best.partner != none)
        choices[ends[tile + i].id].end = ends[best.partner & ((1 << end_bits) - 1)].id;
      if (best.is_capped != 0) fetch_add(&capped[event].matches, 1);
    }
    GR_BARRIER();
  }
}

#endif
