// A bucket sort: count, scan, fill, then order each bucket. The order is total, so it does not
// depend on which thread came first.
#ifndef GPURECO_KERNELS_COMMON_KERNELS_BUCKET_SORT_H
#define GPURECO_KERNELS_COMMON_KERNELS_BUCKET_SORT_H

#include "Base/kernel/dialect.h"
#include "Kernels/Common/kernels/data.h"

/// An item whose bucket is past the last is left out.
GR_FN void count_buckets(Work work, GR_GLOBAL const u32* buckets, u32 bucket_count,
                         GR_GLOBAL u32* sizes, GR_GLOBAL u32* arrivals, GR_GLOBAL u32* crowded) {
  if (is_first_thread(work)) crowded[0] = 0;
  GR_FOR_EACH (i, work, work.items) {
    if (buckets[i] < bucket_count) arrivals[i] = fetch_add(&sizes[buckets[i]], 1);
  }
}

GR_FN void fill_buckets(Work work, GR_GLOBAL const u32* buckets, u32 bucket_count,
                        GR_GLOBAL const u32* arrivals, GR_GLOBAL const u32* starts,
                        GR_GLOBAL const u32* keys, GR_GLOBAL u32* sorted_keys,
                        GR_GLOBAL u32* order) {
  GR_FOR_EACH (i, work, work.items) {
    if (buckets[i] >= bucket_count) continue;
    const u32 place = starts[buckets[i]] + arrivals[i];
    sorted_keys[place] = keys[i];
    order[place] = i;
  }
}

typedef struct Bucket {
  GR_GLOBAL u32* keys;
  GR_GLOBAL u32* items;
  GR_GLOBAL const u32* ties;  ///< By item.
  u32 size;
} Bucket;

/// Whether an item sorts before the one at `place`: by key, then by tie, then by index.
GR_FN bool precedes(Bucket bucket, u32 key, u32 item, u32 place) {
  if (key != bucket.keys[place]) return key < bucket.keys[place];
  const u32 other = bucket.items[place];
  return bucket.ties[item] != bucket.ties[other] ? bucket.ties[item] < bucket.ties[other]
                                                 : item < other;
}

GR_FN void put(Bucket bucket, u32 place, u32 key, u32 item) {
  bucket.keys[place] = key;
  bucket.items[place] = item;
}

GR_FN void insertion_sort(Bucket bucket) {
  for (u32 next = 1; next < bucket.size; ++next) {
    const u32 key = bucket.keys[next];
    const u32 item = bucket.items[next];
    u32 place = next;
    for (; place > 0 && precedes(bucket, key, item, place - 1); --place) {
      put(bucket, place, bucket.keys[place - 1], bucket.items[place - 1]);
    }
    put(bucket, place, key, item);
  }
}

GR_FN Bucket bucket_at(u32 index, GR_GLOBAL const u32* starts, GR_GLOBAL const u32* ties,
                       GR_GLOBAL u32* sorted_keys, GR_GLOBAL u32* order) {
  const u32 start = starts[index];
  const Bucket bucket = {sorted_keys + start, order + start, ties, starts[index + 1] - start};
  return bucket;
}

/// Buckets are meant to be tiny, and one thread sorts each. The others are listed in `crowded`,
/// after their number.
GR_FN void sort_buckets(Work work, GR_GLOBAL const u32* starts, GR_GLOBAL const u32* ties,
                        GR_GLOBAL u32* sorted_keys, GR_GLOBAL u32* order, GR_GLOBAL u32* crowded) {
  GR_FOR_EACH (i, work, work.items) {
    const Bucket bucket = bucket_at(i, starts, ties, sorted_keys, order);
    if (bucket.size <= largest_uncrowded_bucket) {
      insertion_sort(bucket);
    } else {
      crowded[1 + fetch_add(crowded, 1)] = i;
    }
  }
}

GR_FN Bucket part_of(Bucket bucket, u32 begin, u32 end) {
  const Bucket part = {bucket.keys + begin, bucket.items + begin, bucket.ties, end - begin};
  return part;
}

