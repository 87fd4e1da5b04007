#include "Kernels/Common/algorithms.hpp"
#include "Kernels/Common/detail/extent.hpp"
#include "gpureco_radix32_kernels.hpp"
#include "gpureco_radix64_kernels.hpp"
#include "gpureco_reduction_kernels.hpp"

namespace gpureco::common {
namespace {

namespace radix32 = detail::radix32;
namespace radix64 = detail::radix64;
namespace reduction = detail::reduction;

template <class T, class IfU32, class Otherwise>
using For = std::conditional_t<std::is_same_v<T, u32>, IfU32, Otherwise>;

/// The same bytes, under the type that the kernels know.
template <class To, class From>
Buffer<To> viewed_as(const Buffer<From>& buffer) {
  return Buffer<To>(buffer.range());
}

Count per_block(const Count& items, std::size_t each) {
  return [items, each](const Sizes& sizes) {
    return each * detail::tiles_for(items(sizes), detail::block_size);
  };
}

/// For each digit: its total, and later its count in each group.
Count digit_counts_for(const Count& items) {
  return [items](const Sizes& sizes) {
    return detail::digit_values * (1 + detail::groups_for(items(sizes), detail::sort_tile_size));
  };
}

}  // namespace

template <class T>
Reduction<T>::Reduction(Plan& plan, const std::string& name, const Count& longest)
    : sums_(plan.scratch<decltype(Totals<T>::sum)>(name + "_sums", per_block(longest, 1))),
      bounds_(plan.scratch<u32>(name + "_bounds", per_block(longest, 2))) {
  plan.load(reduction::module());
}

template <class T>
void Reduction<T>::enqueue(Step& step, const Buffers& buffers) const {
  using KernelTotals = For<T, detail::WordTotals, detail::FloatTotals>;
  static_assert(sizeof(KernelTotals) == sizeof(Totals<T>));
  const auto& [values, count, totals] = buffers;
  const detail::Extent extent = detail::extent_of(step, values, count);
  const std::size_t blocks = detail::tiles_for(extent.room, detail::block_size);
  detail::require_room(step, sums_, blocks);
  detail::require_room(step, totals, 1);
  step.launch<For<T, reduction::reduce_words, reduction::reduce_floats>>(
      blocks, values, extent, detail::given_or(count, bounds_), sums_, bounds_);
  step.launch<For<T, reduction::total_words, reduction::total_floats>>(
      1, sums_, bounds_, blocks, viewed_as<KernelTotals>(totals));
}

template <class Key>
RadixSort<Key>::RadixSort(Plan& plan, const std::string& name, const Count& longest)
    : spare_keys_(plan.scratch<Key>(name + "_spare_keys", longest)),
      spare_values_(plan.scratch<u32>(name + "_spare_values", longest)),
      digit_counts_(plan.scratch<u32>(name + "_digit_counts", digit_counts_for(longest))),
      survey_(plan.scratch<u32>(name + "_survey", sizeof(detail::Survey) / sizeof(u32))) {
  plan.load(std::is_same_v<Key, u32> ? radix32::module() : radix64::module());
}

template <class Key>
void RadixSort<Key>::enqueue(Step& step, const Buffers& buffers) const {
  const auto& [keys, given_values, count, sorted_keys, sorted_values] = buffers;
  const Buffer<u32>& values = detail::given_or(given_values, sorted_values);
  const u32 has_values = detail::is_given(given_values) ? 1 : 0;
  const detail::Extent extent = detail::extent_of(step, keys, count);
  for (const auto* words : {&values, &sorted_values})
    detail::require_room(step, *words, extent.room);
  for (const auto* to : {&sorted_keys, &spare_keys_}) detail::require_room(step, *to, extent.room);
  const std::size_t groups = detail::groups_for(extent.room, detail::sort_tile_size);
  const auto survey = viewed_as<detail::Survey>(survey_);
  const Buffer<u32> totals = digit_counts_.sub(0, detail::digit_values);
  const Buffer<u32> counts = digit_counts_.sub(detail::digit_values);

  step.zero(survey_).template launch<For<Key, radix32::survey_keys, radix64::survey_keys>>(
      groups, keys, extent, detail::given_or(count, totals), survey);
  for (u32 pass = 0; pass < 8 * sizeof(Key) / detail::digit_bits; ++pass) {
    const bool is_odd = pass % 2 == 1;
    const auto& from_keys = pass == 0 ? keys : (is_odd ? spare_keys_ : sorted_keys);
    const auto& from_values = pass == 0 ? values : (is_odd ? spare_values_ : sorted_values);
    step.launch<For<Key, radix32::count_digits, radix64::count_digits>>(groups, survey, pass,
                                                                        from_keys, counts);
    step.launch<For<Key, radix32::scan_digits, radix64::scan_digits>>(detail::digit_values, survey,
                                                                      pass, groups, counts, totals);
    step.launch<For<Key, radix32::move_by_digit, radix64::move_by_digit>>(
        groups, survey, pass, counts, totals, from_keys, from_values, pass == 0 ? has_values : 1,
        is_odd ? sorted_keys : spare_keys_, is_odd ? sorted_values : spare_values_);
  }
  step.launch<For<Key, radix32::finish_sort, radix64::finish_sort>>(
      groups, survey, totals, keys, values, has_values, spare_keys_, spare_values_, sorted_keys,
      sorted_values);
}

template class Reduction<u32>;
template class Reduction<float>;
template class RadixSort<u32>;
template class RadixSort<u64>;

}  // namespace gpureco::common
