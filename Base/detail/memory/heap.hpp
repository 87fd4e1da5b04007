// The buffers that users hold, and the regions that they come from.
#pragma once

#include <memory>
#include <string>

#include "Base/detail/memory/arena.hpp"

namespace gpureco::detail {

struct DebugOptions {
  bool sync = false;
  bool poison = false;
  bool guards = false;
};

/// A region from which users allocate: a Slot, or the permanent data.
class Heap : public std::enable_shared_from_this<Heap> {
 public:
  Heap(std::shared_ptr<Arena> arena, Region& region, DebugOptions debug)
      : arena_(std::move(arena)), region_(region), debug_(debug) {}
  Heap(const Heap&) = delete;
  Heap& operator=(const Heap&) = delete;
  ~Heap();

  BufferRange allocate(std::string_view name, Space space, std::size_t count,
                       std::size_t element_size);
  void free(const BufferState& buffer) noexcept;
  [[nodiscard]] const Arena& arena() const { return *arena_; }
  [[nodiscard]] Region& region() const { return region_; }

 private:
  const std::shared_ptr<Arena> arena_;
  Region& region_;
  const DebugOptions debug_;
};

/// What a handle refers to: memory in a heap, or a declaration in a chain's plan.
struct BufferState : std::enable_shared_from_this<BufferState> {
  BufferState(std::string_view buffer_name, Space buffer_space)
      : name(buffer_name), space(buffer_space) {}
  BufferState(const BufferState&) = delete;
  BufferState& operator=(const BufferState&) = delete;
  ~BufferState() {
    if (heap) heap->free(*this);
  }

  std::string name;
  Space space;
  std::size_t offset = 0;  ///< This and the footprint are unset for a chain's slot buffer.
  Footprint footprint;
  bool is_guarded = false;
  std::shared_ptr<Heap> heap;  ///< Null for a chain's.
  u32 index = 0;               ///< In its chain's list for this space.
};

}  // namespace gpureco::detail
