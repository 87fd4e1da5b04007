// Scan, compaction and sort, for processors to use. Each takes a `name` for its scratch buffers,
// and gives the same result on every backend.
#pragma once

#include <string>

#include "Base/kernel/types.h"
#include "Base/processor.hpp"

namespace gpureco::common {

/// Exclusive prefix sums, in place, of at most `longest` values.
///
///     scan_(plan, "offsets", rows + 1)     // in the constructor
///     scan_.enqueue(step, sizes_);         // 3 1 2 0  ->  0 3 4 6
class Scan {
 public:
  Scan(Plan& plan, const std::string& name, const Count& longest);
  void enqueue(Step& step, const Buffer<u32>& values) const;

 private:
  Buffer<u32> tile_sums_;
};

/// Lists the indices of the flags that are 1, in order. The other flags are 0.
///
///     compaction_.enqueue(step, {.flags = good_, .count = hit_count_, .list = good_hits_,
///                                .listed = good_hit_count_});
class Compaction {
 public:
  struct Buffers {
    Buffer<u32> flags;
    Buffer<u32> count;   ///< Its first element says how many of the flags are in use.
    Buffer<u32> list;    ///< With room for every flag that is 1.
    Buffer<u32> listed;  ///< Its first element gets the length of the list.
  };

  Compaction(Plan& plan, const std::string& name, const Count& longest);
  void enqueue(Step& step, const Buffers& buffers) const;

 private:
  Buffer<u32> tile_sums_;
};

/// Sorts items by bucket, key, tie and index. It is fastest with about one item in a bucket.
///
///     sort_.enqueue(step, {.buckets = cells_, .keys = z_, .ties = z_, .starts = cell_starts_,
///                          .sorted_keys = sorted_z_, .order = hit_ids_});
class BucketSort {
 public:
  struct Buffers {
    Buffer<u32> buckets;  ///< By item. An item whose bucket is past the last is left out.
    Buffer<u32> keys;     ///< By item.
    Buffer<u32> ties;     ///< By item; read only where keys are equal.
    Buffer<u32> starts;   ///< Gets each bucket's first place, and after these the number of items.
    Buffer<u32> sorted_keys;
    Buffer<u32> order;  ///< Gets the item at each place.
  };

  BucketSort(Plan& plan, const std::string& name, const Count& items, const Count& starts);
  void enqueue(Step& step, const Buffers& buffers) const;

 private:
  Buffer<u32> arrivals_;
  Buffer<u32> crowded_;
  Scan scan_;
};

}  // namespace gpureco::common
