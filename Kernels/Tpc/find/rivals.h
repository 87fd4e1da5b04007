// Sorts out candidates that run together for a while, as in a jet. Their clusters fuse there, and
// following may leave the shared stretch on the wrong branch, or with both on one.
//
// The separation of two close helices is a parabola in y and a line in z, even where chambers are
// misaligned. On rows where the two have changed places, it has the wrong sign.
#ifndef GPURECO_KERNELS_TPC_FIND_RIVALS_H
#define GPURECO_KERNELS_TPC_FIND_RIVALS_H

#include "Kernels/Tpc/find/candidates.h"
#include "Kernels/Tpc/find/curve.h"

/// A candidate has a rival if it lost so many clusters, and to one by this lead over all others.
/// Tracks that cross more steeply share fewer, and are not mistaken for each other.
enum { min_lost_clusters = 10, min_rival_lead = 4 };

/// Two circles cross twice at most.
enum { max_crossings = 2 };

/// Names, as each other's rivals, a candidate and the one that claims most of the clusters it lost.
GR_FN void find_rivals(Work work, GR_GLOBAL const Geometry* geometry, GR_GLOBAL const Entry* table,
                       GR_GLOBAL const Claim* claims, GR_GLOBAL const Counters* counters,
                       GR_GLOBAL Candidate* candidates) {
  GR_FOR_EACH_PACK (i, work, counters->candidates) {
    GR_GLOBAL const Entry* column = table + column_start(geometry->rows, i);
    const vint own = lane_indices(i);
    vint owned = splat_int(0);
    vint losses = splat_int(0);
    vint rival = splat_int(0);  // By Boyer and Moore's majority vote.
    vint lead = splat_int(0);
    for (u32 row = 0; row < geometry->rows; ++row) {
      const vint owner = owners_of(claims, clusters_on(column, row));
      const vmask lost = (owner != (int)none) & (owner != own);
      owned += count_of(owner == own);
      losses += count_of(lost);
      rival = (lost & (lead == 0)) ? owner : rival;
      lead += count_of(lost & (owner == rival)) - count_of(lost & (owner != rival));
    }
    const vmask has_rival = (lead >= (int)min_rival_lead) & (losses >= (int)min_lost_clusters) &
                            (owned >= (int)min_piece_clusters);
    GR_FOR_LANES (lane) {
      const u32 shared = (u32)int_lane_of(has_rival ? lead : splat_int(0), lane);
      if (shared == 0) continue;
      const u32 other = (u32)int_lane_of(rival, lane);
      store_max(&candidates[i + lane].rival.bits, claim_of(other, shared));
      store_max(&candidates[other].rival.bits, claim_of(i + lane, shared));
    }
  }
}

/// The weaker candidate that has this one as its rival too; none if there is none.
GR_FN int weaker_rival_of(GR_GLOBAL const Candidate* candidates, u32 candidate) {
  const Candidate own = candidates[candidate];
  if (own.rival.bits == 0) return none;
  const Candidate other = candidates[claimant(own.rival.bits)];
  const bool is_pair = claimant(other.rival.bits) == candidate && other.claim.bits < own.claim.bits;
  return is_pair ? (int)claimant(own.rival.bits) : none;
}

typedef struct Rivals {
  Grid grid;
  GR_GLOBAL Entry* stronger;
  GR_GLOBAL Entry* weaker;
} Rivals;

/// The nearest cluster without a claim beside this one; the cluster itself if there is none.
GR_FN int free_twin_of(Grid grid, GR_GLOBAL const Claim* claims, int cluster, u32 row) {
  const Hit hit = hit_at(grid, cluster);
  const float reach = grid.cuts->twin_distance;
  const Run run = clusters_near(grid, event_of(grid, (u32)cluster, row), row, hit.wedge,
                                z_steps_of(grid.points[cluster]),
                                (int)index_of(reach / grid.z_unit, point_mask));
  const u32 end = min_u(run.end, run.begin + max_search_scan);
  int twin = cluster;
  float least = reach * reach;
  for (int i = (int)run.begin; i < (int)end; ++i) {
    const Hit other = hit_at(grid, i);
    const float squared =
        (other.y - hit.y) * (other.y - hit.y) + (other.z - hit.z) * (other.z - hit.z);
    if (squared >= least || claims[i].bits != 0) continue;
    least = squared;
    twin = i;
  }
  return twin;
}

