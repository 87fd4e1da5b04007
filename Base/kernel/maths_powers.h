// The exponentials and logarithms of maths.h. Each polynomial is a minimax fit of the relative
// error.
#ifndef GPURECO_BASE_KERNEL_MATHS_POWERS_H
#define GPURECO_BASE_KERNEL_MATHS_POWERS_H

#include "Base/kernel/maths_exact.h"

GR_NAMESPACE(gpureco)

/// The first part is short, so that its product with an exponent is exact.
GR_DEFINE float gr_ln2 = 0x1.62e4p-1F;
GR_DEFINE float gr_ln2_low = 0x1.7f7d1cp-20F;

GR_FN vfloat gr_power_of_two(vint exponent) { return vfrom_bits((exponent + 127) << 23); }

/// e to the power x + low, for a tiny `low`.
GR_FN vfloat gr_exp(vfloat x, vfloat low) {
  const vfloat held = vclamp(x, -105.0F, 89.0F);  // These give 0 and infinity already.
  const vfloat n = gr_nearest(held * 0x1.715476p0F);
  const vfloat r = (held - n * gr_ln2) + (low - n * gr_ln2_low);
  const vfloat tail = 0.041668266F + r * (0.008368676F + r * 0.001382074F);
  const vfloat power = 1.0F + (r + r * r * (0.49999994F + r * (0.16666521F + r * tail)));
  // In two factors, because 2^n itself may be no normal float.
  const vint half_n = truncate_lanes(0.5F * n);
  return power * gr_power_of_two(half_n) * gr_power_of_two(truncate_lanes(n) - half_n);
}

GR_FN vfloat vexp(vfloat x) { return vis_nan(x) ? gr_nan() : gr_exp(x, splat(0.0F)); }

/// ln |x| = octaves * gr_ln2 + f - f^2 / 2 + rest, for a finite x other than 0.
typedef struct GrLogarithm {
  vfloat octaves, f, rest;
} GrLogarithm;

GR_FN GrLogarithm gr_logarithm(vfloat x) {
  const int root_of_half = 0x3f3504f3;
  const vmask denormal = vabs(x) < 0x1p-126F;
  const vint bits = vbits_of(vabs(denormal ? x * 0x1p23F : x)) - root_of_half;
  const vfloat octaves = to_floats(bits >> 23) - (denormal ? splat(23.0F) : splat(0.0F));
  const vfloat f = vfrom_bits((bits & 0x7fffff) + root_of_half) - 1.0F;
  const vfloat z = f * f;
  const vfloat tail =
      (0.1422028F + f * -0.124059096F) + z * ((0.11883888F + f * -0.11672565F) + z * 0.06751627F);
  const vfloat cubic =
      0.33333313F + f * (-0.2500001F + f * (0.20002075F + f * (-0.16668F + f * tail)));
  const GrLogarithm parts = {octaves, f, f * z * cubic + octaves * gr_ln2_low};
  return parts;
}

/// `logarithm` where x is positive and finite, and else what any logarithm of x is.
GR_FN vfloat gr_logarithm_or_limit(vfloat x, vfloat logarithm) {
  const vfloat positive = x < gr_infinity() ? logarithm : x;
  return x > 0.0F ? positive : (x == 0.0F ? -gr_infinity() : gr_nan());
}

GR_FN vfloat vlog(vfloat x) {
  const GrLogarithm l = gr_logarithm(x);
  return gr_logarithm_or_limit(x, l.octaves * gr_ln2 + (l.f - (0.5F * l.f * l.f - l.rest)));
}

/// factor * ln |x|, with more digits than a float has.
GR_FN GrPair gr_scaled_log(vfloat x, vfloat factor, float factor_low) {
  const GrLogarithm l = gr_logarithm(x);
  const GrPair square = gr_exact_product(l.f, -0.5F * l.f);
  const GrPair series = gr_exact_sum(l.f, square.high);
  const GrPair whole = gr_exact_sum(l.octaves * gr_ln2, series.high);
  const GrPair sum = gr_exact_sum(whole.high, (square.low + series.low + whole.low) + l.rest);
  GrPair product = gr_exact_product(sum.high, factor);
  product.low += sum.low * factor + sum.high * factor_low;
  return product;
}

GR_FN vfloat vlog2(vfloat x) {
  const GrPair l = gr_scaled_log(x, splat(0x1.715476p0F), 0x1.4ae0cp-26F);
  return gr_logarithm_or_limit(x, l.high + l.low);
}

GR_FN vfloat vlog10(vfloat x) {
  const GrPair l = gr_scaled_log(x, splat(0x1.bcb7b2p-2F), -0x1.5b235ep-27F);
  return gr_logarithm_or_limit(x, l.high + l.low);
}

/// A negative x needs a whole y.
GR_FN vfloat vpow(vfloat x, vfloat y) {
  // Past 2^32, every x but 1 gives 0 or infinity, and then the low part must not disturb.
  const GrPair l = gr_scaled_log(x, vclamp(y, -0x1p32F, 0x1p32F), 0.0F);
  const vfloat power = gr_exp(l.high, vclamp(l.low, -0x1p-10F, 0x1p-10F));
  const vmask at_limit = (x == 0.0F) | !vis_finite(x);
  const vfloat limit = (x == 0.0F) == (y < 0.0F) ? gr_infinity() : splat(0.0F);
  const vfloat size = at_limit ? limit : power;
  const vmask whole = vtrunc(y) == y;
  const vmask odd = whole & (2.0F * vtrunc(0.5F * y) != y);
  const vmask undefined = vis_nan(x) | vis_nan(y) | ((x < 0.0F) & (!at_limit) & (!whole));
  const vfloat result = undefined ? gr_nan() : (odd ? gr_times_sign(size, x) : size);
  return ((x == 1.0F) | (y == 0.0F)) ? splat(1.0F) : result;
}

/// The length of (x, y), also where their squares would overflow or vanish.
GR_FN vfloat vhypot(vfloat x, vfloat y) {
  const vfloat larger = vmax(vabs(x), vabs(y));
  const vint shift =
      larger > 0x1p50F ? splat_int(-90) : (larger < 0x1p-50F ? splat_int(100) : splat_int(0));
  const vfloat a = x * gr_power_of_two(shift);
  const vfloat b = y * gr_power_of_two(shift);
  const vfloat size = vsqrt(a * a + b * b) * gr_power_of_two(-shift);
  const vmask endless = (vabs(x) == gr_infinity()) | (vabs(y) == gr_infinity());
  return endless ? gr_infinity() : (vis_nan(size) ? gr_nan() : size);
}

GR_END_NAMESPACE

#endif
