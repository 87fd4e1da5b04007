#include "Base/detail/memory/heap.hpp"

namespace gpureco::detail {

Heap::~Heap() {
  if (arena_->device().process().is_inherited()) {
    leak(arena_);
    return;
  }
  if (region_.role == Region::Role::held) arena_->remove_slot(region_);
}

BufferRange Heap::allocate(std::string_view name, Space space, std::size_t count,
                           std::size_t element_size) {
  arena_->device().process().throw_if_inherited();
  const auto buffer = std::make_shared<BufferState>(name, space);
  buffer->is_guarded = debug_.guards && space == Space::slot;
  buffer->footprint =
      space == Space::constant
          ? Footprint{element_size, element_size, round_up(element_size, buffer_alignment)}
          : footprint(name, count, element_size, buffer->is_guarded);
  buffer->offset =
      arena_->allocate(region_, {name, space, buffer->footprint,
                                 debug_.poison && space != Space::permanent, buffer->is_guarded});
  buffer->heap = shared_from_this();
  return {buffer, 0, buffer->footprint.bytes};
}

void Heap::free(const BufferState& buffer) noexcept {
  if (arena_->device().process().is_inherited()) return;
  arena_->free(region_, buffer.space, buffer.offset, debug_.poison);
}

}  // namespace gpureco::detail
