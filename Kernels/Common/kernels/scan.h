// Prefix sums and compaction. Each takes two launches: one sums each group's share of the items,
// the other scans it. A group of one thread just walks its share; a wide one goes tile by tile.
#ifndef GPURECO_KERNELS_COMMON_KERNELS_SCAN_H
#define GPURECO_KERNELS_COMMON_KERNELS_SCAN_H

#include "Kernels/Common/kernels/extent.h"

typedef struct ScanTile {
  u32 sum;                          ///< Of all items before the next tile.
  u32 strips[strips_per_tile + 1];  ///< The sum of all items before each strip.
  u32 values[tile_size];
} ScanTile;

GR_FN u32 term_of(u32 value, bool is_flag) { return is_flag ? value != 0 : value; }

/// The whole group adds up values[begin, end) into *sum.
GR_FN void sum_in_group(Work work, GR_GLOBAL const u32* values, u32 begin, u32 end, bool are_flags,
                        GR_LOCAL u32* sum) {
  if (work.thread == 0) *sum = 0;
  GR_BARRIER();
  u32 part = 0;
  GR_FOR_THREADS (i, work, begin, end) part += term_of(values[i], are_flags);
  fetch_add_local(sum, part);
  GR_BARRIER();
}

GR_FN void sum_tiles(Work work, GR_LOCAL u32* sum, GR_GLOBAL const u32* values, Extent extent,
                     GR_GLOBAL const u32* count, GR_GLOBAL u32* sums) {
  const Share share = share_of(work, items_in_use(work, extent, count), tile_size);
  sum_in_group(work, values, share.begin, share.end, false, sum);
  if (work.thread == 0) sums[work.group] = *sum;
}

GR_FN void count_flags(Work work, GR_LOCAL u32* sum, GR_GLOBAL const u32* flags, Extent extent,
                       GR_GLOBAL const u32* count, GR_GLOBAL u32* sums) {
  const Share share = share_of(work, items_in_use(work, extent, count), tile_size);
  sum_in_group(work, flags, share.begin, share.end, true, sum);
  if (work.thread == 0) sums[work.group] = *sum;
}

/// Sets tile->sum to the sum of all earlier shares. One group writes the sum of all to `total`.
GR_FN Share begin_share(Work work, GR_LOCAL ScanTile* tile, u32 items, GR_GLOBAL const u32* sums,
                        GR_GLOBAL u32* total) {
  const Share share = share_of(work, items, tile_size);
  const bool is_needed = share.begin < share.end || work.group == 0;
  sum_in_group(work, sums, 0, is_needed ? work.group : 0, false, &tile->sum);
  if (work.thread == 0 && is_needed && share.end == items) *total = tile->sum + sums[work.group];
  return share;
}

/// Fills the tile from the next `length` items, and returns its number of strips.
GR_FN u32 load_tile(Work work, GR_LOCAL ScanTile* tile, GR_GLOBAL const u32* values, u32 length,
                    bool are_flags) {
  const u32 strips = (length + strip_length - 1) / strip_length;
  GR_FOR_THREADS (i, work, 0, length) tile->values[i] = term_of(values[i], are_flags);
  GR_FOR_THREADS (i, work, length, strips * strip_length) tile->values[i] = 0;
  GR_BARRIER();
  GR_FOR_THREADS (strip, work, 0, strips) {
    GR_LOCAL const u32* part = tile->values + strip * strip_length;
    u32 sum = 0;
    for (int i = 0; i < strip_length; ++i) sum += part[i];
    tile->strips[strip] = sum;
  }
  GR_BARRIER();
  if (work.thread == 0) {
    u32 sum = tile->sum;
    for (u32 strip = 0; strip < strips; ++strip) {
      const u32 own = tile->strips[strip];
      tile->strips[strip] = sum;
      sum += own;
    }
    tile->strips[strips] = tile->sum = sum;
  }
  GR_BARRIER();
  return strips;
}

/// Replaces each value by the sum of those before it.
GR_FN void scan_tiles(Work work, GR_LOCAL ScanTile* tile, GR_GLOBAL const u32* sums, Extent extent,
                      GR_GLOBAL const u32* count, GR_GLOBAL u32* values, GR_GLOBAL u32* total) {
  const Share share = begin_share(work, tile, items_in_use(work, extent, count), sums, total);
  if (!GR_WIDE_GROUPS) {
    for (u32 sum = tile->sum, i = share.begin; i < share.end; ++i) {
      const u32 value = values[i];
      values[i] = sum;
      sum += value;
    }
    return;
  }
  for (u32 first = share.begin; first < share.end; first += tile_size) {
    const u32 length = min_u(share.end - first, tile_size);
    const u32 strips = load_tile(work, tile, values + first, length, false);
    GR_FOR_THREADS (strip, work, 0, strips) {
      GR_LOCAL u32* part = tile->values + strip * strip_length;
      u32 sum = tile->strips[strip];
      for (int i = 0; i < strip_length; ++i) {
        const u32 value = part[i];
        part[i] = sum;
        sum += value;
      }
    }
    GR_BARRIER();
    GR_FOR_THREADS (i, work, 0, length) values[first + i] = tile->values[i];
    GR_BARRIER();
  }
}

/// Lists, in order, the indices whose flag is not 0. Every index is written, and kept only if
/// flagged: there is no branch to mispredict.
GR_FN void list_flags(Work work, GR_LOCAL ScanTile* tile, GR_GLOBAL const u32* sums, Extent extent,
                      GR_GLOBAL const u32* count, GR_GLOBAL const u32* flags, GR_GLOBAL u32* list,
                      u32 list_room, GR_GLOBAL u32* listed) {
  const Share share = begin_share(work, tile, items_in_use(work, extent, count), sums, listed);
  const u32 list_end = tile->sum + sums[work.group];
  if (list_end > list_room) {
    if (work.thread == 0) raise_error(work, list_too_short, list_room, 0, 0);
    return;
  }
  if (!GR_WIDE_GROUPS) {
    for (u32 place = tile->sum, i = share.begin; place < list_end; ++i) {
      list[place] = i;
      place += term_of(flags[i], true);
    }
    return;
  }
  for (u32 first = share.begin; first < share.end; first += tile_size) {
    const u32 length = min_u(share.end - first, tile_size);
    const u32 strips = load_tile(work, tile, flags + first, length, true);
    GR_FOR_THREADS (strip, work, 0, strips) {
      const u32 end = tile->strips[strip + 1];
      for (u32 place = tile->strips[strip], i = strip * strip_length; place < end; ++i) {
        list[place] = first + i;
        place += tile->values[i];
      }
    }
    GR_BARRIER();
  }
}

#endif
