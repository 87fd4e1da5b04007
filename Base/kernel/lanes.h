// The lane types: GR_LANES values that one instruction works on. One on a GPU; 4, 8 or 16 on a CPU.
//
// Arithmetic and comparisons work lane by lane, also between a lane type and a scalar. A comparison
// gives a vmask, whose true is 1 with one lane and -1 with several. So combine masks only with
// & | !, and use them only in `mask ? a : b`, any_lane and count_of.
#ifndef GPURECO_BASE_KERNEL_LANES_H
#define GPURECO_BASE_KERNEL_LANES_H

#include "Base/kernel/dialect.h"

#ifndef GR_LANES
#define GR_LANES 1
#endif

#if GR_LANES == 1
#include "Base/kernel/lanes_scalar.h"
#elif defined(GR_OPENCL)
#include "Base/kernel/lanes_opencl.h"
#else
#include "Base/kernel/lanes_cpu.h"
#endif

GR_NAMESPACE(gpureco)

/// If either value is NaN, min and max give the second; clamp gives `low`.
GR_FN vfloat vmin(vfloat a, vfloat b) { return a < b ? a : b; }
GR_FN vfloat vmax(vfloat a, vfloat b) { return a > b ? a : b; }
GR_FN vfloat vclamp(vfloat x, float low, float high) {
  return vmin(vmax(x, splat(low)), splat(high));
}
GR_FN vfloat vabs(vfloat x) { return vfrom_bits(vbits_of(x) & 0x7fffffff); }

/// Truncates x, held to [0, last]; NaN gives 0. `last` must fit an int.
GR_FN vint vindex_of(vfloat x, u32 last) {
  if (last <= last_exact_integer) return truncate_lanes(vclamp(x, 0.0F, (float)last));
  const float largest_int = 0x1.fffffep30F;
  const vint whole = truncate_lanes(vclamp(x, 0.0F, largest_int));
  return whole < (int)last ? whole : splat_int((int)last);
}

/// 1 where the mask is true, else 0.
GR_FN vint count_of(vmask mask) { return mask & 1; }

GR_FN vmask no_lane(void) { return splat_int(0); }

#define GR_FOR_LANES(lane) for (u32 lane = 0; lane < GR_LANES; ++lane)

/// first, first + 1, ...
GR_FN vint lane_indices(u32 first) {
  vint indices = splat_int(0);
  GR_UNROLL GR_FOR_LANES (lane) set_int_lane(&indices, lane, (int)lane);
  return indices + (int)first;
}

/// Starts to bring what a later gather will read into the cache. A GPU needs no such hint.
GR_FN void expect_gather(GR_GLOBAL const u32* from, vint index) {
  if (GR_LANES == 1) return;
  GR_UNROLL GR_FOR_LANES (lane) expect_read(from + int_lane_of(index, lane));
}

GR_FN int sum_of_lanes(vint x) {
  int sum = 0;
  GR_FOR_LANES (lane) sum += int_lane_of(x, lane);
  return sum;
}

GR_END_NAMESPACE

#endif
