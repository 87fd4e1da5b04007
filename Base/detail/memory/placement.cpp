#include "Base/detail/memory/placement.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "Base/error.hpp"

namespace gpureco::detail {

Footprint footprint(std::string_view name, std::size_t count, std::size_t element_size,
                    bool guarded) {
  constexpr std::size_t guard_elements = 4096;
  constexpr std::size_t most_guard_bytes = 4 << 20;
  constexpr std::size_t most_bytes = std::size_t{1} << 48;  // Sums of such sizes cannot wrap.
  if (count > most_bytes / element_size) {
    throw Error(ErrorKind::out_of_memory,
                fmt::format("the buffer {} cannot have {} elements of {} bytes", name, count,
                            element_size));
  }
  const std::size_t guard = guarded ? std::min(guard_elements * element_size, most_guard_bytes) : 0;
  return {count * element_size, element_size,
          round_up((count + widest_pack) * element_size + guard, buffer_alignment)};
}

FillPattern fill_pattern(std::span<const std::byte> pattern, Extent extent) {
  FillPattern wide;
  for (std::size_t i = 0; i < wide.storage.size(); ++i)
    wide.storage[i] = pattern[i % pattern.size()];
  wide.size = wide.storage.size();
  while (wide.size > pattern.size() && (extent.offset | extent.bytes) % wide.size != 0)
    wide.size /= 2;
  return wide;
}

// The largest go first, each as low as it can: small ones then fill the gaps.
std::size_t place_buffers(std::span<LiveRange> ranges, std::vector<LiveRange*>& order) {
  order.clear();
  for (LiveRange& range : ranges) order.push_back(&range);
  std::ranges::sort(order, [](const LiveRange* a, const LiveRange* b) {
    return a->extent.bytes != b->extent.bytes ? a->extent.bytes > b->extent.bytes : a < b;
  });
  std::size_t size = slot_header_bytes;
  // Those before `next` are placed, and kept sorted by offset.
  for (auto next = order.begin(); next != order.end(); ++next) {
    LiveRange& range = **next;
    Extent& extent = range.extent;
    extent.offset = slot_header_bytes;
    for (const LiveRange* other : std::span(order.begin(), next)) {
      if (other->last_step < range.first_step || other->first_step > range.last_step) continue;
      if (other->extent.offset >= extent.end()) break;
      extent.offset = std::max(extent.offset, other->extent.end());
    }
    size = std::max(size, extent.end());
    const auto above = std::find_if(order.begin(), next, [&](const LiveRange* other) {
      return other->extent.offset > extent.offset;
    });
    std::rotate(above, next, next + 1);
  }
  return size;
}

}  // namespace gpureco::detail
