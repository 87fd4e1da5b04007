// Slots for code that drives streams itself. A chain takes its own, one for each event in flight.
#pragma once

#include <memory>
#include <string_view>

#include "Base/buffer.hpp"

namespace gpureco {
namespace detail {
class Heap;
}

/// A part of the arena with its own constant block and error record. A launch works within one
/// slot. Order the streams that write one slot by events; give independent streams a slot each.
///
///     Slot slot = rec.make_slot("calibration");
///     auto hits = slot.allocate<float>("hits", 1000);
class Slot {
 public:
  /// The contents are undefined. If the arena has to grow, this waits for the running commands.
  template <class T>
  [[nodiscard]] Buffer<T> allocate(std::string_view name, std::size_t count) const {
    return Buffer<T>(allocate_bytes(name, count, sizeof(T)));
  }
  template <class T>
  [[nodiscard]] Constant<T> constant(std::string_view name) const {
    return Constant<T>(allocate_constant(name, sizeof(T)));
  }

 private:
  friend class Reconstruction;
  explicit Slot(std::shared_ptr<detail::Heap> heap) : heap_(std::move(heap)) {}
  [[nodiscard]] detail::BufferRange allocate_bytes(std::string_view name, std::size_t count,
                                                   std::size_t element_size) const;
  [[nodiscard]] detail::BufferRange allocate_constant(std::string_view name,
                                                      std::size_t bytes) const;
  std::shared_ptr<detail::Heap> heap_;
};

}  // namespace gpureco
