// Buffer handles, and the heaps and slots that they come from.
#include "Base/buffer.hpp"

#include <fmt/core.h>

#include "Base/detail/device/shared_device.hpp"
#include "Base/slot.hpp"

namespace gpureco {
namespace detail {
namespace {

[[noreturn]] void throw_outside(const BufferRange& range, std::size_t whole) {
  throw Error(
      ErrorKind::usage,
      fmt::format("a sub-range reaches past the end of the buffer {}, which has {} bytes there",
                  range.name(), whole));
}

}  // namespace

const BufferState& state_of(const BufferRange& range) {
  if (range.state) return *range.state;
  throw Error(ErrorKind::usage, "a buffer handle is empty: it was never assigned, or moved away");
}

Extent extent_within(const BufferRange& range, std::size_t whole) {
  if (range.offset > whole) throw_outside(range, whole);
  if (range.bytes == BufferRange::to_the_end) return {range.offset, whole - range.offset};
  if (range.bytes > whole - range.offset) throw_outside(range, whole);
  return {range.offset, range.bytes};
}

BufferRange BufferRange::sub(std::size_t first, std::size_t count, std::size_t unit) const {
  const std::size_t most = (bytes == to_the_end ? to_the_end / 2 - offset : bytes) / unit;
  if (first > most || (count != to_the_end && count > most - first)) throw_outside(*this, bytes);
  const std::size_t rest = bytes == to_the_end ? to_the_end : bytes - first * unit;
  return {state, offset + first * unit, count == to_the_end ? rest : count * unit};
}

std::size_t BufferRange::size() const {
  if (bytes != to_the_end) return bytes;
  throw Error(ErrorKind::usage,
              fmt::format("the size of {} depends on the event: ask Step::size", name()));
}

const std::string& BufferRange::name() const { return state_of(*this).name; }

Heap::~Heap() {
  if (region_.role == Region::Role::held) shared_->arena.remove_slot(region_);
}

BufferRange Heap::allocate(std::string_view name, Space space, std::size_t count,
                           std::size_t element_size) {
  const auto buffer = std::make_shared<BufferState>(name, space);
  buffer->is_guarded = debug_.guards && space == Space::slot;
  buffer->footprint =
      space == Space::constant
          ? Footprint{element_size, element_size, round_up(element_size, buffer_alignment)}
          : footprint(name, count, element_size, buffer->is_guarded);
  buffer->offset = shared_->arena.allocate(
      region_, {name, space, buffer->footprint, debug_.poison && space != Space::permanent,
                buffer->is_guarded});
  buffer->heap = shared_from_this();
  return {buffer, 0, buffer->footprint.bytes};
}

void Heap::free(const BufferState& buffer) noexcept {
  shared_->arena.free(region_, buffer.space, buffer.offset, debug_.poison);
}

}  // namespace detail

detail::BufferRange Slot::allocate_bytes(std::string_view name, std::size_t count,
                                         std::size_t element_size) const {
  return heap_->allocate(name, detail::Space::slot, count, element_size);
}

detail::BufferRange Slot::allocate_constant(std::string_view name, std::size_t bytes) const {
  return heap_->allocate(name, detail::Space::constant, 1, bytes);
}

}  // namespace gpureco
