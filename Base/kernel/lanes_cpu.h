// The lane primitives of lanes_scalar.h, on the vector types of GCC and Clang.
#ifndef GPURECO_BASE_KERNEL_LANES_CPU_H
#define GPURECO_BASE_KERNEL_LANES_CPU_H

#include "Base/kernel/dialect.h"

#if GR_LANES == 16 && defined(__AVX512F__)
#define GR_AVX512 1
#include <immintrin.h>
#elif GR_LANES == 8 && defined(__AVX2__)
#define GR_AVX2 1
#include <immintrin.h>
#endif

namespace gpureco {

using vfloat = float __attribute__((vector_size(4 * GR_LANES)));
using vint = int __attribute__((vector_size(4 * GR_LANES)));
using vmask = vint;

// Subtracting zero keeps the sign of a negative zero, which adding it would not.
GR_FN vfloat splat(float x) { return x - vfloat{}; }
GR_FN vint splat_int(int x) { return x - vint{}; }

GR_FN vfloat load_floats(const float* from) {
  vfloat x;
  __builtin_memcpy(&x, from, sizeof x);
  return x;
}
GR_FN vint load_ints(const int* from) {
  vint x;
  __builtin_memcpy(&x, from, sizeof x);
  return x;
}
GR_FN void store_floats(float* to, vfloat x) { __builtin_memcpy(to, &x, sizeof x); }
GR_FN void store_ints(int* to, vint x) { __builtin_memcpy(to, &x, sizeof x); }

GR_FN float lane_of(vfloat x, u32 lane) { return x[lane]; }
GR_FN int int_lane_of(vint x, u32 lane) { return x[lane]; }
GR_FN void set_lane(vfloat* x, u32 lane, float value) { (*x)[lane] = value; }
GR_FN void set_int_lane(vint* x, u32 lane, int value) { (*x)[lane] = value; }

GR_FN vfloat to_floats(vint x) { return __builtin_convertvector(x, vfloat); }
GR_FN vint truncate_lanes(vfloat x) { return __builtin_convertvector(x, vint); }
GR_FN vint vbits_of(vfloat x) { return (vint)x; }
GR_FN vfloat vfrom_bits(vint x) { return (vfloat)x; }

#if defined(GR_AVX512)
GR_FN vint gather_ints(const int* from, vint index) {
  return (vint)_mm512_mask_i32gather_epi32(_mm512_setzero_si512(), 0xffff, (__m512i)index, from, 4);
}
GR_FN bool any_lane(vmask mask) {
  return _mm512_test_epi32_mask((__m512i)mask, (__m512i)mask) != 0;
}
GR_FN vfloat vsqrt(vfloat x) { return _mm512_maskz_sqrt_ps(0xffff, x); }
#elif defined(GR_AVX2)
GR_FN vint gather_ints(const int* from, vint index) {
  return (vint)_mm256_i32gather_epi32(from, (__m256i)index, 4);
}
GR_FN bool any_lane(vmask mask) { return _mm256_movemask_ps((__m256)mask) != 0; }
GR_FN vfloat vsqrt(vfloat x) { return _mm256_sqrt_ps(x); }
#else
GR_FN vint gather_ints(const int* from, vint index) {
  using any_int = int __attribute__((may_alias));
  vint x = {};
  for (int lane = 0; lane < GR_LANES; ++lane) x[lane] = ((const any_int*)from)[index[lane]];
  return x;
}
GR_FN bool any_lane(vmask mask) {
  int any = 0;
  for (int lane = 0; lane < GR_LANES; ++lane) any |= mask[lane];
  return any != 0;
}
GR_FN vfloat vsqrt(vfloat x) {
  for (int lane = 0; lane < GR_LANES; ++lane) x[lane] = sqrt_f(x[lane]);
  return x;
}
#endif

GR_FN vfloat gather_floats(const float* from, vint index) {
  return vfrom_bits(gather_ints((const int*)from, index));
}

}  // namespace gpureco

#endif
