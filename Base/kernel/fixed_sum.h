// A sum of floats that many threads add to, in fixed point, so that their order cannot matter.
// Include this in a TYPES header: a table and the host can then name FixedSum.
#ifndef GPURECO_BASE_KERNEL_FIXED_SUM_H
#define GPURECO_BASE_KERNEL_FIXED_SUM_H

#include "Base/kernel/bits.h"

GR_NAMESPACE(gpureco)

/// Starts as zero bytes. It has room for 2^32 terms, each below 2^31 in size and rounded to 2^-32.
typedef struct FixedSum {
  u32 words[3];  ///< In two's complement, the lowest first, in units of 2^-32.
  u32 spoiled;   ///< Whether a term was NaN or too large.
} FixedSum;

#ifndef GR_OPENCL
namespace detail::kernel_types {
using gpureco::FixedSum;
}
#endif

GR_FN void add_fixed(GR_GLOBAL FixedSum* sum, float term) {
  if (!(abs_f(term) < 0x1p31F)) {
    store_max(&sum->spoiled, 1);
    return;
  }
  const u64 size = ((u64)(abs_f(term) * 0x1p33F) + 1) >> 1;
  const u64 units = term < 0.0F ? 0 - size : size;
  const u32 words[3] = {(u32)units, (u32)(units >> 32), 0 - (u32)(units >> 63)};
  u64 carry = 0;
  GR_UNROLL for (int i = 0; i < 3; ++i) {
    carry += words[i];
    if ((u32)carry != 0) carry += fetch_add(&sum->words[i], (u32)carry);
    carry >>= 32;
  }
}

/// The sum, in a later launch or on the host. It is NaN if a term was NaN or too large.
GR_FN float float_of_fixed(FixedSum sum) {
  if (sum.spoiled != 0) return float_of_bits(0x7fc00000);
  const u64 whole = ((u64)sum.words[2] << 32) | sum.words[1];
  const u32 fraction = sum.words[0];
  if ((whole >> 63) == 0) return (float)whole + (float)fraction * 0x1p-32F;
  return -((float)~whole + (float)((u64)~fraction + 1) * 0x1p-32F);
}

GR_END_NAMESPACE

#endif
