// Sum, minimum and maximum. One launch reduces each block of items, and a second all blocks.
// A block past the count gives a sum of 0, so not even a sum of floats depends on the room.
#ifndef GPURECO_KERNELS_COMMON_KERNELS_REDUCTION_H
#define GPURECO_KERNELS_COMMON_KERNELS_REDUCTION_H

#include "Base/kernel/bits.h"
#include "Base/kernel/group.h"
#include "Kernels/Common/kernels/extent.h"

/// Of words, or of the keys of floats.
typedef struct Bounds {
  u32 min, max;
} Bounds;

GR_FN Bounds widened(Bounds bounds, u32 min, u32 max) {
  const Bounds wider = {min_u(bounds.min, min), max_u(bounds.max, max)};
  return wider;
}

GR_FN Bounds group_bounds(Work work, GR_LOCAL GroupScratch* scratch, Bounds own) {
  own.min = group_min(work, scratch, own.min);
  own.max = group_max(work, scratch, own.max);
  return own;
}

GR_FN void store_bounds(Work work, GR_LOCAL GroupScratch* scratch, Bounds own,
                        GR_GLOBAL u32* bounds) {
  const Bounds all = group_bounds(work, scratch, own);
  if (work.thread == 0) {
    bounds[2 * work.group] = all.min;
    bounds[2 * work.group + 1] = all.max;
  }
}

GR_FN Bounds total_bounds(Work work, GR_LOCAL GroupScratch* scratch, GR_GLOBAL const u32* bounds,
                          u32 blocks) {
  Bounds own = {~0U, 0};
  GR_FOR_THREADS (i, work, 0, blocks) own = widened(own, bounds[2 * i], bounds[2 * i + 1]);
  return group_bounds(work, scratch, own);
}

GR_FN void reduce_words(Work work, GR_LOCAL GroupScratch* scratch, GR_GLOBAL const u32* values,
                        Extent extent, GR_GLOBAL const u32* count, GR_GLOBAL u64* sums,
                        GR_GLOBAL u32* bounds) {
  const Share share = share_of(work, items_in_use(work, extent, count), block_size);
  u64 sum = 0;
  Bounds own = {~0U, 0};
  GR_FOR_THREADS (i, work, share.begin, share.end) {
    sum += values[i];
    own = widened(own, values[i], values[i]);
  }
  sum = group_sum_u64(work, scratch, sum);
  if (work.thread == 0) sums[work.group] = sum;
  store_bounds(work, scratch, own, bounds);
}

GR_FN void total_words(Work work, GR_LOCAL GroupScratch* scratch, GR_GLOBAL const u64* sums,
                       GR_GLOBAL const u32* bounds, u32 blocks, GR_GLOBAL WordTotals* totals) {
  u64 sum = 0;
  GR_FOR_THREADS (i, work, 0, blocks) sum += sums[i];
  sum = group_sum_u64(work, scratch, sum);
  const Bounds all = total_bounds(work, scratch, bounds, blocks);
  const WordTotals result = {sum, all.min, all.max};
  if (work.thread == 0) *totals = result;
}

GR_FN void reduce_floats(Work work, GR_LOCAL GroupScratch* scratch, GR_GLOBAL const float* values,
                         Extent extent, GR_GLOBAL const u32* count, GR_GLOBAL float* sums,
                         GR_GLOBAL u32* bounds) {
  const Share share = share_of(work, items_in_use(work, extent, count), block_size);
  const float sum = group_sum_floats(work, scratch, values + share.begin, share.end - share.begin);
  if (work.thread == 0) sums[work.group] = sum;
  const float infinity = float_of_bits(0x7f800000);
  Bounds own = {key_of_float(infinity), key_of_float(-infinity)};
  GR_FOR_THREADS (i, work, share.begin, share.end) {
    const u32 key = key_of_float(values[i]);
    own = widened(own, key, key == ~0U ? 0 : key);  // NaN is neither bound.
  }
  store_bounds(work, scratch, own, bounds);
}

GR_FN void total_floats(Work work, GR_LOCAL GroupScratch* scratch, GR_GLOBAL const float* sums,
                        GR_GLOBAL const u32* bounds, u32 blocks, GR_GLOBAL FloatTotals* totals) {
  // Through its key, a NaN gets the same bits on every device.
  const float sum = float_of_key(key_of_float(group_sum_floats(work, scratch, sums, blocks)));
  const Bounds all = total_bounds(work, scratch, bounds, blocks);
  const FloatTotals result = {sum, float_of_key(all.min), float_of_key(all.max)};
  if (work.thread == 0) *totals = result;
}

#endif
