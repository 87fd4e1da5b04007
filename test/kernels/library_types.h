#ifndef GPURECO_TEST_KERNELS_LIBRARY_TYPES_H
#define GPURECO_TEST_KERNELS_LIBRARY_TYPES_H

#include "Base/kernel/fixed_sum.h"

// The functions of maths.h, each with the error that the manual states, in ulp.
// clang-format off
#define UNARY_FUNCTIONS(X)                                                                  \
  X(floor, 0) X(ceil, 0) X(trunc, 0) X(round, 0) X(sin, 1.1F) X(cos, 1.1F) X(tan, 1.5F)     \
  X(asin, 1.2F) X(acos, 1.2F) X(atan, 1.4F) X(exp, 1.1F) X(log, 0.9F) X(log2, 0.7F) X(log10, 0.7F)
// clang-format on
#define BINARY_FUNCTIONS(X) X(atan2, 1.6F) X(hypot, 1.3F) X(pow, 2.0F)

GR_NAMESPACE(gpureco::test)

enum { inverted_rows = 5, words_in_group = 1000 };

typedef struct Tallies {
  u64 sum;
  u32 min, max, any, all;
  int signed_min, signed_max;
} Tallies;

GR_END_NAMESPACE

#endif
