// Sorts out candidates that run together for a while, as in a jet. Their clusters fuse there, and
// following may leave the shared stretch on the wrong branch, or with both on one.
//
// The separation of two close helices is a parabola in y and a line in z, even where chambers are
// misaligned. On rows where the two have changed places, it has the wrong sign.
#ifndef GPURECO_KERNELS_TPC_FIND_RIVALS_H
#define GPURECO_KERNELS_TPC_FIND_RIVALS_H

#include "Base/kernel/atomics.h"
#include "Kernels/Tpc/find/candidates.h"
#include "Kernels/Tpc/find/row_sums.h"

/// A candidate has a rival if it lost so many clusters, and to one by this lead over all others.
/// Tracks that cross more steeply share fewer, and are not mistaken for each other.
enum { min_lost_clusters = 10, min_rival_lead = 4 };

/// Two circles cross twice at most.
enum { max_crossings = 2 };

/// A candidate is listed when it gets its first rival. No result depends on the order of that list.
GR_FN void name_rival(GR_GLOBAL Candidate* candidates, u32 candidate, u32 rival,
                      GR_GLOBAL Counters* counters, GR_GLOBAL Rival* rivals) {
  if (fetch_max(&candidates[candidate].rival.bits, rival) == 0)
    rivals[fetch_add(&counters->rivals, 1)].candidate = candidate;
}

