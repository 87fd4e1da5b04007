#include "Kernels/Tpc/clusters/detail/parts.hpp"

#include <algorithm>
#include <cstdint>

#include "Kernels/Tpc/clusters/detail/clusteriser.hpp"

namespace gpureco::tpc::detail::clusters {
namespace {

using Moment = std::int64_t;

constexpr std::size_t most_digits_in_a_bin = std::size_t{1} << 16;
constexpr Moment latest_moment = Moment{256} * (max_frame_bins + time_reach);
constexpr Moment most_own_bins = max_part_bins - 2 * (Moment{part_margin} + time_reach);

/// A place where `is_before` turns false. Unlike std::partition_point, it takes any order.
template <class Predicate>
std::size_t bisect(std::size_t begin, std::size_t end, const Predicate& is_before) {
  while (begin < end) {
    const std::size_t middle = begin + (end - begin) / 2;
    if (is_before(middle)) {
      begin = middle + 1;
    } else {
      end = middle;
    }
  }
  return begin;
}

/// What all parts of a frame share. There must be a digit.
std::optional<Part> extent_of(const Digits& digits) {
  u32 first = digits.time[0];
  u32 last = first;
  for (std::size_t begin = 0; begin < digits.size();) {
    const u8 sector = digits.sector[begin];
    const std::size_t end =
        bisect(begin + 1, digits.size(), [&](std::size_t i) { return digits.sector[i] <= sector; });
    first = std::min(first, digits.time[begin]);
    last = std::max(last, digits.time[end - 1]);
    begin = end;
  }
  if (last - first >= max_frame_bins) return std::nullopt;
  Part part{};
  part.first_time = first;
  part.frame_bins = last - first + 1;
  part.time_origin = last < max_frame_bins ? 0 : first;
  return part;
}

}  // namespace

std::optional<std::vector<Cut>> cut_into_parts(const Digits& digits, std::size_t part_digits) {
  std::vector<Cut> cuts;
  const std::size_t count = digits.size();
  if (count == 0) return cuts;
  std::optional<Part> part = extent_of(digits);
  if (!part) return std::nullopt;

  const auto moment = [&](std::size_t i) {
    return Moment{digits.sector[i]} * (part->frame_bins + time_reach) + digits.time[i] -
           part->first_time;
  };
  const auto first_at = [&](Moment wanted, std::size_t begin, std::size_t end) {
    return bisect(begin, end, [&](std::size_t i) { return moment(i) < wanted; });
  };
  for (std::size_t own_begin = 0; own_begin < count;) {
    const Moment start = moment(own_begin);
    if (start < 0 || start > latest_moment) return std::nullopt;
    Moment stop = start + most_own_bins;
    if (part_digits < count - own_begin) {
      stop = std::clamp(moment(own_begin + part_digits), start + 1, stop);
    }
    const std::size_t own_end = first_at(stop, own_begin + 1, count);
    const std::size_t begin = first_at(start - time_reach, 0, own_begin);
    const std::size_t end = first_at(stop + time_reach, own_end, count);
    if (end - begin > part_digits + window_bins * most_digits_in_a_bin) return std::nullopt;

    part->first_moment = static_cast<int>(start - time_reach - part_margin);
    part->own_begin = static_cast<u32>(own_begin - begin);
    part->own_end = static_cast<u32>(own_end - begin);
    cuts.push_back({begin, end, *part});
    own_begin = own_end;
  }
  return cuts;
}

}  // namespace gpureco::tpc::detail::clusters
