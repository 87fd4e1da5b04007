// Counting bits, and floats as integers that sort like them.
#ifndef GPURECO_BASE_KERNEL_BITS_H
#define GPURECO_BASE_KERNEL_BITS_H

#include "Base/kernel/dialect.h"

GR_NAMESPACE(gpureco)

#ifdef GR_OPENCL
GR_FN u32 count_ones(u32 x) { return popcount(x); }
GR_FN u32 bits_needed(u64 x) { return 64 - (u32)clz(x); }
GR_FN float float_of_bits(u32 bits) { return as_float(bits); }
#else
GR_FN u32 count_ones(u32 x) { return (u32)__builtin_popcount(x); }
/// One more than the place of the highest bit that is set; 0 for 0.
GR_FN u32 bits_needed(u64 x) { return x == 0 ? 0 : 64 - (u32)__builtin_clzll(x); }
GR_FN float float_of_bits(u32 bits) { return __builtin_bit_cast(float, bits); }
#endif

/// The place of the lowest bit that is set; 32 for 0.
GR_FN u32 trailing_zeros(u32 x) { return count_ones(~x & (x - 1)); }

/// Keys are in the order of their floats, for a sort or an atomic minimum. -0 comes before 0, and
/// every NaN has the last key.
GR_FN u32 key_of_float(float x) {
  const u32 sign = 0x80000000U;
  if ((bits_of(x) & ~sign) > 0x7f800000U) return ~0U;
  return (bits_of(x) & sign) != 0 ? ~bits_of(x) : bits_of(x) | sign;
}

GR_FN float float_of_key(u32 key) {
  const u32 sign = 0x80000000U;
  return float_of_bits((key & sign) != 0 ? key & ~sign : ~key);
}

GR_END_NAMESPACE

#endif
