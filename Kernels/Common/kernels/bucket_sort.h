// A bucket sort: count, scan, fill, then order each bucket. The order is total, so it does not
// depend on which thread came first.
#ifndef GPURECO_KERNELS_COMMON_KERNELS_BUCKET_SORT_H
#define GPURECO_KERNELS_COMMON_KERNELS_BUCKET_SORT_H

#include "Base/kernel/group.h"
#include "Kernels/Common/kernels/data.h"

/// BucketSort::Buffers.
typedef struct Sorting {
  u32 items, bucket_count;
  GR_GLOBAL const u32* buckets;
  GR_GLOBAL const u32* keys;
  GR_GLOBAL const u32* ties;
  GR_GLOBAL const u32* values;
  bool has_values;
  GR_GLOBAL u32* starts;
  GR_GLOBAL u32* sorted_keys;
  GR_GLOBAL u32* order;
  GR_GLOBAL u32* sorted_values;
} Sorting;

GR_FN Sorting sorting_of(Work work, u32 items, u32 bucket_count, GR_GLOBAL const u32* buckets,
                         GR_GLOBAL const u32* keys, GR_GLOBAL const u32* ties,
                         GR_GLOBAL const u32* values, bool has_values, GR_GLOBAL u32* starts,
                         GR_GLOBAL u32* sorted_keys, GR_GLOBAL u32* order,
                         GR_GLOBAL u32* sorted_values) {
  const Sorting sorting = {items,      bucket_count, buckets,     keys,  ties,         values,
                           has_values, starts,       sorted_keys, order, sorted_values};
  return (void)work, sorting;
}

/// An item whose bucket is past the last is left out.
GR_FN void count_buckets(Work work, GR_GLOBAL const u32* buckets, u32 bucket_count,
                         GR_GLOBAL u32* sizes, GR_GLOBAL u32* arrivals) {
  GR_FOR_EACH (i, work, work.items) {
    if (buckets[i] < bucket_count) arrivals[i] = fetch_add(&sizes[buckets[i]], 1);
  }
}

