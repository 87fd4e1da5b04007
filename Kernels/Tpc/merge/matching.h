// How well one end continues another's helix. One rule serves pieces that a gap has parted, and the
// legs of a curler.
#ifndef GPURECO_KERNELS_TPC_MERGE_MATCHING_H
#define GPURECO_KERNELS_TPC_MERGE_MATCHING_H

#include "Kernels/Tpc/merge/ends.h"

// Pairs that fail these loose cuts are not worth a chi2.
enum { max_dip_difference = dip_steps_per_unit / (int)dip_cells_per_unit, max_row_overlap = 3 };

/// Of the rise along the chord, since the arc is longer.
GR_DEFINE float z_miss_share = 0.4F;

/// The ends' covariances are scaled by this, for what the fit does not model.
GR_DEFINE float match_inflation = 2.0F;

/// One end in each lane.
typedef struct Ends {
  vfloat x, y, z;
  vfloat cos_phi, sin_phi;
  vfloat tan_lambda, q_over_pt;
  vint id, row, kind, dip;
} Ends;

GR_FN Ends same_end(GR_GLOBAL const End* end) {
  const Ends ends = {splat(end->x),         splat(end->y),       splat(end->z),
                     splat(end->cos_phi),   splat(end->sin_phi), splat(end->tan_lambda),
                     splat(end->q_over_pt), splat_int(end->id),  splat_int(end->row),
                     splat_int(end->kind),  splat_int(end->dip)};
  return ends;
}

/// The first `count` ends, each with its covariance; further lanes repeat the first.
GR_FN Ends load_ends(GR_GLOBAL const End* from, u32 count, vfloat* covariance) {
  Ends ends = same_end(from);
  GR_UNROLL for (int k = 0; k < covariance_count; ++k) covariance[k] = splat(from->covariance[k]);
  for (u32 lane = 1; lane < min_u(count, GR_LANES); ++lane) {
    GR_GLOBAL const End* end = from + lane;
    set_lane(&ends.x, lane, end->x);
    set_lane(&ends.y, lane, end->y);
    set_lane(&ends.z, lane, end->z);
    set_lane(&ends.cos_phi, lane, end->cos_phi);
    set_lane(&ends.sin_phi, lane, end->sin_phi);
    set_lane(&ends.tan_lambda, lane, end->tan_lambda);
    set_lane(&ends.q_over_pt, lane, end->q_over_pt);
    set_int_lane(&ends.id, lane, end->id);
    set_int_lane(&ends.row, lane, end->row);
    set_int_lane(&ends.kind, lane, end->kind);
    set_int_lane(&ends.dip, lane, end->dip);
    GR_UNROLL for (int k = 0; k < covariance_count; ++k) {
      set_lane(&covariance[k], lane, end->covariance[k]);
    }
  }
  return ends;
}

/// The way from end a to end b, in the frame whose x axis bisects a's heading and the reverse of
/// b's. On one circle, that axis is parallel to the chord.
typedef struct Gap {
  vfloat cos_axis, sin_axis;
  vfloat cos_half_turn;
  vfloat along, across;
} Gap;

GR_FN Gap gap_between(const Ends* a, const Ends* b) {
  const vfloat x = a->cos_phi - b->cos_phi;
  const vfloat y = a->sin_phi - b->sin_phi;
  const vfloat length = vsqrt(vmax(x * x + y * y, splat(1e-6F)));
  Gap gap;
  gap.cos_half_turn = 0.5F * length;
  gap.cos_axis = x * (1.0F / length);
  gap.sin_axis = y * (1.0F / length);
  gap.along = (b->x - a->x) * gap.cos_axis + (b->y - a->y) * gap.sin_axis;
  gap.across = (b->y - a->y) * gap.cos_axis - (b->x - a->x) * gap.sin_axis;
  return gap;
}

