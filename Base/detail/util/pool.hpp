// Recycling, so that the steady state allocates nothing.
#pragma once

#include <algorithm>
#include <memory>
#include <memory_resource>
#include <mutex>
#include <utility>
#include <vector>

#include "Base/event.hpp"

namespace gpureco::detail {

/// Recycled memory for the control blocks of shared pointers.
struct ControlBlocks {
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
    const std::lock_guard lock(blocks->mutex);
    blocks->memory.deallocate(block, count * sizeof(T), alignof(T));
  }
  bool operator==(const ControlBlockAllocator&) const = default;

  std::shared_ptr<ControlBlocks> blocks;
};

/// Hands out objects that come back, through their `reset`, when the last pointer to them goes.
/// They may outlive the pool.
template <class T>
class Pool {
 public:
  std::shared_ptr<T> acquire() {
    // An object with a weak pointer to itself keeps this function alive, so it lets the shelf go.
    const auto give_back = [shelf = shelf_](T* object) mutable {
      object->reset();
      std::exchange(shelf, nullptr)->put(std::unique_ptr<T>(object));
    };
    return {shelf_->take().release(), give_back, allocator_};
  }

  [[nodiscard]] EventStatistics statistics() const {
    const std::lock_guard lock(shelf_->mutex);
    return shelf_->counts;
  }

 private:
  struct Shelf {
    std::unique_ptr<T> take() {
      const std::lock_guard lock(mutex);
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
    void put(std::unique_ptr<T> object) {
      const std::lock_guard lock(mutex);
      --counts.live;
      spare.push_back(std::move(object));
    }

    std::mutex mutex;
    std::vector<std::unique_ptr<T>> spare;
    EventStatistics counts;
  };

  std::shared_ptr<Shelf> shelf_ = std::make_shared<Shelf>();
  ControlBlockAllocator<T> allocator_{std::make_shared<ControlBlocks>()};
};

/// First in, first out. Unlike a deque it allocates only while it grows.
template <class T>
class Fifo {
 public:
  [[nodiscard]] bool empty() const { return head_ == items_.size(); }
  [[nodiscard]] std::size_t size() const { return items_.size() - head_; }
  [[nodiscard]] auto begin() const { return items_.begin() + static_cast<std::ptrdiff_t>(head_); }
  [[nodiscard]] auto end() const { return items_.end(); }
  [[nodiscard]] const T& front() const { return items_[head_]; }
  [[nodiscard]] const T& back() const { return items_.back(); }
  void push(T item) { items_.push_back(std::move(item)); }

  T pop() {
    T item = std::move(items_[head_++]);
    if (head_ >= size()) {
      items_.erase(items_.cbegin(), begin());
      head_ = 0;
    }
    return item;
  }

 private:
  std::vector<T> items_;
  std::size_t head_ = 0;
};

}  // namespace gpureco::detail
