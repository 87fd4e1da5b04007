#include "Kernels/Common/algorithms.hpp"

#include <algorithm>

#include "gpureco_common_kernels.hpp"

namespace gpureco::common {
namespace {

namespace kernels = detail::kernels;

std::size_t tiles_for(std::size_t values) {
  return std::max<std::size_t>(1, (values + detail::tile_size - 1) / detail::tile_size);
}

Buffer<u32> make_tile_sums(Plan& plan, const std::string& name, const Count& longest) {
  plan.load(kernels::module());
  return plan.scratch<u32>(name + "_tile_sums",
                           [longest](const Sizes& sizes) { return tiles_for(longest(sizes)); });
}

}  // namespace

Scan::Scan(Plan& plan, const std::string& name, const Count& longest)
    : tile_sums_(make_tile_sums(plan, name, longest)) {}

void Scan::enqueue(Step& step, const Buffer<u32>& values) const {
  const auto count = static_cast<u32>(step.size(values));
  step.launch<kernels::sum_tiles>(tiles_for(count), values, count, tile_sums_);
  step.launch<kernels::scan_tiles>(tiles_for(count), tile_sums_, count, values);
}

Compaction::Compaction(Plan& plan, const std::string& name, const Count& longest)
    : tile_sums_(make_tile_sums(plan, name, longest)) {}

void Compaction::enqueue(Step& step, const Buffers& buffers) const {
  const auto& [flags, count, list, listed] = buffers;
  const std::size_t tiles = tiles_for(step.size(flags));
  step.launch<kernels::count_flags>(tiles, flags, count, tile_sums_);
  step.launch<kernels::list_flags>(tiles, flags, count, tile_sums_, list, listed);
}

BucketSort::BucketSort(Plan& plan, const std::string& name, const Count& items, const Count& starts)
    : arrivals_(plan.scratch<u32>(name + "_arrivals", items)),
      crowded_(plan.scratch<u32>(name + "_crowded",
                                 [items](const Sizes& sizes) {
                                   return 1 + items(sizes) / detail::largest_uncrowded_bucket;
                                 })),
      scan_(plan, name, starts) {}

void BucketSort::enqueue(Step& step, const Buffers& buffers) const {
  const auto& [buckets, keys, ties, starts, sorted_keys, order] = buffers;
  const std::size_t items = step.size(buckets);
  const auto bucket_count = static_cast<u32>(step.size(starts) - 1);
  step.zero(starts);
  step.launch<kernels::count_buckets>(items, buckets, bucket_count, starts, arrivals_, crowded_);
  scan_.enqueue(step, starts);
  step.launch<kernels::fill_buckets>(items, buckets, bucket_count, arrivals_, starts, keys,
                                     sorted_keys, order);
  step.launch<kernels::sort_buckets>(bucket_count, starts, ties, sorted_keys, order, crowded_);
  step.launch<kernels::sort_crowded_buckets>(tiles_for(items), starts, ties, crowded_, sorted_keys,
                                             order);
}

}  // namespace gpureco::common
