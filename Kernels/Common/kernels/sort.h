// A bucket sort: count, scan, fill, then order each bucket. The order is total, so it does not
// depend on which thread came first.
#ifndef GPURECO_KERNELS_COMMON_KERNELS_SORT_H
#define GPURECO_KERNELS_COMMON_KERNELS_SORT_H

#include "Base/kernel/dialect.h"

/// An item whose bucket is past the last is left out.
GR_FN void count_buckets(Work work, GR_GLOBAL const u32* buckets, u32 bucket_count,
                         GR_GLOBAL u32* sizes, GR_GLOBAL u32* arrivals) {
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

/// Puts an item at `place` of a heap of `size`, and lets it sink to where it belongs.
GR_FN void sink(Bucket bucket, u32 size, u32 place, u32 key, u32 item) {
  for (u32 child = 2 * place + 1; child < size; place = child, child = 2 * place + 1) {
    if (child + 1 < size && precedes(bucket, bucket.keys[child], bucket.items[child], child + 1)) {
      ++child;
    }
    if (!precedes(bucket, key, item, child)) break;
    put(bucket, place, bucket.keys[child], bucket.items[child]);
  }
  put(bucket, place, key, item);
}

GR_FN void heap_sort(Bucket bucket) {
  for (u32 root = bucket.size / 2; root-- > 0;) {
    sink(bucket, bucket.size, root, bucket.keys[root], bucket.items[root]);
  }
  for (u32 last = bucket.size - 1; last > 0; --last) {
    const u32 key = bucket.keys[last];
    const u32 item = bucket.items[last];
    put(bucket, last, bucket.keys[0], bucket.items[0]);
    sink(bucket, last, 0, key, item);
  }
}

/// Buckets are meant to be tiny. Heap sort bounds the time when degenerate input fills one.
enum { largest_insertion_sort = 48 };

GR_FN void sort_buckets(Work work, GR_GLOBAL const u32* starts, GR_GLOBAL const u32* ties,
                        GR_GLOBAL u32* sorted_keys, GR_GLOBAL u32* order) {
  GR_FOR_EACH (i, work, work.items) {
    const u32 start = starts[i];
    const Bucket bucket = {sorted_keys + start, order + start, ties, starts[i + 1] - start};
    if (bucket.size <= largest_insertion_sort) {
      insertion_sort(bucket);
    } else {
      heap_sort(bucket);
    }
  }
}

#endif
