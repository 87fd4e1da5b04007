// The lane primitives of lanes_scalar.h, on OpenCL's vector types.
#ifndef GPURECO_BASE_KERNEL_LANES_OPENCL_H
#define GPURECO_BASE_KERNEL_LANES_OPENCL_H

#include "Base/kernel/dialect.h"

#define GR_PASTE(a, b) a##b
#define GR_JOIN(a, b) GR_PASTE(a, b)
#define GR_WIDE(name) GR_JOIN(name, GR_LANES)

#define GR_PICK4(p, i) p[i.s0], p[i.s1], p[i.s2], p[i.s3]
#define GR_PICK8(p, i) GR_PICK4(p, i), p[i.s4], p[i.s5], p[i.s6], p[i.s7]
#define GR_PICK16(p, i) GR_PICK8(p, i.lo), GR_PICK8(p, i.hi)

typedef GR_WIDE(float) vfloat;
typedef GR_WIDE(int) vint;
typedef vint vmask;

GR_FN vfloat splat(float x) { return (vfloat)(x); }
GR_FN vint splat_int(int x) { return (vint)(x); }

GR_FN vfloat load_floats(GR_GLOBAL const float* from) { return GR_WIDE(vload)(0, from); }
GR_FN vint load_ints(GR_GLOBAL const int* from) { return GR_WIDE(vload)(0, from); }
GR_FN void store_floats(GR_GLOBAL float* to, vfloat x) { GR_WIDE(vstore)(x, 0, to); }
GR_FN void store_ints(GR_GLOBAL int* to, vint x) { GR_WIDE(vstore)(x, 0, to); }

GR_FN vfloat gather_floats(GR_GLOBAL const float* from, vint index) {
  return (vfloat)(GR_WIDE(GR_PICK)(from, index));
}
GR_FN vint gather_ints(GR_GLOBAL const int* from, vint index) {
  return (vint)(GR_WIDE(GR_PICK)(from, index));
}

// OpenCL C has no subscript for vectors.
typedef union Lanes {
  vint all;
  int each[GR_LANES];
} Lanes;

GR_FN int int_lane_of(vint x, u32 lane) {
  const Lanes lanes = {x};
  return lanes.each[lane];
}
GR_FN void set_int_lane(vint* x, u32 lane, int value) {
  Lanes lanes = {*x};
  lanes.each[lane] = value;
  *x = lanes.all;
}
GR_FN float lane_of(vfloat x, u32 lane) { return as_float(int_lane_of(GR_WIDE(as_int)(x), lane)); }
GR_FN void set_lane(vfloat* x, u32 lane, float value) {
  vint bits = GR_WIDE(as_int)(*x);
  set_int_lane(&bits, lane, as_int(value));
  *x = GR_WIDE(as_float)(bits);
}

GR_FN bool any_lane(vmask mask) { return any(mask); }
GR_FN vfloat vsqrt(vfloat x) { return sqrt(x); }
GR_FN vfloat to_floats(vint x) { return GR_WIDE(convert_float)(x); }
GR_FN vint truncate_lanes(vfloat x) { return GR_WIDE(convert_int)(x); }
GR_FN vint vbits_of(vfloat x) { return GR_WIDE(as_int)(x); }
GR_FN vfloat vfrom_bits(vint x) { return GR_WIDE(as_float)(x); }

#endif
