// The arena of a device: who may use it when, and how it grows.
#pragma once

#include <condition_variable>
#include <memory>
#include <mutex>

#include "Base/detail/memory/arena_memory.hpp"
#include "Base/detail/memory/host_pool.hpp"

namespace gpureco::detail {

/// A buffer that its user holds until dropping it.
struct BufferRequest {
  std::string_view name;
  Space space = Space::slot;
  Footprint footprint;
  bool poisoned = false;
  bool guarded = false;
};

/// The slot that one event or batch needs.
struct SlotRequest {
  std::string_view name;
  std::size_t bytes = 0;
  std::span<const LiveRange> ranges;
  std::shared_ptr<const std::vector<BufferPlace>> labels;  ///< One for each range.
  /// Where its conditions lie in a region of their own; null if it needs none.
  std::shared_ptr<const std::vector<Region::Held>> conditions{};
};

/// Regions move only while nobody has a lease. To move them, the arena grants no new lease and
/// waits for the present ones, so a thread with a lease must not ask for memory. Every wait ends
/// with the device's error if the device fails.
class Arena {
 public:
  /// While it lasts, commands may use the regions. One from `lease_slot` has a slot of its own.
  class Lease {
   public:
    Lease(Arena& arena, Region* slot, Region* conditions)
        : arena_(arena), slot_(slot), conditions_(conditions) {}
    Lease(Lease&& other) noexcept
        : arena_(other.arena_),
          slot_(other.slot_),
          conditions_(other.conditions_),
          is_over_(std::exchange(other.is_over_, true)) {}
    Lease& operator=(Lease&&) = delete;
    ~Lease();
    [[nodiscard]] Region& slot() const { return *slot_; }
    /// Null unless they were asked for. The lessee uploads what the region lacks.
    [[nodiscard]] Region* conditions() const { return conditions_; }

   private:
    Arena& arena_;
    Region* slot_;
    Region* conditions_;
    bool is_over_ = false;
  };

  Arena(const std::shared_ptr<Device>& device, const Settings& settings);
  Arena(const Arena&) = delete;
  Arena& operator=(const Arena&) = delete;
  ~Arena() { host_pool_->close(); }

  [[nodiscard]] Device& device() const { return *device_; }
  /// The host memory that goes with it.
  [[nodiscard]] HostPool& host_pool() const { return *host_pool_; }

  [[nodiscard]] Lease lease();
  /// Grows the arena if need be. At the limit it waits for other events to give their slots back.
  [[nodiscard]] Lease lease_slot(const SlotRequest& request);

  Region& permanent() { return memory_.permanent(); }
  [[nodiscard]] std::size_t constant_bytes() const { return memory_.constant_bytes(); }
  /// Whether kernels can read host memory where it is.
  [[nodiscard]] bool addresses_host() const { return addresses_host_; }
  Region& add_slot(std::string_view name);
  void remove_slot(const Region& region);
  /// Returns the offset in the region.
  std::size_t allocate(Region& region, const BufferRequest& request);
  void free(Region& region, Space space, std::size_t offset, bool poisoned) noexcept;
  void upload_permanent(std::size_t offset, std::span<const std::byte> bytes);

  [[nodiscard]] MemoryStatistics statistics() const;

 private:
  using Lock = std::unique_lock<std::mutex>;
  class Allocating;

  template <class Predicate>
  void wait(Lock& lock, Predicate is_over);
  void await_no_lease(Lock& lock);
  Region* idle_slot(std::size_t bytes);
  Region* new_region(Region::Role role, std::size_t ample, std::size_t least);
  Region* conditions_for(const SlotRequest& request);
  std::pair<Region*, Region*> find_slot(Lock& lock, const SlotRequest& request);
  Lease take_slot(Lock& lock, const SlotRequest& request);
  bool grow_for(Lock& lock, const SlotRequest& request);
  bool reclaim(Lock& lock);
  void make_room(Lock& lock, Region& region, std::size_t data_bytes, std::string_view buffer);
  void end_lease(Region* slot, Region* conditions);
  void count_use(std::size_t bytes);
  void keep_peak_map() noexcept;
  [[nodiscard]] MemoryStatistics unlocked_statistics() const;
  [[noreturn]] void throw_full(std::string_view what, std::size_t bytes,
                               const SlotRequest* event = nullptr) const;

  const std::shared_ptr<Device> device_;
  const std::shared_ptr<HostPool> host_pool_;
  mutable std::mutex mutex_;
  std::condition_variable changed_;
  ArenaMemory memory_;
  const bool addresses_host_ = memory_.permanent().data->host_address() != nullptr;
  std::size_t leases_ = 0;  ///< Those of slots included.
  std::size_t slot_leases_ = 0;
  /// One thread at a time gets memory, so small requests starve no large one.
  bool is_allocating_ = false;
  bool is_closed_ = false;  ///< That thread waits for the leases to end.
  /// The device refused the last growth, so events take turns, and only a need tries again.
  bool was_refused_ = false;
  std::size_t used_bytes_ = 0;
  std::size_t peak_bytes_ = 0;
  bool is_at_new_peak_ = false;  ///< Else `peak_map_` has the map of the peak.
  std::vector<SlotPlace> peak_map_;
};

}  // namespace gpureco::detail
