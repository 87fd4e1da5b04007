// One lane, in any language. This file also says what each lane primitive means.
#ifndef GPURECO_BASE_KERNEL_LANES_SCALAR_H
#define GPURECO_BASE_KERNEL_LANES_SCALAR_H

#include "Base/kernel/dialect.h"

GR_NAMESPACE(gpureco)

typedef float vfloat;
typedef int vint;
typedef int vmask;

/// The same value in every lane.
GR_FN vfloat splat(float x) { return x; }
GR_FN vint splat_int(int x) { return x; }

/// GR_LANES neighbours in device memory, at any alignment.
GR_FN vfloat load_floats(GR_GLOBAL const float* from) { return *from; }
GR_FN vint load_ints(GR_GLOBAL const int* from) { return *from; }
GR_FN void store_floats(GR_GLOBAL float* to, vfloat x) { *to = x; }
GR_FN void store_ints(GR_GLOBAL int* to, vint x) { *to = x; }

/// from[index] for each lane. Every index must be valid, also in a lane that is masked off later.
GR_FN vfloat gather_floats(GR_GLOBAL const float* from, vint index) { return from[index]; }
GR_FN vint gather_ints(GR_GLOBAL const int* from, vint index) { return from[index]; }

/// One lane, for work that goes lane by lane.
GR_FN float lane_of(vfloat x, u32 lane) { return (void)lane, x; }
GR_FN int int_lane_of(vint x, u32 lane) { return (void)lane, x; }
GR_FN void set_lane(vfloat* x, u32 lane, float value) { x[lane] = value; }
GR_FN void set_int_lane(vint* x, u32 lane, int value) { x[lane] = value; }

GR_FN bool any_lane(vmask mask) { return mask != 0; }
GR_FN vfloat vsqrt(vfloat x) { return sqrt_f(x); }
GR_FN vfloat to_floats(vint x) { return (float)x; }

/// Defined only for values that an int holds; vindex_of is safe for all.
GR_FN vint truncate_lanes(vfloat x) { return (int)x; }

GR_FN vint vbits_of(vfloat x) { return (int)bits_of(x); }
#ifdef GR_OPENCL
GR_FN vfloat vfrom_bits(vint x) { return as_float(x); }
#else
GR_FN vfloat vfrom_bits(vint x) { return __builtin_bit_cast(float, x); }
#endif

GR_END_NAMESPACE

#endif
