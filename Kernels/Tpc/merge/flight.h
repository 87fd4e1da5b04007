// Which way a curler flew. Its shape hardly tells, so two weak signs are weighed together: it loses
// momentum on the way, and it most likely comes from near z = 0.
#ifndef GPURECO_KERNELS_TPC_MERGE_FLIGHT_H
#define GPURECO_KERNELS_TPC_MERGE_FLIGHT_H

#include "Kernels/Tpc/find/estimate.h"

/// The share of its momentum that a curler loses from one leg to the next, at least.
GR_DEFINE float loss_between_legs = 0.01F;

/// The share of its curvature that scattering hides from an estimate.
GR_DEFINE float estimate_curvature_share = 0.012F;

/// The spread of collisions along z, cm, and the log odds that a track comes from one of them.
GR_DEFINE float collision_spread = 10.0F;
GR_DEFINE float collision_log_odds = 4.0F;

GR_FN float curvature_variance(GR_GLOBAL const Cuts* cuts, Estimate estimate) {
  const float error = 8.0F * cuts->sagitta_error / (estimate.length * estimate.length) +
                      estimate_curvature_share * abs_f(estimate.curvature);
  return error * error;
}

/// How far from the electrode a track would have begun that is at `estimate` now, and later at
/// `later_z`. In a time frame only a lower bound is known: it stays within the drift volume.
GR_FN float origin_of(Grid grid, Estimate estimate, float later_z) {
  const float side = side_of(estimate.start.z);
  const float rise = estimate.tan_lambda * estimate.start.x;
  if (!grid.is_continuous) return estimate.start.z - side * grid.gap - rise;
  return max_f(max_f(abs_f(estimate.start.z) - abs_f(later_z), 0.0F) - side * rise, 0.0F);
}

/// The log odds, against any other origin, that a track which begins here comes from a collision.
GR_FN float log_odds_of_origin(Grid grid, Estimate estimate, bool heads_inward, float later_z) {
  const float pull = origin_of(grid, estimate, later_z) / collision_spread;
  return heads_inward ? -collision_log_odds : max_f(collision_log_odds - 0.5F * pull * pull, 0.0F);
}

/// Positive if a curler more likely flew from end a to end b. Swapping them flips exactly the sign.
GR_FN float log_odds_of_flight(Grid grid, Estimate a, bool a_is_outer, Estimate b,
                               bool b_is_outer) {
  const float growth = abs_f(b.curvature) - abs_f(a.curvature);
  const float twice_expected = loss_between_legs * (abs_f(a.curvature) + abs_f(b.curvature));
  return twice_expected * growth /
             (curvature_variance(grid.cuts, a) + curvature_variance(grid.cuts, b)) +
         (log_odds_of_origin(grid, a, a_is_outer, b.start.z) -
          log_odds_of_origin(grid, b, b_is_outer, a.start.z));
}

#endif
