// A stable sort by one thread: it splits the items by their highest bits that differ, then every
// part that is still long likewise, and leaves the rest to one insertion sort.
#ifndef GPURECO_KERNELS_COMMON_KERNELS_RADIX_SPLIT_H
#define GPURECO_KERNELS_COMMON_KERNELS_RADIX_SPLIT_H

#include "Base/kernel/bits.h"

typedef struct Items {
  GR_GLOBAL Key* keys;
  GR_GLOBAL u32* values;
} Items;

/// A longer part is split by at least five bits, which bounds the depth.
enum { longest_short_part = 16, max_split_bits = 12, max_split_depth = 64 / 5 + 2 };

GR_FN void copy_items(Items from, Items to, u32 begin, u32 end) {
  for (u32 i = begin; i < end; ++i) to.keys[i] = from.keys[i];
  for (u32 i = begin; i < end; ++i) to.values[i] = from.values[i];
}

/// How the keys of a range differ from those before them.
typedef struct Trend {
  Key varying;
  u32 rises, falls;
} Trend;

/// Of every `step`th key from `first`, which is not 0.
GR_FN Trend trend_of(GR_GLOBAL const Key* keys, u32 first, u32 end, u32 step) {
  Trend trend = {0, 0, 0};
  for (u32 i = first; i < end; i += step) {
    trend.varying |= keys[i] ^ keys[i - 1];
    trend.rises |= keys[i] > keys[i - 1];
    trend.falls |= keys[i] < keys[i - 1];
  }
  return trend;
}

/// Sorts keys that never rise. Equal ones keep their order.
GR_FN void turn_round(Items from, Items to, u32 begin, u32 end) {
  for (u32 place = begin, run = end; run > begin;) {
    const u32 run_end = run--;
    while (run > begin && from.keys[run - 1] == from.keys[run]) --run;
    for (u32 i = run; i < run_end; ++i, ++place) {
      to.keys[place] = from.keys[i];
      to.values[place] = from.values[i];
    }
  }
}

/// Sorts by the highest bits that vary. Returns the lowest of them, or 0 if no long part is left.
GR_FN u32 split(Items from, Items to, u32 begin, u32 end, Key varying) {
  const u32 bits = min_u(min_u(bits_needed(end - begin), max_split_bits), bits_needed(varying));
  const u32 shift = bits_needed(varying) - bits;
  const u32 mask = (1U << bits) - 1;
  u32 places[1 << max_split_bits];
  for (u32 part = 0; part <= mask; ++part) places[part] = 0;
  for (u32 i = begin; i < end; ++i) ++places[(from.keys[i] >> shift) & mask];
  u32 longest = 0;
  for (u32 part = 0, place = begin; part <= mask; ++part) {
    const u32 size = places[part];
    longest = max_u(longest, size);
    places[part] = place;
    place += size;
  }
  for (u32 i = begin; i < end; ++i) {
    const Key key = from.keys[i];
    const u32 place = places[(key >> shift) & mask]++;
    to.keys[place] = key;
    to.values[place] = from.values[i];
  }
  return longest > longest_short_part ? shift : 0;
}

GR_FN void insertion_sort(Items items, u32 begin, u32 end) {
  for (u32 next = begin + 1; next < end; ++next) {
    const Key key = items.keys[next];
    if (key >= items.keys[next - 1]) continue;
    const u32 value = items.values[next];
    u32 place = next;
    for (; place > begin && key < items.keys[place - 1]; --place) {
      items.keys[place] = items.keys[place - 1];
      items.values[place] = items.values[place - 1];
    }
    items.keys[place] = key;
    items.values[place] = value;
  }
}

/// Moves [*begin, *end) to the first long part in [*end, limit), if there is one.
GR_FN bool find_long_part(GR_GLOBAL const Key* keys, u32 shift, u32 limit, u32* begin, u32* end) {
  for (u32 first = *end; first + longest_short_part < limit; ++first) {
    u32 past = first + longest_short_part;
    if ((keys[first] ^ keys[past]) >> shift != 0) continue;
    while (past < limit && (keys[first] ^ keys[past]) >> shift == 0) ++past;
    *begin = first;
    *end = past;
    return true;
  }
  *end = limit;
  return false;
}

/// Sorts [first, past) of `from` into the same range of `to`. It reorders that of `from`.
GR_FN void sort_alone(Items from, Items to, u32 first, u32 past) {
  // For each split whose parts are being looked through: its end, and the lowest bit that it used.
  u32 ends[max_split_depth];
  u32 shifts[max_split_depth];
  u32 depth = 0;
  u32 begin = first;
  u32 end = past;
  bool was_split = false;
  do {
    const Trend trend = trend_of(from.keys, begin + 1, end, 1);
    if (depth == 0 && trend.falls == 0) copy_items(from, to, begin, end);
    if (trend.falls != 0 && trend.rises == 0) turn_round(from, to, begin, end);
    if (trend.falls != 0 && trend.rises != 0) {
      was_split = true;
      ends[depth] = end;
      shifts[depth] = split(from, to, begin, end, trend.varying);
      if (shifts[depth] != 0) {
        copy_items(to, from, begin, end);
        ++depth;
        end = begin;
      }
    }
    while (depth > 0 &&
           !find_long_part(to.keys, shifts[depth - 1], ends[depth - 1], &begin, &end)) {
      --depth;
    }
  } while (depth > 0);
  if (was_split) insertion_sort(to, first, past);
}

#endif
