// Which way a curler flew. Its shape hardly tells, so two weak signs are weighed together: it loses
// momentum on the way, and it most likely comes from near z = 0.
#ifndef GPURECO_KERNELS_TPC_KERNELS_FLIGHT_H
#define GPURECO_KERNELS_TPC_KERNELS_FLIGHT_H

#include "Kernels/Tpc/kernels/sketch.h"

/// The share of its momentum that a curler loses from one leg to the next, at least.
GR_DEFINE float loss_between_legs = 0.01F;

// How well a sketch knows its curvature: from a sagitta's error in cm, and a share for scattering.
GR_DEFINE float sketch_sagitta_error = 0.3F;
GR_DEFINE float sketch_curvature_share = 0.012F;

/// The spread of collisions along z, cm, and the log odds that a track comes from one of them.
GR_DEFINE float collision_spread = 10.0F;
GR_DEFINE float collision_log_odds = 4.0F;

GR_FN float curvature_variance(Sketch sketch) {
  const float error = 8.0F * sketch_sagitta_error / (sketch.length * sketch.length) +
                      sketch_curvature_share * abs_f(sketch.curvature);
  return error * error;
}

/// The log odds, against any other origin, that a track which begins here comes from a collision.
GR_FN float log_odds_of_origin(Sketch sketch, bool heads_inward) {
  const float pull = (sketch.start.z - sketch.tan_lambda * sketch.start.x) / collision_spread;
  return heads_inward ? -collision_log_odds : max_f(collision_log_odds - 0.5F * pull * pull, 0.0F);
}

/// Positive if a curler more likely flew from end a to end b. Swapping them flips exactly the sign.
GR_FN float log_odds_of_flight(Sketch a, bool a_is_outer, Sketch b, bool b_is_outer) {
  const float growth = abs_f(b.curvature) - abs_f(a.curvature);
  const float twice_expected = loss_between_legs * (abs_f(a.curvature) + abs_f(b.curvature));
  return twice_expected * growth / (curvature_variance(a) + curvature_variance(b)) +
         (log_odds_of_origin(a, a_is_outer) - log_odds_of_origin(b, b_is_outer));
}

#endif
