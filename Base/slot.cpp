#include "Base/slot.hpp"

#include "Base/detail/memory/heap.hpp"

namespace gpureco {

detail::BufferRange Slot::allocate_bytes(std::string_view name, std::size_t count,
                                         std::size_t element_size) const {
  return heap_->allocate(name, detail::Space::slot, count, element_size);
}

detail::BufferRange Slot::allocate_constant(std::string_view name, std::size_t bytes) const {
  return heap_->allocate(name, detail::Space::constant, 1, bytes);
}

}  // namespace gpureco
