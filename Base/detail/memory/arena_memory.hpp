// The arena's one allocation and its regions. The Arena decides when they may change.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "Base/detail/device/watched_queue.hpp"
#include "Base/detail/memory/region.hpp"

namespace gpureco::detail {

/// An event's part of the map. There is a label for each range.
std::vector<BufferPlace> describe_buffers(std::span<const LiveRange> ranges,
                                          std::span<const BufferPlace> labels);

/// Not thread-safe. Its transfers are done when they return.
class ArenaMemory {
 public:
  /// Allocates and touches `memory.initial`.
  ArenaMemory(const std::shared_ptr<Device>& device, const Settings& settings);

  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] std::size_t limit() const { return limit_; }
  [[nodiscard]] std::size_t constant_bytes() const { return constant_bytes_; }
  /// The size of a region with this much data.
  [[nodiscard]] std::size_t region_bytes(Region::Role role, std::size_t data_bytes) const;
  /// Of all regions whose contents must survive.
  [[nodiscard]] std::size_t kept_bytes() const;
  [[nodiscard]] std::span<const std::unique_ptr<Region>> regions() const { return regions_; }
  Region& permanent() { return *permanent_; }

  Region& add_region(Region::Role role, std::string_view name);
  void remove_region(const Region& region);
  /// Removes the idle slots, and the conditions that have expired. Whether there were any.
  bool remove_idle();
  /// Gives a region a new place in free space, without its contents. False if there is none.
  bool carve(Region& region, std::size_t data_bytes);

  /// Packs the kept regions, with their contents, into an arena of at least `bytes`. `resized` gets
  /// `data_bytes`. Nothing else may be using the arena. If the device cannot allocate that much,
  /// all stays as it was, and the result is false.
  bool rebuild(std::size_t bytes, Region* resized = nullptr, std::size_t data_bytes = 0);
  [[nodiscard]] bool can_trim() const;
  /// Packs the kept regions, and ends each after its last buffer. Nothing else may be using them.
  void trim();

  void fill(const std::shared_ptr<backend::Memory>& memory, Extent extent, std::byte value);
  void write(const std::shared_ptr<backend::Memory>& memory, std::size_t offset,
             const std::shared_ptr<std::vector<std::byte>>& bytes);

  [[nodiscard]] MemoryStatistics statistics() const;
  /// Without the buffers that idle regions have last held.
  [[nodiscard]] std::vector<SlotPlace> map_in_use() const;

 private:
  struct Saved;
  [[nodiscard]] bool has_slack(const Region& region) const;
  void allocate(std::size_t bytes);
  bool reallocate(std::size_t bytes);
  void place(Region& region, std::size_t offset, std::size_t data_bytes);
  std::shared_ptr<backend::Memory> part(std::size_t offset, std::size_t bytes);
  std::shared_ptr<std::vector<std::byte>> read(const std::shared_ptr<backend::Memory>& memory,
                                               std::size_t bytes);
  Saved save(Region& region);
  template <class Enqueue>
  void run(const std::shared_ptr<backend::Memory>& memory, Enqueue enqueue);

  const std::shared_ptr<Device> device_;
  const std::size_t alignment_;
  const std::size_t constant_bytes_;
  const std::size_t limit_;
  std::size_t size_ = 0;
  std::size_t growths_ = 0;
  std::shared_ptr<backend::Memory> whole_;
  std::vector<std::unique_ptr<Region>> regions_;  ///< Sorted by offset.
  Region* permanent_ = nullptr;
  WatchedQueue queue_;
};

}  // namespace gpureco::detail
