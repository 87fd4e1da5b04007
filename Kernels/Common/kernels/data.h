// What the common kernels share with the host code that launches them.
#ifndef GPURECO_KERNELS_COMMON_KERNELS_DATA_H
#define GPURECO_KERNELS_COMMON_KERNELS_DATA_H

#include "Base/kernel/types.h"

GR_NAMESPACE(gpureco::common::detail)

/// How many items an algorithm works on: all `room`, or as many as a counter on the device says.
typedef struct Extent {
  u32 room;
  u32 is_counted;
} Extent;

/// A group scans one tile at a time, and a thread one strip of it. With an odd strip length,
/// neighbouring threads use different banks of local memory.
enum { strip_length = 33, strips_per_tile = 64, tile_size = strip_length * strips_per_tile };

/// Each group adds up the sums of all groups before it. This bound keeps that linear in the items.
enum { max_groups = 1024 };

enum { largest_uncrowded_bucket = 48, buckets_of_group = 1024 };

/// One group does the whole of a bucket sort within these bounds.
enum { most_buckets_of_group = 2048, most_items_of_group = 1 << 17 };

/// A reduction first reduces each block of so many items.
enum { block_size = 1 << 14 };

typedef struct WordTotals {
  u64 sum;
  u32 min, max;
} WordTotals;

typedef struct FloatTotals {
  float sum, min, max;
} FloatTotals;

/// The radix sort moves the items once for each digit. A group takes whole tiles.
enum { digit_bits = 8, digit_values = 1 << digit_bits, sort_tile_size = 4096 };

/// What one look at all keys tells the later launches of a radix sort. It starts as zero bytes.
typedef struct Survey {
  u32 count;
  u32 varying[2];    ///< The bits in which any two keys differ; the low half first.
  u32 rises, falls;  ///< Whether any key is larger, or smaller, than the one before it.
} Survey;

GR_END_NAMESPACE

#endif
