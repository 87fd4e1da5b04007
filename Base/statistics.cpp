#include "Base/statistics.hpp"

#include <fmt/core.h>

#include "Base/detail/util/text.hpp"

namespace gpureco {

std::string to_string(const MemoryStatistics& memory) {
  using detail::format_bytes;
  std::string text =
      fmt::format("arena: {} of at most {}; {} in use, peak {}; grown {} times\n",
                  format_bytes(memory.arena_bytes), format_bytes(memory.limit_bytes),
                  format_bytes(memory.used_bytes), format_bytes(memory.peak_bytes), memory.growths);
  for (const SlotPlace& slot : memory.map) {
    text += fmt::format("{:>12} {:>11}  {}\n", slot.offset, format_bytes(slot.bytes), slot.name);
    for (const BufferPlace& buffer : slot.buffers) {
      text += fmt::format("{:>+12} {:>11}    {} ({})\n", static_cast<long long>(buffer.offset),
                          format_bytes(buffer.bytes), buffer.name, buffer.lifetime);
    }
  }
  return text;
}

}  // namespace gpureco