GR_FN bool is_before(Bucket bucket, u32 place, u32 other) {
  return precedes(bucket, bucket.keys[place], bucket.items[place], other);
}

GR_FN void swap_places(Bucket bucket, u32 place, u32 other) {
  const u32 key = bucket.keys[place];
  const u32 item = bucket.items[place];
  put(bucket, place, bucket.keys[other], bucket.items[other]);
  put(bucket, other, key, item);
}

/// Moves the items that precede a pivot to the front, and returns the pivot's place after them.
/// The pivot is the median of three that `random` picks. No branch depends on distinct keys.
GR_FN u32 partition(Bucket bucket, u64 random) {
  const u32 third = bucket.size / 3;
  const u32 a = (u32)(((random >> 32) * third) >> 32);
  const u32 b = a + third;
  const u32 c = b + third;
  const bool rises = is_before(bucket, a, b);
  const u32 last = bucket.size - 1;
  swap_places(bucket, last,
              rises == is_before(bucket, b, c) ? b : (rises == is_before(bucket, a, c) ? c : a));
  u32 front = 0;
  for (u32 next = 0; next < last; ++next) {
    const bool goes_in_front = is_before(bucket, next, last);
    swap_places(bucket, next, front);
    front += goes_in_front;
  }
  swap_places(bucket, front, last);
  return front;
}

/// For one thread. Gives up, and returns false, if its pivots are so bad that it would take long.
GR_FN bool quicksort(Bucket bucket) {
  u32 begin = 1;
  while (begin < bucket.size && is_before(bucket, begin - 1, begin)) ++begin;
  if (begin == bucket.size) return true;
  const u32 longest_for_insertion = 12;
  u64 effort = 0;
  u32 waiting = 1;
  // The longer part waits, so the shorter one halves for each that does.
  u32 begins[32] = {0};
  u32 ends[32] = {bucket.size};
  while (waiting > 0) {
    begin = begins[--waiting];
    u32 end = ends[waiting];
    for (; end - begin > longest_for_insertion; ++waiting) {
      effort += end - begin;
      if (effort > (u64)64 * bucket.size) return false;
      const u32 pivot =
          begin + partition(part_of(bucket, begin, end), effort * 0x9e3779b97f4a7c15U);
      const bool front_is_longer = pivot - begin > end - pivot;
      begins[waiting] = front_is_longer ? begin : pivot + 1;
      ends[waiting] = front_is_longer ? pivot : end;
      begin = front_is_longer ? pivot + 1 : begin;
      end = front_is_longer ? end : pivot;
    }
    insertion_sort(part_of(bucket, begin, end));
  }
  return true;
}

/// One stage of a bitonic network: orders each place whose bit `half_block` is clear with the one
/// that differs in the bits of `partner`. Places past the end count as last, so any size works.
GR_FN void order_pairs(Work work, Bucket bucket, u32 half_block, u32 partner) {
  GR_FOR_THREADS (pair, work, 0, bucket.size) {
    const u32 low = 2 * pair - (pair & (half_block - 1));
    const u32 high = low ^ partner;
    if (low >= bucket.size) break;
    if (high < bucket.size && is_before(bucket, high, low)) swap_places(bucket, high, low);
  }
}

/// A whole group sorts each crowded bucket, which bounds the time when degenerate input fills one.
GR_FN void sort_crowded_buckets(Work work, GR_GLOBAL const u32* starts, GR_GLOBAL const u32* ties,
                                GR_GLOBAL const u32* crowded, GR_GLOBAL u32* sorted_keys,
                                GR_GLOBAL u32* order) {
  for (u32 i = work.group; i < crowded[0]; i += work.groups) {
    const Bucket bucket = bucket_at(crowded[1 + i], starts, ties, sorted_keys, order);
    if (!GR_WIDE_GROUPS && quicksort(bucket)) continue;
    for (u32 run = 1; run < bucket.size; run *= 2) {
      for (u32 half_block = run; half_block > 0; half_block /= 2) {
        order_pairs(work, bucket, half_block, half_block == run ? 2 * run - 1 : half_block);
        GR_BARRIER();
      }
    }
  }
}

#endif