/// Names, as each other's rivals, a candidate and the one that claims most of the clusters it lost.
GR_FN void find_rivals(Work work, GR_GLOBAL const Geometry* geometry, GR_GLOBAL const Entry* table,
                       GR_GLOBAL const Claim* claims, GR_GLOBAL Counters* counters,
                       GR_GLOBAL Candidate* candidates, GR_GLOBAL Rival* rivals, u32 clusters,
                       GR_GLOBAL Holders* holders) {
  clear_words(work, holders, clusters);
  GR_FOR_EACH_PACK (i, work, counters->candidates) {
    GR_GLOBAL const Entry* column = table + column_start(geometry->rows, i);
    const vint own = lane_indices(i);
    vint owned = splat_int(0);
    vint losses = splat_int(0);
    vint rival = splat_int(0);  // By Boyer and Moore's majority vote.
    vint lead = splat_int(0);
    for (u32 first = 0; first < geometry->rows; first += rows_at_once) {
      const Rows some = rows_from(column, first, geometry->rows, claims);
      GR_UNROLL for (u32 k = 0; k < rows_at_once; ++k) {
        const vint owner = some.owners[k];
        const vmask lost = (owner != (int)none) & (owner != own);
        owned += count_of(owner == own);
        losses += count_of(lost);
        rival = (lost & (lead == 0)) ? owner : rival;
        lead += count_of(lost & (owner == rival)) - count_of(lost & (owner != rival));
      }
    }
    const vmask has_rival = (lead >= (int)min_rival_lead) & (losses >= (int)min_lost_clusters) &
                            (owned >= (int)min_piece_clusters);
    GR_FOR_LANES (lane) {
      const u32 shared = (u32)int_lane_of(has_rival ? lead : splat_int(0), lane);
      if (shared == 0) continue;
      const u32 other = (u32)int_lane_of(rival, lane);
      name_rival(candidates, i + lane, claim_of(other, shared), counters, rivals);
      name_rival(candidates, other, claim_of(i + lane, shared), counters, rivals);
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

GR_FN bool has_stronger_rival(GR_GLOBAL const Candidate* candidates, u32 candidate) {
  return weaker_rival_of(candidates, claimant(candidates[candidate].rival.bits)) == (int)candidate;
}

typedef struct Rivals {
  Grid grid;
  GR_GLOBAL Entry* stronger;
  GR_GLOBAL Entry* weaker;
  u32 rows;                ///< 0 if the two are no pair.
  GR_LOCAL RowSums* sums;  ///< Of their separation.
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

GR_FN bool touch_on(Rivals pair, u32 row) {
  const Sample sample = pair.sums->samples[row];
  const int cluster = cluster_on(pair.stronger, row);
  return sample.weight_y > 0.0F ? abs_f(sample.y) + abs_f(sample.z) < pair.grid.cuts->twin_distance
                                : cluster != none && cluster == cluster_on(pair.weaker, row);
}

/// Exchanges all rows before the one, among those where the two touch, that suits `curve` best.
/// Returns the curve after that.
GR_FN Curve exchange_branches(Work work, Rivals pair, Curve curve) {
  GR_LOCAL RowSums* sums = pair.sums;
  GR_FOR_THREADS (row, work, 0, pair.rows) {
    Sums flip = no_sums;
    add_values(&flip.curve, sums->samples[row], -2.0F);
    set_terms(sums, row, flip);
  }
  add_up(work, sums, curve, 0, pair.rows);
  GR_FOR_THREADS (row, work, 0, pair.rows) {
    sums->explained[row] =
        touch_on(pair, row) ? solve(sums->before[row].whole.curve).explained : 0.0F;
  }
  const float least = solve(curve).explained + pair.grid.cuts->min_exchange_chi2;
  const u32 best = best_break(work, sums, least, 0, pair.rows);
  const u32 pivot = best < pair.rows ? best : 0;
  GR_FOR_THREADS (row, work, 0, pivot) {
    exchange(pair, row);
    sums->samples[row] = separation_on(pair, row);
  }
  curve = sums->before[pivot].whole.curve;
  GR_BARRIER();
  return curve;
}

/// A thread keeps to the same rows throughout.
GR_FN void untangle(Work work, Rivals pair, GR_GLOBAL const Claim* claims) {
  GR_FOR_THREADS (row, work, 0, pair.rows) {
    const int cluster = cluster_on(pair.stronger, row);
    if (cluster != none && cluster == cluster_on(pair.weaker, row)) {
      pair.weaker[row_offset(row)] = entry_of(free_twin_of(pair.grid, claims, cluster, row), false);
    }
    pair.sums->samples[row] = separation_on(pair, row);
    set_terms(pair.sums, row, terms_of(pair.sums->samples[row], 1.0F));
  }
  Curve curve = add_up(work, pair.sums, empty_curve(), 0, pair.rows).curve;
  // Unrolled, because PoCL 3.1 otherwise loses some of the exchanges.
  GR_UNROLL for (int crossing = 0; crossing < max_crossings; ++crossing) {
    curve = exchange_branches(work, pair, curve);
  }
  // Where the two run side by side, single rows can be the wrong way round too.
  const Solution solution = solve(curve);
  GR_FOR_THREADS (row, work, 0, pair.rows) {
    Sample sample = pair.sums->samples[row];
    const float as_it_is = chi2_of(residual_of(sample, solution));
    sample.y = -sample.y;
    sample.z = -sample.z;
    if (chi2_of(residual_of(sample, solution)) < as_it_is) exchange(pair, row);
  }
}

GR_FN void hold_clusters(Work work, GR_GLOBAL const Entry* column, u32 rows,
                         GR_GLOBAL Holders* holders) {
  GR_FOR_THREADS (row, work, 0, rows) {
    if (cluster_on(column, row) != none) fetch_add(&holders[cluster_on(column, row)].count, 1);
  }
}

/// Untangles each pair, and counts the candidates with a rival that then hold each cluster. The
/// stronger one's group works for both. Other candidates get no rows, so that no barrier depends on
/// a condition: drivers for CPUs get that wrong.
GR_FN void untangle_rivals(Work work, GR_LOCAL RowSums* sums, Grid grid,
                           GR_GLOBAL const Candidate* candidates, GR_GLOBAL const Rival* rivals,
                           GR_GLOBAL const Claim* claims, GR_GLOBAL const Counters* counters,
                           GR_GLOBAL Entry* table, GR_GLOBAL Holders* holders) {
  const u32 rows = grid.geometry->rows;
  for (u32 i = work.group; i < counters->rivals; i += work.groups) {
    const u32 own = rivals[i].candidate;
    const Rivals pair = {grid, table + column_start(rows, own),
                         table + column_start(rows, claimant(candidates[own].rival.bits)),
                         weaker_rival_of(candidates, own) != none ? rows : 0, sums};
    untangle(work, pair, claims);
    hold_clusters(work, pair.stronger, has_stronger_rival(candidates, own) ? 0 : rows, holders);
    hold_clusters(work, pair.weaker, pair.rows, holders);
  }
}

/// The two of a pair claim their clusters anew, and outbid their own old claims. 0 for any other.
GR_FN u32 new_claim_of(GR_GLOBAL const Candidate* candidates, u32 candidate) {
  const Candidate own = candidates[candidate];
  if (has_stronger_rival(candidates, candidate))
    return claim_of(candidate, score_of(candidates[claimant(own.rival.bits)].claim) + 1);
  return weaker_rival_of(candidates, candidate) != none
             ? claim_of(candidate, score_of(own.claim) + 2)
             : 0;
}

#endif