/// Two inner or two outer ends are the legs of a curler; an inner and an outer, pieces of one leg.
GR_FN vmask may_match(GR_GLOBAL const Cuts* cuts, const Ends* a, const Ends* b, const Gap* gap) {
  const vint overlap = are_outer(a->id) ? a->row - b->row : b->row - a->row;
  const vmask are_legs = are_outer(a->id) == are_outer(b->id);
  const vfloat rise = a->tan_lambda * gap->along;
  return (!are_of_one_piece(a->id, b->id)) & (a->dip - b->dip <= (int)max_dip_difference) &
         (b->dip - a->dip <= (int)max_dip_difference) &
         ((are_legs & (a->kind + b->kind != (int)end_of_passing_track)) |
          ((!are_legs) & (overlap < (int)max_row_overlap))) &
         (vabs(a->tan_lambda + b->tan_lambda) < cuts->max_tan_lambda_difference) &
         (gap->cos_half_turn > cuts->min_cos_half_turn) &
         (vabs(gap->across) < cuts->max_sideways_miss) & (gap->along > -cuts->max_overlap) &
         (gap->along < cuts->max_gap) &
         (vabs(b->z - a->z - rise) < cuts->max_z_miss + z_miss_share * vabs(rise));
}

/// Where the grid keeps the sides apart: the z that end b would have on a's side. That is on a's
/// helix if the electrode can lie between the two, and otherwise off it by what is missing.
GR_FN vfloat z_across_electrode(const Ends* a, const Ends* b, const Gap* gap) {
  const vfloat rise = a->tan_lambda * gap->along;
  return a->z + rise + vmax(vabs(a->z + b->z) + sides_of(a->z) * rise, splat(0.0F));
}

/// The distortions of the two sides differ, by an amount that changes over a good part of the
/// radius.
GR_FN void allow_for_jump(State* state, GR_GLOBAL const Geometry* geometry, vfloat variance) {
  const float length = 0.15F * geometry->row_x[geometry->rows - 1];
  state->c[sym_at(p_y, p_y)] += variance;
  state->c[sym_at(p_z, p_z)] += variance;
  state->c[sym_at(p_sin_phi, p_sin_phi)] += variance * (1.0F / (length * length));
  state->c[sym_at(p_tan_lambda, p_tan_lambda)] += variance * (1.0F / (length * length));
}

/// The two halves of a cosmic are distorted each in its own way, which also bends them.
GR_FN void allow_for_halves(State* state, GR_GLOBAL const Geometry* geometry, float field,
                            vfloat variance) {
  allow_for_jump(state, geometry, variance);
  if (field == 0.0F) return;
  const float length = geometry->row_x[geometry->rows - 1] - geometry->row_x[0];
  const float per_sagitta = 8.0F / (length * length * field);
  state->c[sym_at(p_q_over_pt, p_q_over_pt)] += variance * (per_sagitta * per_sagitta);
}

/// Whether the middle of the arc between two ends lies inside the first row.
GR_FN vmask leaves_gas(GR_GLOBAL const Geometry* geometry, const Ends* a, const Ends* b,
                       const Gap* gap) {
  const vfloat sin_half_turn = a->sin_phi * gap->cos_axis - a->cos_phi * gap->sin_axis;
  const vfloat sagitta = 0.5F * gap->along * sin_half_turn / (1.0F + gap->cos_half_turn);
  const vfloat x = 0.5F * (a->x + b->x) - sagitta * gap->sin_axis;
  const vfloat y = 0.5F * (a->y + b->y) + sagitta * gap->cos_axis;
  const float inner_radius = 0.95F * geometry->row_x[0];
  return x * x + y * y < inner_radius * inner_radius;
}

