// The circular functions of maths.h. Each polynomial is a minimax fit of the relative error.
#ifndef GPURECO_BASE_KERNEL_MATHS_ANGLES_H
#define GPURECO_BASE_KERNEL_MATHS_ANGLES_H

#include "Base/kernel/maths_exact.h"

GR_NAMESPACE(gpureco)

GR_DEFINE float pi_f = 0x1.921fb6p1F;

GR_DEFINE float gr_half_pi = 0x1.921fb6p0F;
GR_DEFINE float gr_half_pi_low = -0x1.777a5cp-25F;

/// The bits of 2 / pi, from 32 places before the point.
GR_DEFINE u32 gr_two_over_pi[8] = {0x00000000, 0xa2f9836e, 0x4e441529, 0xfc2757d1,
                                   0xf534ddc0, 0xdb629599, 0x3c439041, 0xfe5163ab};

/// The angle quadrant * pi / 2 + rest, with |rest| at most about pi / 4.
typedef struct GrAngle {
  vint quadrant;
  GrPair rest;
} GrAngle;

GR_FN u64 gr_two_over_pi_at(u32 bit) {
  const u64 both = ((u64)gr_two_over_pi[bit / 32] << 32) | gr_two_over_pi[bit / 32 + 1];
  return (u32)(both >> (32 - bit % 32));
}

/// Payne and Hanek's reduction, in integers: only 96 bits of 2 / pi matter, modulo a full turn.
GR_FN void gr_reduce_large_angle(GrAngle* angle, u32 lane, float size) {
  const u64 digits = (bits_of(size) & 0x7fffff) | 0x800000;
  const u32 bit = (bits_of(size) >> 23) - 120;
  // In units of 2^-62 quadrants.
  const u64 turn = ((digits * gr_two_over_pi_at(bit)) << 32) +
                   digits * gr_two_over_pi_at(bit + 32) +
                   ((digits * gr_two_over_pi_at(bit + 64)) >> 32);
  const u64 quadrant = (turn + ((u64)1 << 61)) >> 62;
  const u64 past = turn - (quadrant << 62);
  const bool is_short = (past >> 63) != 0;
  const u64 rest = is_short ? 0 - past : past;
  // Times pi / 2, in units of 2^-61; then in three parts that floats hold exactly.
  const u64 radians = (rest >> 32) * 0xc90fdaa2U + (((rest >> 32) * 0x2168c234U) >> 32) +
                      (((rest & 0xffffffffU) * 0xc90fdaa2U) >> 32);
  const float sign = is_short ? -1.0F : 1.0F;
  const float first = (float)(int)(radians >> 40) * 0x1p-21F;
  const float second = (float)(int)((radians >> 20) & 0xfffff) * 0x1p-41F;
  const float third = (float)(int)(radians & 0xfffff) * 0x1p-61F;
  const float high = first + second;
  set_int_lane(&angle->quadrant, lane, (int)quadrant);
  set_lane(&angle->rest.high, lane, sign * high);
  set_lane(&angle->rest.low, lane, sign * (((first - high) + second) + third));
}

/// For size >= 0. Up to 1024, pi / 2 is taken off in four parts, the first three without rounding.
GR_FN GrAngle gr_reduce_angle(vfloat size) {
  const float largest_quick = 1024.0F;
  const vfloat quick = vmin(size, splat(largest_quick));
  const vfloat n = gr_nearest(quick * (1.0F / gr_half_pi));
  GrAngle angle = {truncate_lanes(n),
                   gr_exact_sum((quick - n * 0x1.922p0F) + n * 0x1.2cp-18F, n * -0x1.111p-26F)};
  angle.rest.low += n * 0x1.2e7b96p-40F;
  if (!any_lane(size > largest_quick)) return angle;
  GR_FOR_LANES (lane) {
    const float own = lane_of(size, lane);
    if (own > largest_quick) gr_reduce_large_angle(&angle, lane, own);
  }
  return angle;
}

/// Both for the price of one.
GR_FN void vsincos(vfloat x, vfloat* sine, vfloat* cosine) {
  const GrAngle angle = gr_reduce_angle(vabs(x));
  const vfloat r = angle.rest.high;
  const vfloat z = r * r;
  const vfloat odd = -0.16666655F + z * (0.008332189F + z * -0.00019518277F);
  const vfloat even = 0.041666646F + z * (-0.0013887311F + z * 0.000024432558F);
  const vfloat s = r + (r * z * odd + angle.rest.low);
  const vfloat c = 1.0F - (0.5F * z - (z * z * even - r * angle.rest.low));
  const vmask swapped = (angle.quadrant & 1) != 0;
  const vfloat sine_sign = gr_times_sign(x, vfrom_bits(angle.quadrant << 30));
  const vfloat cosine_sign = vfrom_bits((angle.quadrant + 1) << 30);
  *sine = vis_finite(x) ? gr_times_sign(swapped ? c : s, sine_sign) : gr_nan();
  *cosine = vis_finite(x) ? gr_times_sign(swapped ? s : c, cosine_sign) : gr_nan();
}

