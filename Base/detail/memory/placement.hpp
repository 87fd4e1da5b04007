// Where buffers lie: pure functions of sizes and lifetimes.
#pragma once

#include <array>
#include <cstddef>
#include <span>
#include <string_view>
#include <vector>

#include "Base/kernel/types.h"

namespace gpureco::detail {

constexpr std::size_t buffer_alignment = 64;
/// The start of every slot: the error record, then zeros.
constexpr std::size_t slot_header_bytes = 64;
static_assert(sizeof(ErrorRecord) < slot_header_bytes);

constexpr std::byte poison_byte{0xFF};
constexpr std::byte guard_byte{0xA5};
/// Elements in a pack of the widest lanes.
constexpr std::size_t widest_pack = 16;

constexpr std::size_t round_up(std::size_t value, std::size_t unit) {
  return (value + unit - 1) / unit * unit;
}

struct Extent {
  std::size_t offset = 0;
  std::size_t bytes = 0;
  [[nodiscard]] std::size_t end() const { return offset + bytes; }
};

struct FillPattern {
  std::array<std::byte, sizeof(u64)> storage{};
  std::size_t size = 0;
  [[nodiscard]] std::span<const std::byte> bytes() const { return {storage.data(), size}; }
};

/// Repeats a pattern to the widest that the extent allows, which drivers fill fastest.
FillPattern fill_pattern(std::span<const std::byte> pattern, Extent extent);

/// The room that a buffer takes.
struct Footprint {
  std::size_t bytes = 0;  ///< Its elements. The guard begins here.
  std::size_t element = 0;
  std::size_t total = 0;  ///< With a pack that may be read past the end, and the guard.
};

/// Throws if no device could hold it.
Footprint footprint(std::string_view name, std::size_t count, std::size_t element_size,
                    bool guarded);

/// The lowest offset from `start` where `bytes` fit between extents, which are sorted by offset.
template <class Extents>
std::size_t first_fit(Extents&& taken, std::size_t start, std::size_t bytes) {
  for (const Extent extent : taken) {
    if (extent.offset >= start + bytes) break;
    if (extent.end() > start) start = extent.end();
  }
  return start;
}

/// A buffer that is needed from one step to another, both included.
struct LiveRange {
  Extent extent;
  u32 first_step = 0;
  u32 last_step = 0;
};

/// Sets the offsets so that no two buffers overlap in both space and time, and returns the slot's
/// size. `order` is working space.
std::size_t place_buffers(std::span<LiveRange> ranges, std::vector<LiveRange*>& order);

}  // namespace gpureco::detail