/// An end's state in the middle of the gap, in the gap's frame with that end at the origin.
/// `way` is 1 for end a and -1 for end b, which is reversed.
GR_FN State state_in_gap(GR_GLOBAL const Geometry* geometry,
                         GR_CONSTANT const Parameters* parameters, const Ends* end,
                         const vfloat* covariance, const Gap* gap, vmask through_wall, float way) {
  const vfloat field = splat(parameters->field);
  State state;
  state.x = state.p[p_y] = state.p[p_sin_phi] = splat(0.0F);
  state.p[p_z] = end->z;
  state.p[p_tan_lambda] = end->tan_lambda;
  state.p[p_q_over_pt] = end->q_over_pt;
  GR_UNROLL for (int k = 0; k < covariance_count; ++k) state.c[k] = match_inflation * covariance[k];
  const Material material =
      material_for(geometry, parameters->mass, end->tan_lambda, end->q_over_pt * end->q_over_pt);
  const vfloat wall_as_gas =
      through_wall ? splat(geometry->wall_scattering / geometry->gas_scattering) : splat(0.0F);
  const vfloat half_way = 0.5F * vabs(gap->along);
  scatter(&state, material.scattering * (match_inflation * half_way + wall_as_gas));
  if (parameters->bending.is_present != 0) {
    scatter(&state, bending_on(&parameters->bending, &state, end->row) * half_way);
  }
  blur_energy(&state, material, match_inflation * half_way + wall_as_gas);
  reverse(&state, splat(way));
  rotate(&state, way * (gap->cos_axis * end->cos_phi + gap->sin_axis * end->sin_phi),
         way * (gap->sin_axis * end->cos_phi - gap->cos_axis * end->sin_phi), field);
  const Step step = plan_step(&state, way * 0.5F * gap->along, field);
  propagate(&state, &step, field);
  return state;
}

/// The chi2 of the five differences between two states in the middle of their gap.
GR_FN vfloat match_chi2(State a, const State* b, const Gap* gap) {
  vsym_add(a.c, parameter_count, b->c);
  a.p[p_y] -= gap->across;
  // Exact measurements of one parameter after the other amount to inverting the covariance.
  vfloat chi2 = splat(0.0F);
  GR_UNROLL for (int i = 0; i < parameter_count; ++i) {
    chi2 += vabs(update(&a, i, b->p[i], splat(0.0F), !no_lane()));
  }
  return chi2;
}

/// An end, as the ends of a pack see it.
typedef struct Partner {
  Ends end;
  Gap gap;
  vmask crosses;  ///< The central electrode, where the grid keeps the sides apart.
  vmask is_possible;
} Partner;

GR_FN Partner partner_for(Grid grid, const Ends* a, GR_GLOBAL const End* end) {
  Partner b;
  b.end = same_end(end);
  b.gap = gap_between(a, &b.end);
  b.crosses = no_lane();
  if (grid.gap != 0.0F) {
    b.crosses = a->z * b.end.z < 0.0F;
    b.end.z = b.crosses ? z_across_electrode(a, &b.end, &b.gap) : b.end.z;
  }
  b.is_possible = may_match(grid.cuts, a, &b.end, &b.gap);
  if (grid.gap != 0.0F) {
    // Distortions widen the errors, so both of two legs must show that they curl.
    b.is_possible &=
        (are_outer(a->id) != are_outer(b.end.id)) |
        ((a->kind != (int)end_of_passing_track) & (b.end.kind != (int)end_of_passing_track));
  }
  return b;
}

/// The chi2 of the joins, with the price of the inner wall. Clears `is_possible` where that wall
/// rules one out.
GR_FN vfloat chi2_of_join(GR_GLOBAL const Geometry* geometry,
                          GR_CONSTANT const Parameters* parameters, const Ends* a,
                          const vfloat* covariance_a, GR_GLOBAL const End* end, Partner* b) {
  const vmask wall = leaves_gas(geometry, a, &b->end, &b->gap);
  // Any two tracks that are back to back would pass for one that crosses both wall and electrode.
  b->is_possible &=
      (!wall) | (((!b->crosses) | (splat_int((int)parameters->are_cosmics) != 0)) &
                 (a->kind == (int)end_of_curler) & (b->end.kind == (int)end_of_curler));
  vfloat covariance_b[covariance_count];
  load_ends(end, 1, covariance_b);
  State from_b = state_in_gap(geometry, parameters, &b->end, covariance_b, &b->gap, wall, -1.0F);
  if (any_lane(b->crosses)) {
    allow_for_jump(&from_b, geometry,
                   b->crosses ? splat(parameters->bending.jump[end->row]) : splat(0.0F));
  }
  if (parameters->are_cosmics != 0) {
    allow_for_halves(&from_b, geometry, parameters->field,
                     wall ? splat(parameters->bending.inner_shift) : splat(0.0F));
  }
  return match_chi2(state_in_gap(geometry, parameters, a, covariance_a, &b->gap, wall, 1.0F),
                    &from_b, &b->gap) +
         (wall ? splat(geometry->cuts.wall_chi2) : splat(0.0F));
}

#endif
