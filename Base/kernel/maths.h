// Elementary functions with the same bits on every device: sin_f for a float, vsin for lanes.
//
// They are built from operations that IEEE 754 rounds exactly. Every argument is allowed. Zeros,
// infinities and arguments outside the domain give what C's functions give, and every NaN that
// comes out has the same bits. docs/kernel-library.md has the largest errors.
#ifndef GPURECO_BASE_KERNEL_MATHS_H
#define GPURECO_BASE_KERNEL_MATHS_H

#include "Base/kernel/maths_angles.h"
#include "Base/kernel/maths_exact.h"
#include "Base/kernel/maths_powers.h"

GR_NAMESPACE(gpureco)

// A float goes through the code for lanes, so the two cannot differ.

GR_FN float floor_f(float x) { return lane_of(vfloor(splat(x)), 0); }
GR_FN float ceil_f(float x) { return lane_of(vceil(splat(x)), 0); }
GR_FN float trunc_f(float x) { return lane_of(vtrunc(splat(x)), 0); }
GR_FN float round_f(float x) { return lane_of(vround(splat(x)), 0); }
GR_FN float copysign_f(float x, float sign) { return lane_of(vcopysign(splat(x), splat(sign)), 0); }
GR_FN bool is_nan_f(float x) { return any_lane(vis_nan(splat(x))); }
GR_FN bool is_finite_f(float x) { return any_lane(vis_finite(splat(x))); }

GR_FN float sin_f(float x) { return lane_of(vsin(splat(x)), 0); }
GR_FN float cos_f(float x) { return lane_of(vcos(splat(x)), 0); }
GR_FN float tan_f(float x) { return lane_of(vtan(splat(x)), 0); }
GR_FN float asin_f(float x) { return lane_of(vasin(splat(x)), 0); }
GR_FN float acos_f(float x) { return lane_of(vacos(splat(x)), 0); }
GR_FN float atan_f(float x) { return lane_of(vatan(splat(x)), 0); }
GR_FN float atan2_f(float y, float x) { return lane_of(vatan2(splat(y), splat(x)), 0); }

GR_FN void sincos_f(float x, float* sine, float* cosine) {
  vfloat sines, cosines;
  vsincos(splat(x), &sines, &cosines);
  *sine = lane_of(sines, 0);
  *cosine = lane_of(cosines, 0);
}

GR_FN float exp_f(float x) { return lane_of(vexp(splat(x)), 0); }
GR_FN float log_f(float x) { return lane_of(vlog(splat(x)), 0); }
GR_FN float log2_f(float x) { return lane_of(vlog2(splat(x)), 0); }
GR_FN float log10_f(float x) { return lane_of(vlog10(splat(x)), 0); }
GR_FN float pow_f(float x, float y) { return lane_of(vpow(splat(x), splat(y)), 0); }
GR_FN float hypot_f(float x, float y) { return lane_of(vhypot(splat(x), splat(y)), 0); }

GR_END_NAMESPACE

#endif
