#include "Kernels/Common/algorithms.hpp"

#include "Kernels/Common/detail/extent.hpp"
#include "gpureco_common_kernels.hpp"

namespace gpureco::common {
namespace {

namespace kernels = detail::kernels;

/// A sum for each group, and one more word for a total that nobody asked for.
Buffer<u32> make_tile_sums(Plan& plan, const std::string& name, const Count& longest) {
  plan.load(kernels::module());
  return plan.scratch<u32>(name + "_tile_sums", [longest](const Sizes& sizes) {
    return detail::groups_for(longest(sizes), detail::tile_size) + 1;
  });
}

std::size_t groups_of_scan(const Step& step, detail::Extent extent, const Buffer<u32>& tile_sums) {
  const std::size_t groups = detail::groups_for(extent.room, detail::tile_size);
  detail::require_room(step, tile_sums, groups + 1);
  return groups;
}

}  // namespace

Scan::Scan(Plan& plan, const std::string& name, const Count& longest)
    : tile_sums_(make_tile_sums(plan, name, longest)) {}

void Scan::enqueue(Step& step, const Buffer<u32>& values, const Buffer<u32>& count,
                   const Buffer<u32>& total) const {
  const detail::Extent extent = detail::extent_of(step, values, count);
  const std::size_t groups = groups_of_scan(step, extent, tile_sums_);
  const Buffer<u32>& counter = detail::given_or(count, tile_sums_);
  step.launch<kernels::sum_tiles>(groups, values, extent, counter, tile_sums_);
  step.launch<kernels::scan_tiles>(groups, tile_sums_, extent, counter, values,
                                   detail::given_or(total, tile_sums_.sub(groups)));
}

Compaction::Compaction(Plan& plan, const std::string& name, const Count& longest)
    : tile_sums_(make_tile_sums(plan, name, longest)) {}

void Compaction::enqueue(Step& step, const Buffers& buffers) const {
  const auto& [flags, count, list, listed] = buffers;
  const detail::Extent extent = detail::extent_of(step, flags, count);
  const std::size_t groups = groups_of_scan(step, extent, tile_sums_);
  const Buffer<u32>& counter = detail::given_or(count, tile_sums_);
  step.launch<kernels::count_flags>(groups, flags, extent, counter, tile_sums_);
  step.launch<kernels::list_flags>(groups, tile_sums_, extent, counter, flags, list,
                                   step.size(list), listed);
}

BucketSort::BucketSort(Plan& plan, const std::string& name, const Count& items, const Count& starts)
    : arrivals_(plan.scratch<u32>(name + "_arrivals", items)), scan_(plan, name, starts) {}

void BucketSort::enqueue(Step& step, const Buffers& buffers) const {
  const std::size_t items = step.size(buffers.buckets);
  const auto bucket_count = static_cast<u32>(step.size(buffers.starts) - 1);
  const bool has_values = detail::is_given(buffers.values);
  if (has_values) {
    detail::require_room(step, buffers.values, items);
    detail::require_room(step, buffers.sorted_values, items);
  }
  const auto launch = [&]<class Kernel>(Kernel, std::size_t size, const auto&... others) {
    step.launch<Kernel>(size, items, bucket_count, buffers.buckets, buffers.keys, buffers.ties,
                        detail::given_or(buffers.values, buffers.keys), u32{has_values},
                        buffers.starts, buffers.sorted_keys, buffers.order,
                        detail::given_or(buffers.sorted_values, buffers.order), others...);
  };
  if (bucket_count <= detail::most_buckets_of_group && items <= detail::most_items_of_group)
    return launch(kernels::sort_in_one_group{}, 1, arrivals_);
  if (!buffers.starts_are_zero) step.zero(buffers.starts);
  step.launch<kernels::count_buckets>(items, buffers.buckets, bucket_count, buffers.starts,
                                      arrivals_);
  scan_.enqueue(step, buffers.starts);
  launch(kernels::fill_buckets{}, items, arrivals_);
  launch(kernels::sort_buckets{}, detail::tiles_for(bucket_count, detail::buckets_of_group));
}

}  // namespace gpureco::common
