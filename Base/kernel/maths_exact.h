// The part of maths.h that has no error: signs, rounding, and sums and products in two floats.
// Names that begin with gr_ or Gr are for this library alone.
#ifndef GPURECO_BASE_KERNEL_MATHS_EXACT_H
#define GPURECO_BASE_KERNEL_MATHS_EXACT_H

#include "Base/kernel/lanes.h"

GR_NAMESPACE(gpureco)

GR_FN vfloat gr_infinity(void) { return vfrom_bits(splat_int(0x7f800000)); }

/// Devices differ in the NaN that their arithmetic makes, so every function selects this one.
GR_FN vfloat gr_nan(void) { return vfrom_bits(splat_int(0x7fc00000)); }

GR_FN vmask vis_nan(vfloat x) { return vbits_of(vabs(x)) > vbits_of(gr_infinity()); }
GR_FN vmask vis_finite(vfloat x) { return vbits_of(vabs(x)) < vbits_of(gr_infinity()); }

/// -x where the sign bit of `sign` is set, else x.
GR_FN vfloat gr_times_sign(vfloat x, vfloat sign) {
  return vfrom_bits(vbits_of(x) ^ (vbits_of(sign) & ~0x7fffffff));
}

/// The size of x with the sign bit of `sign`.
GR_FN vfloat vcopysign(vfloat x, vfloat sign) { return gr_times_sign(vabs(x), sign); }

/// Every float of this size or more is whole.
GR_DEFINE float gr_always_whole = 0x1p23F;

GR_FN vfloat vtrunc(vfloat x) {
  const vfloat size = vabs(x);
  const vfloat cut = to_floats(truncate_lanes(vmin(size, splat(gr_always_whole))));
  return vis_nan(x) ? gr_nan() : gr_times_sign(size < gr_always_whole ? cut : size, x);
}

GR_FN vfloat vfloor(vfloat x) {
  const vfloat cut = vtrunc(x);
  return cut > x ? cut - 1.0F : cut;
}

GR_FN vfloat vceil(vfloat x) {
  const vfloat cut = vtrunc(x);
  return cut < x ? cut + 1.0F : cut;
}

/// Halves go away from zero.
GR_FN vfloat vround(vfloat x) {
  const float just_below_half = 0x1.fffffep-2F;
  return vtrunc(x + gr_times_sign(splat(just_below_half), x));
}

/// The nearest whole number, for |x| < 2^22: the sum has no bits left for a fraction.
GR_FN vfloat gr_nearest(vfloat x) { return (x + 0x1.8p23F) - 0x1.8p23F; }

/// The number high + low, with about twice the digits of a float.
typedef struct GrPair {
  vfloat high, low;
} GrPair;

/// For |a| >= |b|, or an `a` that has no bit below the last of b.
GR_FN GrPair gr_exact_sum(vfloat a, vfloat b) {
  const vfloat high = a + b;
  const GrPair sum = {high, (a - high) + b};
  return sum;
}

/// Dekker's product: halves of twelve bits multiply without rounding.
GR_FN GrPair gr_exact_product(vfloat a, vfloat b) {
  const vfloat a1 = vfrom_bits(vbits_of(a) & ~0xfff);
  const vfloat b1 = vfrom_bits(vbits_of(b) & ~0xfff);
  const vfloat a2 = a - a1;
  const vfloat b2 = b - b1;
  const vfloat high = a * b;
  const GrPair product = {high, (a1 * b1 - high) + a1 * b2 + a2 * b1 + a2 * b2};
  return product;
}

GR_END_NAMESPACE

#endif