GR_FN void fill_buckets(Work work, Sorting sorting, GR_GLOBAL const u32* arrivals) {
  GR_FOR_EACH (i, work, sorting.items) {
    if (sorting.buckets[i] >= sorting.bucket_count) continue;
    const u32 place = sorting.starts[sorting.buckets[i]] + arrivals[i];
    sorting.sorted_keys[place] = sorting.keys[i];
    sorting.order[place] = i;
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

/// For a whole group, which bounds the time when degenerate input fills a bucket.
GR_FN void sort_crowded_bucket(Work work, Bucket bucket) {
  if (!GR_WIDE_GROUPS && quicksort(bucket)) return;
  for (u32 run = 1; run < bucket.size; run *= 2) {
    for (u32 half_block = run; half_block > 0; half_block /= 2) {
      order_pairs(work, bucket, half_block, half_block == run ? 2 * run - 1 : half_block);
      GR_BARRIER();
    }
  }
}

GR_FN Bucket bucket_at(Sorting sorting, u32 index) {
  const u32 start = sorting.starts[index];
  const Bucket bucket = {sorting.sorted_keys + start, sorting.order + start, sorting.ties,
                         sorting.starts[index + 1] - start};
  return bucket;
}

typedef struct CrowdedBuckets {
  u32 count;
  u16 at[most_buckets_of_group];  ///< From the group's first.
} CrowdedBuckets;

/// A group sorts `count` filled buckets, but for those of at most `largest_sorted` items. They are
/// meant to be tiny, and one thread takes each.
GR_FN void sort_run_of_buckets(Work work, GR_LOCAL CrowdedBuckets* crowded, Sorting sorting,
                               u32 first, u32 count, u32 largest_sorted) {
  if (work.thread == 0) crowded->count = 0;
  GR_BARRIER();
  GR_FOR_THREADS (i, work, 0, count) {
    const Bucket bucket = bucket_at(sorting, first + i);
    if (bucket.size <= largest_sorted) continue;
    if (bucket.size <= largest_uncrowded_bucket) {
      insertion_sort(bucket);
    } else {
      crowded->at[fetch_add_local(&crowded->count, 1)] = (u16)i;
    }
  }
  GR_BARRIER();
  for (u32 i = 0; i < crowded->count; ++i)
    sort_crowded_bucket(work, bucket_at(sorting, first + crowded->at[i]));
  GR_BARRIER();
  const u32 end = sorting.has_values ? sorting.starts[first + count] : 0;
  GR_FOR_THREADS (place, work, sorting.starts[first], end)
    sorting.sorted_values[place] = sorting.values[sorting.order[place]];
}

GR_FN void sort_buckets(Work work, GR_LOCAL CrowdedBuckets* crowded, Sorting sorting) {
  const u32 first = work.group * buckets_of_group;
  sort_run_of_buckets(work, crowded, sorting, first,
                      min_u(sorting.bucket_count - first, buckets_of_group), 1);
}

/// With more threads than buckets to keep busy, each takes an item instead, and counts those that
/// precede it.
enum { largest_ranked_bucket = GR_WIDE_GROUPS ? 256 : 1 };

/// The sorted place of the item that arrived at `place`, unless its bucket is too large.
GR_FN u32 ranked_place(Sorting sorting, GR_GLOBAL const u32* arrived, u32 place) {
  const u32 item = arrived[place];
  const u32 begin = sorting.starts[sorting.buckets[item]];
  const u32 end = sorting.starts[sorting.buckets[item] + 1];
  if (end - begin > largest_ranked_bucket) return place;
  const u64 own = (u64)sorting.keys[item] << 32 | sorting.ties[item];
  u32 ranked = begin;
  for (u32 i = begin; i < end; ++i) {
    const u64 other = (u64)sorting.keys[arrived[i]] << 32 | sorting.ties[arrived[i]];
    ranked += (u32)(other < own) | ((u32)(other == own) & (u32)(arrived[i] < item));
  }
  return ranked;
}

typedef struct SmallSort {
  GroupScratch scratch;
  CrowdedBuckets crowded;
  u32 places[most_buckets_of_group + 1];  ///< Each bucket's size, and then its next free place.
} SmallSort;

/// The whole sort, for so few buckets and items that launches would cost more than they gain.
GR_FN void sort_in_one_group(Work work, GR_LOCAL SmallSort* small, Sorting sorting,
                             GR_GLOBAL u32* arrived) {
  GR_FOR_THREADS (i, work, 0, sorting.bucket_count + 1) small->places[i] = 0;
  GR_BARRIER();
  GR_FOR_THREADS (i, work, 0, sorting.items) {
    const u32 bucket = sorting.buckets[i];
    if (bucket < sorting.bucket_count) fetch_add_local(&small->places[bucket], 1);
  }
  group_scan_array(work, &small->scratch, small->places, sorting.bucket_count + 1);
  GR_FOR_THREADS (i, work, 0, sorting.bucket_count + 1) sorting.starts[i] = small->places[i];
  GR_BARRIER();
  GR_FOR_THREADS (i, work, 0, sorting.items) {
    const u32 bucket = sorting.buckets[i];
    if (bucket < sorting.bucket_count) arrived[fetch_add_local(&small->places[bucket], 1)] = i;
  }
  GR_BARRIER();
  GR_FOR_THREADS (arrival, work, 0, small->places[sorting.bucket_count]) {
    const u32 place = ranked_place(sorting, arrived, arrival);
    sorting.sorted_keys[place] = sorting.keys[arrived[arrival]];
    sorting.order[place] = arrived[arrival];
  }
  sort_run_of_buckets(work, &small->crowded, sorting, 0, sorting.bucket_count,
                      largest_ranked_bucket);
}

#endif
