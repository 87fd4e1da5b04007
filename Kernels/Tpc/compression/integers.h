// Fixed-point arithmetic. Division truncates, and a shift to the right rounds down.
#ifndef GPURECO_KERNELS_TPC_COMPRESSION_INTEGERS_H
#define GPURECO_KERNELS_TPC_COMPRESSION_INTEGERS_H

#include "Base/kernel/dialect.h"

enum {
  one = 1 << 16,  ///< Of a share, a slope and a gain.
  octave = 256    ///< Of a logarithm.
};

GR_FN int magnitude(int x) { return x < 0 ? -x : x; }
GR_FN int between(int x, int low, int high) { return min_i(max_i(x, low), high); }
/// x, held within the limit on both sides of 0.
GR_FN int limited(long x, int limit) { return (int)(x < -limit ? -limit : x > limit ? limit : x); }

/// a * b / 2^bits. A `long` has 64 bits on every backend.
GR_FN long scaled(long a, long b, int bits) { return a * b >> bits; }
GR_FN int share_of(int x, int share) { return (int)scaled(x, share, 16); }

/// 256 log2(x) at the powers of two, and linear between them, rounded down. A float holds x
/// exactly, from 0 to 2^24, and its bits are just that. Of 0 it is -127 * 256.
GR_FN int logarithm(int x) { return (int)(bits_of((float)x) >> 15) - 127 * octave; }

/// The inverse, from 1 to below 2^16.
GR_FN int power(int x) {
  const u32 held = (u32)between(x, 0, 16 * octave - 1);
  return (int)((256 + held % 256) << (held / 256) >> 8);
}

#endif
