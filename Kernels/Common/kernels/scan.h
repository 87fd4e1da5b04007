// Prefix sums and compaction. Each takes two launches: one sums the tiles, the other scans them.
#ifndef GPURECO_KERNELS_COMMON_KERNELS_SCAN_H
#define GPURECO_KERNELS_COMMON_KERNELS_SCAN_H

#include "Base/kernel/dialect.h"
#include "Kernels/Common/kernels/data.h"

/// The whole group adds up values[begin, end) into *sum.
GR_FN void sum_in_group(Work work, GR_GLOBAL const u32* values, u32 begin, u32 end,
                        GR_LOCAL u32* sum) {
  if (work.thread == 0) *sum = 0;
  GR_BARRIER();
  u32 part = 0;
  GR_FOR_THREADS (i, work, begin, end) part += values[i];
  fetch_add_local(sum, part);
  GR_BARRIER();
}

/// How many of `count` values lie in this group's tile.
GR_FN u32 tile_length(Work work, u32 count) {
  return min_u(count - min_u(work.group * tile_size, count), tile_size);
}

/// Fills tile->values with the first `length` of `values`, and tile->strips with the sum of all
/// that precede each strip, in this tile and in earlier ones.
GR_FN void load_tile(Work work, GR_LOCAL ScanTile* tile, GR_GLOBAL const u32* values, u32 length,
                     GR_GLOBAL const u32* tile_sums) {
  const u32 strips = (length + strip_length - 1) / strip_length;
  GR_FOR_THREADS (i, work, 0, length) tile->values[i] = values[i];
  GR_FOR_THREADS (i, work, length, strips * strip_length) tile->values[i] = 0;
  sum_in_group(work, tile_sums, 0, length == 0 ? 0 : work.group, &tile->offset);
  GR_FOR_THREADS (strip, work, 0, strips) {
    GR_LOCAL const u32* part = tile->values + strip * strip_length;
    u32 sum = 0;
    for (int i = 0; i < strip_length; ++i) sum += part[i];
    tile->strips[strip] = sum;
  }
  GR_BARRIER();
  if (work.thread == 0) {
    for (u32 strip = 0, sum = tile->offset; strip < strips; ++strip) {
      const u32 own = tile->strips[strip];
      tile->strips[strip] = sum;
      sum += own;
    }
  }
  GR_BARRIER();
}

GR_FN void sum_tiles(Work work, GR_LOCAL u32* sum, GR_GLOBAL const u32* values, u32 count,
                     GR_GLOBAL u32* tile_sums) {
  sum_in_group(work, values + work.group * tile_size, 0, tile_length(work, count), sum);
  if (work.thread == 0) tile_sums[work.group] = *sum;
}

/// Replaces each value by the sum of those before it.
GR_FN void scan_tiles(Work work, GR_LOCAL ScanTile* tile, GR_GLOBAL const u32* tile_sums, u32 count,
                      GR_GLOBAL u32* values) {
  const u32 length = tile_length(work, count);
  GR_GLOBAL u32* own = values + work.group * tile_size;
  load_tile(work, tile, own, length, tile_sums);
  GR_FOR_THREADS (strip, work, 0, (length + strip_length - 1) / strip_length) {
    GR_LOCAL u32* part = tile->values + strip * strip_length;
    u32 sum = tile->strips[strip];
    for (int i = 0; i < strip_length; ++i) {
      const u32 value = part[i];
      part[i] = sum;
      sum += value;
    }
  }
  GR_BARRIER();
  GR_FOR_THREADS (i, work, 0, length) own[i] = tile->values[i];
}

GR_FN void count_flags(Work work, GR_LOCAL u32* sum, GR_GLOBAL const u32* flags,
                       GR_GLOBAL const u32* count, GR_GLOBAL u32* tile_sums) {
  sum_tiles(work, sum, flags, *count, tile_sums);
}

/// Lists, in order, the indices whose flag is 1. The others' flags are 0.
GR_FN void list_flags(Work work, GR_LOCAL ScanTile* tile, GR_GLOBAL const u32* flags,
                      GR_GLOBAL const u32* count, GR_GLOBAL const u32* tile_sums,
                      GR_GLOBAL u32* list, GR_GLOBAL u32* listed) {
  const u32 first = work.group * tile_size;
  const u32 length = tile_length(work, *count);
  load_tile(work, tile, flags + first, length, tile_sums);
  const u32 strips = (length + strip_length - 1) / strip_length;
  const u32 total = tile->offset + tile_sums[work.group];
  GR_FOR_THREADS (strip, work, 0, strips) {
    const u32 end = strip + 1 < strips ? tile->strips[strip + 1] : total;
    // Every index is written, and kept only if flagged: there is no branch to mispredict.
    for (u32 place = tile->strips[strip], i = strip * strip_length; place < end; ++i) {
      list[place] = first + i;
      place += tile->values[i];
    }
  }
  if (work.thread == 0 && work.group == (max_u(*count, 1) - 1) / tile_size) *listed = total;
}

#endif