GR_FN vfloat vsin(vfloat x) {
  vfloat sine, cosine;
  vsincos(x, &sine, &cosine);
  return sine;
}

GR_FN vfloat vcos(vfloat x) {
  vfloat sine, cosine;
  vsincos(x, &sine, &cosine);
  return cosine;
}

GR_FN vfloat vtan(vfloat x) {
  const GrAngle angle = gr_reduce_angle(vabs(x));
  const vfloat r = angle.rest.high;
  const vfloat z = r * r;
  const vfloat tail = 0.021286165F + z * (0.010827618F + z * (0.00009794679F + z * 0.0043728817F));
  const vfloat odd = 0.3333335F + z * (0.13332675F + z * (0.054058917F + z * tail));
  const GrPair t = gr_exact_sum(r, r * z * odd + angle.rest.low * (1.0F + z));
  const vfloat inverse = -1.0F / t.high;
  const vfloat result = (angle.quadrant & 1) != 0 ? inverse + inverse * inverse * t.low : t.high;
  return vis_finite(x) ? gr_times_sign(result, x) : gr_nan();
}

/// quadrants * pi / 2 + sign * angle, for 0, 1 or 2 quadrants.
GR_FN vfloat gr_turned(vfloat quadrants, vfloat sign, GrPair angle) {
  const GrPair sum = gr_exact_sum(quadrants * gr_half_pi, sign * angle.high);
  return sum.high + (sum.low + (sign * angle.low + quadrants * gr_half_pi_low));
}

/// asin(size) up to 1/2, and acos(size) above, where asin is too steep for a polynomial.
GR_FN GrPair gr_small_arc(vfloat size) {
  const vmask steep = size > 0.5F;
  const vfloat z = steep ? 0.5F * (1.0F - size) : size * size;
  const vfloat s = steep ? 2.0F * vsqrt(z) : size;
  const vfloat tail = 0.045469023F + z * (0.024185464F + z * 0.042157114F);
  const GrPair arc = {s, s * z * (0.16666752F + z * (0.0749531F + z * tail))};
  return arc;
}

GR_FN vfloat vasin(vfloat x) {
  const vfloat size = vabs(x);
  const GrPair arc = gr_small_arc(size);
  const vfloat result =
      size > 0.5F ? gr_turned(splat(1.0F), splat(-1.0F), arc) : arc.high + arc.low;
  return size <= 1.0F ? gr_times_sign(result, x) : gr_nan();
}

GR_FN vfloat vacos(vfloat x) {
  const vfloat size = vabs(x);
  const vfloat sign = gr_times_sign(splat(1.0F), x);
  const vfloat result = gr_turned(size > 0.5F ? 1.0F - sign : splat(1.0F),
                                  size > 0.5F ? sign : -sign, gr_small_arc(size));
  return size <= 1.0F ? result : gr_nan();
}

/// The angle of (x, y), from -pi to pi.
GR_FN vfloat vatan2(vfloat y, vfloat x) {
  const vmask steep = vabs(y) > vabs(x);
  const vfloat rise = steep ? vabs(x) : vabs(y);
  const vfloat run = steep ? vabs(y) : vabs(x);
  // Two zeros have the slope 0, and two infinities the slope 1.
  const vfloat t = rise < run ? rise / run : (run > 0.0F ? splat(1.0F) : splat(0.0F));
  const vfloat z = t * t;
  const vfloat tail = 0.057927188F + z * (-0.031148853F + z * (0.010899621F + z * -0.0017903807F));
  const vfloat middle = -0.14264102F + z * (0.10951506F + z * (-0.08401581F + z * tail));
  const GrPair arc = {t, t * z * (-0.333333F + z * (0.19998534F + z * middle))};
  const vfloat sign = gr_times_sign(splat(1.0F), x);
  const vfloat result = gr_turned(steep ? splat(1.0F) : 1.0F - sign, steep ? -sign : sign, arc);
  return (vis_nan(x) | vis_nan(y)) ? gr_nan() : gr_times_sign(result, y);
}

GR_FN vfloat vatan(vfloat x) { return vatan2(x, splat(1.0F)); }

GR_END_NAMESPACE

#endif
