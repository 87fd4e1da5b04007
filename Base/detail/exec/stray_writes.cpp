#include "Base/detail/exec/stray_writes.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

namespace gpureco::detail {
namespace {

std::size_t start_of(const Place& output) { return output.guard.offset - output.footprint.bytes; }

std::size_t distance_from(const Place& output, std::size_t offset) {
  return offset < start_of(output) ? start_of(output) - offset : offset - output.guard.offset;
}

/// As "element 200 of 100".
std::string element_at(const Place& output, std::size_t offset) {
  const std::size_t size = output.footprint.element;
  const std::size_t start = start_of(output);
  const std::string index = offset < start ? fmt::format("-{}", (start - offset - 1) / size + 1)
                                           : std::to_string((offset - start) / size);
  return fmt::format("element {} of {}", index, output.footprint.bytes / size);
}

/// Buffers of different steps share their bytes, so there may be several.
std::string buffers_at(const Region& slot, std::size_t offset) {
  std::string names;
  for (const BufferPlace& buffer : describe_buffers(slot.ranges, *slot.labels)) {
    if (offset < buffer.offset || offset >= buffer.offset + buffer.bytes) continue;
    names += (names.empty() ? ", in the room of " : " or ") + buffer.name;
  }
  return names;
}

/// The size if there is none.
std::size_t first_change(std::span<const std::byte> before, std::span<const std::byte> after) {
  if (std::memcmp(before.data(), after.data(), before.size()) == 0) return before.size();
  return static_cast<std::size_t>(std::ranges::mismatch(before, after).in1 - before.begin());
}

}  // namespace

void check_guard(const LoadedKernel& kernel, const Place& output,
                 std::span<const std::byte> guard) {
  const Footprint& size = output.footprint;
  const std::size_t lanes = kernel.style == ShapeStyle::gpu ? 1 : widest_pack;
  const std::size_t in_last_pack = round_up(size.bytes, lanes * size.element) - size.bytes;
  const std::vector untouched(guard.size() - in_last_pack, guard_byte);
  const std::size_t byte = in_last_pack + first_change(untouched, guard.subspan(in_last_pack));
  if (byte == guard.size()) return;
  throw Error(ErrorKind::kernel,
              fmt::format("{} overran the buffer {}: it wrote {}", kernel.label,
                          output.buffer->name, element_at(output, output.guard.offset + byte)));
}

void check_rest_of_slot(const LoadedKernel& kernel, std::span<const Place> outputs,
                        std::span<std::byte> before, std::span<const std::byte> after) {
  const auto allow = [&](std::size_t from, std::size_t to) {
    std::memcpy(before.data() + from, after.data() + from, to - from);
  };
  allow(0, sizeof(ErrorRecord));
  for (const Place& output : outputs) allow(start_of(output), output.guard.end());
  const std::size_t offset = first_change(before, after);
  if (offset == before.size()) return;
  const Place& nearest = *std::ranges::min_element(
      outputs, {}, [&](const Place& output) { return distance_from(output, offset); });
  throw Error(ErrorKind::kernel,
              fmt::format("{} wrote outside its outputs{}. The nearest is the buffer {}, which "
                          "makes it {}",
                          kernel.label, buffers_at(*nearest.region, offset), nearest.buffer->name,
                          element_at(nearest, offset)));
}

}  // namespace gpureco::detail
