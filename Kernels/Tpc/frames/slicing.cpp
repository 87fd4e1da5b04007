#include "Kernels/Tpc/frames/slicing.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <numeric>

#include "Kernels/Tpc/frames.hpp"

namespace gpureco::tpc::detail {
namespace {

constexpr float never = std::numeric_limits<float>::infinity();

/// Integers in the order of the floats, and back. Their extremes are found in vector registers,
/// and a NaN is beyond infinity.
std::int32_t ordered(std::int32_t bits) { return bits ^ ((bits >> 31) & 0x7fffffff); }

std::pair<float, float> extremes_of(std::span<const float> times) {
  std::int32_t low = std::numeric_limits<std::int32_t>::max();
  std::int32_t high = std::numeric_limits<std::int32_t>::min();
  for (const float time : times) {
    const std::int32_t key = ordered(std::bit_cast<std::int32_t>(time));
    low = std::min(low, key);
    high = std::max(high, key);
  }
  return {std::bit_cast<float>(ordered(low)), std::bit_cast<float>(ordered(high))};
}

void check_extremes(std::span<const float> times, float first, float last) {
  const auto id_of = [&](float time) {
    return std::ranges::find(times, std::bit_cast<u32>(time), std::bit_cast<u32, float>) -
           times.begin();
  };
  // Beyond it a float does not tell one bin from the next.
  constexpr float farthest = 1 << 24;
  for (const float time : {first, last}) {
    if (std::abs(time) < farthest) continue;
    throw Error(ErrorKind::input,
                fmt::format("cluster {} has the time {}, and must be within {} bins of the frame's "
                            "time_origin",
                            id_of(time), time, farthest));
  }
  if (last - first <= static_cast<float>(max_frame_length)) return;
  throw Error(ErrorKind::input,
              fmt::format("the frame is longer than the limit of {} bins: cluster {} has the time "
                          "{}, and cluster {} has {}",
                          max_frame_length, id_of(first), first, id_of(last), last));
}

void add(TimeSlice& slice, IdRange range) {
  slice.size += range.end - range.first;
  if (!slice.ids.empty() && slice.ids.back().end == range.first) {
    slice.ids.back().end = range.end;
  } else {
    slice.ids.push_back(range);
  }
}

/// A cluster lies in the last slice that starts at or before it, and perhaps in the one before.
/// Neighbours in the input mostly share those, and are taken together.
void distribute(std::span<const float> times, double step, std::span<TimeSlice> slices) {
  const auto count = static_cast<u32>(times.size());
  for (u32 first = 0, end = 0; first < count; first = end) {
    const float time = times[first];
    const auto steps = static_cast<std::size_t>((double{time} - slices[0].first_time) / step);
    const std::size_t last = std::min(steps, slices.size() - 1);
    const float alone_from = last == 0 ? -never : slices[last - 1].last_time;
    const float next_from = last + 1 == slices.size() ? never : slices[last + 1].first_time;
    const bool is_shared = time < alone_from;
    const float low = is_shared ? slices[last].first_time : alone_from;
    const float high = is_shared ? alone_from : next_from;
    for (end = first + 1; end < count && times[end] >= low && times[end] < high;) ++end;
    add(slices[last], {first, end});
    if (is_shared) add(slices[last - 1], {first, end});
  }
}

}  // namespace

std::vector<TimeSlice> slices_of(std::span<const float> times, double drift_time, double length) {
  if (times.empty()) return {};
  const auto [first, last] = extremes_of(times);
  check_extremes(times, first, last);
  // Whole bins, so that every edge is exact.
  const double bins = std::floor(length * drift_time);
  const double step = bins - std::ceil(slice_overlap * drift_time);
  const auto seam = static_cast<float>(seam_width * drift_time);
  std::vector<TimeSlice> slices;
  for (double start = std::floor(first);; start += step) {
    const auto from = static_cast<float>(start);
    const bool is_last = last < start + bins;
    slices.push_back(
        {.first_time = from,
         .last_time = is_last ? std::floor(last) + 1 : static_cast<float>(start + bins),
         .whole_from = slices.empty() ? -never : from + seam / 2,
         .keeps_until = is_last ? never : static_cast<float>(start + step) + seam,
         .ids = {}});
    if (is_last) break;
  }
  slices.size() == 1 ? add(slices[0], {0, static_cast<u32>(times.size())})
                     : distribute(times, step, slices);
  std::erase_if(slices, [](const TimeSlice& slice) { return slice.size == 0; });
  return slices;
}

FrameClusters clusters_of(const TimeSlice& slice, const FrameClusters& frame,
                          const Allocate& allocate) {
  const auto copy_of = [&]<class T>(const HostBuffer<const T>& column) {
    HostBuffer<T> copy = gpureco::detail::elements_of<T>(
        gpureco::detail::bytes_of(allocate(slice.size * sizeof(T))));
    const T* from = column.data();
    T* to = copy.data();
    for (const auto [first, end] : slice.ids) to = std::copy(from + first, from + end, to);
    return copy;
  };
  FrameClusters part;
  part.readout = frame.readout;
  part.sector = copy_of(frame.sector);
  part.row = copy_of(frame.row);
  part.pad = copy_of(frame.pad);
  part.time = copy_of(frame.time);
  part.sigma_pad = copy_of(frame.sigma_pad);
  part.sigma_time = copy_of(frame.sigma_time);
  part.q_total = copy_of(frame.q_total);
  return part;
}

std::vector<u32> ids_of(const TimeSlice& slice) {
  std::vector<u32> ids(slice.size);
  u32* to = ids.data();
  for (const auto [first, end] : slice.ids) {
    std::iota(to, to + (end - first), first);
    to += end - first;
  }
  return ids;
}

}  // namespace gpureco::tpc::detail
