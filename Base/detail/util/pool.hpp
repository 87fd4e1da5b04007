// Recycling, so that the steady state allocates nothing.
#pragma once

#include <algorithm>
#include <memory>
#include <memory_resource>
#include <mutex>
#include <utility>
#include <vector>

#include "Base/detail/util/process_mark.hpp"
#include "Base/event.hpp"

namespace gpureco::detail {

/// Recycled memory for the control blocks of shared pointers. A pool derives from it, and shares
/// its mutex. In the child of a fork, nothing goes back to a pool.
struct ControlBlocks {
  const ProcessMark process;
  std::mutex mutex;
  std::pmr::unsynchronized_pool_resource memory{std::pmr::new_delete_resource()};
};

template <class T>
struct ControlBlockAllocator {
  using value_type = T;

  explicit ControlBlockAllocator(std::shared_ptr<ControlBlocks> source)
      : blocks(std::move(source)) {}
  template <class Other>
  ControlBlockAllocator(const ControlBlockAllocator<Other>& other)  // NOLINT: allocators convert
      : blocks(other.blocks) {}

  T* allocate(std::size_t count) {
    const std::lock_guard lock(blocks->mutex);
    return static_cast<T*>(blocks->memory.allocate(count * sizeof(T), alignof(T)));
  }
  void deallocate(T* block, std::size_t count) {
    if (blocks->process.is_inherited()) return leak(blocks);
    const std::lock_guard lock(blocks->mutex);
    blocks->memory.deallocate(block, count * sizeof(T), alignof(T));
  }
  bool operator==(const ControlBlockAllocator&) const = default;

  std::shared_ptr<ControlBlocks> blocks;
};

/// Hands out objects that come back, through their `reset`, when the last pointer to them goes.
/// They may outlive the pool, and must hold no weak pointer to themselves.
template <class T>
class Pool {
 public:
  std::shared_ptr<T> acquire() {
    shelf_->process.throw_if_inherited();
    // The allocator keeps the shelf alive.
    const auto give_back = [shelf = shelf_.get()](T* object) {
      if (shelf->process.is_inherited()) return;
      object->reset();
      const std::lock_guard lock(shelf->mutex);
      --shelf->counts.live;
      shelf->spare.emplace_back(object);
    };
    return {take().release(), give_back, ControlBlockAllocator<T>(shelf_)};
  }

  [[nodiscard]] EventStatistics statistics() const {
    shelf_->process.throw_if_inherited();
    const std::lock_guard lock(shelf_->mutex);
    return shelf_->counts;
  }

 private:
  struct Shelf : ControlBlocks {
    std::vector<std::unique_ptr<T>> spare;
    EventStatistics counts;
  };

  std::unique_ptr<T> take() {
    const std::lock_guard lock(shelf_->mutex);
    auto& spare = shelf_->spare;
    EventStatistics& counts = shelf_->counts;
    counts.peak = std::max(counts.peak, ++counts.live);
    if (spare.empty()) {
      // With room for all, giving one back cannot fail.
      if (++counts.created > spare.capacity()) spare.reserve(2 * counts.created);
      return std::make_unique<T>();
    }
    ++counts.reused;
    std::unique_ptr<T> object = std::move(spare.back());
    spare.pop_back();
    return object;
  }

  std::shared_ptr<Shelf> shelf_ = std::make_shared<Shelf>();
};

}  // namespace gpureco::detail
