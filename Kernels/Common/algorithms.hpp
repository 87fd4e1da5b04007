// Scan, compaction, reduction and sorts, for processors to use. Each takes a `name` for its scratch
// buffers, and gives the same result on every backend.
//
// A `count` is a buffer whose first element says how many items are in use. Without one, all are.
// A count that exceeds the buffers fails the event.
#pragma once

#include <string>
#include <type_traits>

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
  /// The first element of `total` gets the sum of all. Sums wrap at 2^32.
  void enqueue(Step& step, const Buffer<u32>& values, const Buffer<u32>& count = {},
               const Buffer<u32>& total = {}) const;

 private:
  Buffer<u32> tile_sums_;
};

/// Lists the indices of the flags that are not 0, in order.
///
///     compaction_.enqueue(step, {.flags = good_, .count = hit_count_, .list = good_hits_,
///                                .listed = good_hit_count_});
class Compaction {
 public:
  struct Buffers {
    Buffer<u32> flags;
    Buffer<u32> count = {};
    Buffer<u32> list;    ///< With room for every flag that is set.
    Buffer<u32> listed;  ///< Its first element gets the length of the list.
  };

  Compaction(Plan& plan, const std::string& name, const Count& longest);
  void enqueue(Step& step, const Buffers& buffers) const;

 private:
  Buffer<u32> tile_sums_;
};

/// Of no values, the minimum is the largest T and the maximum the smallest. Both pass over NaNs.
template <class T>
struct Totals {
  std::conditional_t<std::is_same_v<T, float>, float, u64> sum;
  T min;
  T max;
};

/// The sum, minimum and maximum of u32 or float values. Floats are added in an order that depends
/// only on their count.
///
///     reduction_.enqueue(step, {.values = charges_, .count = hit_count_, .totals = totals_});
template <class T>
class Reduction {
  static_assert(std::is_same_v<T, u32> || std::is_same_v<T, float>);

 public:
  struct Buffers {
    Buffer<T> values;
    Buffer<u32> count = {};
    Buffer<Totals<T>> totals;  ///< Its first element gets the result.
  };

  Reduction(Plan& plan, const std::string& name, const Count& longest);
  void enqueue(Step& step, const Buffers& buffers) const;

 private:
  Buffer<decltype(Totals<T>::sum)> sums_;
  Buffer<u32> bounds_;
};

/// Sorts u32 or u64 keys, each with a value, in linear time. Equal keys keep their order.
///
///     sort_.enqueue(step, {.keys = pads_, .count = hit_count_, .sorted_keys = sorted_pads_,
///                          .sorted_values = hit_ids_});
template <class Key>
class RadixSort {
  static_assert(std::is_same_v<Key, u32> || std::is_same_v<Key, u64>);

 public:
  struct Buffers {
    Buffer<Key> keys;
    Buffer<u32> values = {};  ///< Without them, an item's value is its index.
    Buffer<u32> count = {};
    Buffer<Key> sorted_keys;    ///< May be `keys`.
    Buffer<u32> sorted_values;  ///< May be `values`.
  };

  RadixSort(Plan& plan, const std::string& name, const Count& longest);
  void enqueue(Step& step, const Buffers& buffers) const;

 private:
  Buffer<Key> spare_keys_;
  Buffer<u32> spare_values_;
  Buffer<u32> digit_counts_;
  Buffer<u32> survey_;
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
    Buffer<u32> order;               ///< Gets the item at each place.
    Buffer<u32> values = {};         ///< By item, if they are wanted in order too.
    Buffer<u32> sorted_values = {};  ///< Another buffer than `values`.
    bool starts_are_zero = false;    ///< An earlier kernel that sees to this saves a command.
  };

  BucketSort(Plan& plan, const std::string& name, const Count& items, const Count& starts);
  void enqueue(Step& step, const Buffers& buffers) const;

 private:
  Buffer<u32> arrivals_;
  Scan scan_;
};

}  // namespace gpureco::common