/// From the stronger one's cluster to the weaker one's. It has no weight if it tells nothing.
GR_FN Sample separation_on(Rivals pair, u32 row) {
  GR_GLOBAL const Geometry* geometry = pair.grid.geometry;
  const Sample nothing = {{0.0F, 0.0F, 0.0F}, 0.0F, 0.0F, 0.0F, 0.0F};
  const int a = cluster_on(pair.stronger, row);
  const int b = cluster_on(pair.weaker, row);
  if (a == none || b == none || a == b) return nothing;
  const Hit from = hit_at(pair.grid, a);
  const Hit to = hit_at(pair.grid, b);
  Sample sample = empty_sample(pair.grid, row, from.z, 0.0F, 0.0F);
  sample.terms[1] = geometry->row_x[row] / geometry->row_x[geometry->rows / 2] - 1.0F;
  sample.terms[2] = sample.terms[1] * sample.terms[1];
  sample.y = to.y - from.y;
  sample.z = to.z - from.z;
  const bool near =
      from.wedge == to.wedge && abs_f(sample.y) + abs_f(sample.z) < geometry->cuts.max_separation;
  return near ? sample : nothing;
}

GR_FN void exchange(Rivals pair, u32 row) {
  const Entry entry = pair.stronger[row_offset(row)];
  pair.stronger[row_offset(row)] = pair.weaker[row_offset(row)];
  pair.weaker[row_offset(row)] = entry;
}

/// Exchanges all rows before the one, among those where the two touch, that suits `curve` best.
GR_FN void exchange_branches(Rivals pair, Curve* curve) {
  Curve flipped = *curve;
  float best = solve(flipped).explained + pair.grid.cuts->min_exchange_chi2;
  u32 pivot = 0;
  for (u32 row = 0; row < pair.grid.geometry->rows; ++row) {
    const Sample sample = separation_on(pair, row);
    const bool touch = sample.weight_y > 0.0F
                           ? abs_f(sample.y) + abs_f(sample.z) < pair.grid.cuts->twin_distance
                           : cluster_on(pair.stronger, row) != none &&
                                 cluster_on(pair.stronger, row) == cluster_on(pair.weaker, row);
    const float explained = touch ? solve(flipped).explained : 0.0F;
    if (explained > best) {
      best = explained;
      pivot = row;
      *curve = flipped;
    }
    add_values(&flipped, sample, -2.0F);
  }
  for (u32 row = 0; row < pivot; ++row) exchange(pair, row);
}

GR_FN void untangle(Rivals pair, GR_GLOBAL const Claim* claims) {
  const u32 rows = pair.grid.geometry->rows;
  Curve curve = empty_curve();
  for (u32 row = 0; row < rows; ++row) {
    const int cluster = cluster_on(pair.stronger, row);
    if (cluster != none && cluster == cluster_on(pair.weaker, row)) {
      pair.weaker[row_offset(row)] = entry_of(free_twin_of(pair.grid, claims, cluster, row), false);
    }
    add_sample(&curve, separation_on(pair, row), 1.0F);
  }
  for (int crossing = 0; crossing < max_crossings; ++crossing) exchange_branches(pair, &curve);
  // Where the two run side by side, single rows can be the wrong way round too.
  const Solution solution = solve(curve);
  for (u32 row = 0; row < rows; ++row) {
    Sample sample = separation_on(pair, row);
    const float as_it_is = chi2_of(residual_of(sample, solution));
    sample.y = -sample.y;
    sample.z = -sample.z;
    if (chi2_of(residual_of(sample, solution)) < as_it_is) exchange(pair, row);
  }
}

GR_FN void untangle_rivals(Work work, Grid grid, GR_GLOBAL const Candidate* candidates,
                           GR_GLOBAL const Claim* claims, GR_GLOBAL const Counters* counters,
                           GR_GLOBAL Entry* table) {
  const u32 rows = grid.geometry->rows;
  GR_FOR_EACH (i, work, counters->candidates) {
    const int rival = weaker_rival_of(candidates, i);
    if (rival == none) continue;
    const Rivals pair = {grid, table + column_start(rows, i),
                         table + column_start(rows, (u32)rival)};
    untangle(pair, claims);
  }
}

/// Counts the candidates with a rival that hold each cluster. The two of a pair claim theirs anew,
/// and outbid their own old claims.
GR_FN void settle_rivals(Work work, GR_GLOBAL const Geometry* geometry,
                         GR_GLOBAL const Entry* table, GR_GLOBAL const Candidate* candidates,
                         GR_GLOBAL const Counters* counters, GR_GLOBAL Claim* claims,
                         GR_GLOBAL Holders* holders) {
  GR_FOR_EACH (i, work, counters->candidates) {
    if (candidates[i].rival.bits == 0) continue;
    const u32 rival = claimant(candidates[i].rival.bits);
    u32 claim = 0;
    if (weaker_rival_of(candidates, i) != none)
      claim = claim_of(i, score_of(candidates[i].claim) + 2);
    if (weaker_rival_of(candidates, rival) == (int)i)
      claim = claim_of(i, score_of(candidates[rival].claim) + 1);
    for (u32 row = 0; row < geometry->rows; ++row) {
      const int cluster = cluster_on(table + column_start(geometry->rows, i), row);
      if (cluster == none) continue;
      store_max(&claims[cluster].bits, claim);
      fetch_add(&holders[cluster].count, 1);
    }
  }
}

#endif
