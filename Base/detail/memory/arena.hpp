// The arena of a device: who may use it when, and how it grows.
#pragma once

#include <condition_variable>
#include <memory>
#include <mutex>

#include "Base/detail/memory/arena_memory.hpp"

namespace gpureco::detail {

/// A buffer that its user holds until dropping it.
struct BufferRequest {
  std::string_view name;
  Space space = Space::slot;
  Footprint footprint;
  bool poisoned = false;
  bool guarded = false;
};

/// The slot that one event needs.
struct SlotRequest {
  std::string_view name;
  std::size_t bytes = 0;
  std::span<const Tenant> tenants;
  std::shared_ptr<const std::vector<BufferPlace>> labels;  ///< One for each tenant.
};

/// Regions move only while no visit is going on. To move them, the arena admits no new visit and
/// waits for the present ones, so a thread on a visit must not ask for memory. Every wait ends
/// with the device's error if the device fails.
class Arena {
 public:
  /// While it lasts, commands may use the regions. One from `lease` has a slot of its own.
  class Visit {
   public:
    Visit(Arena& arena, Region* slot) : arena_(arena), slot_(slot) {}
    Visit(Visit&& other) noexcept
        : arena_(other.arena_), slot_(other.slot_), is_over_(std::exchange(other.is_over_, true)) {}
    Visit& operator=(Visit&&) = delete;
    ~Visit();
    [[nodiscard]] Region& slot() const { return *slot_; }

   private:
    Arena& arena_;
    Region* slot_;
    bool is_over_ = false;
  };

  Arena(const std::shared_ptr<OpenDevice>& device, const Settings& settings, Logger log);

  [[nodiscard]] Visit visit();
  /// Grows the arena if need be. At the limit it waits for other events to give their slots back.
  [[nodiscard]] Visit lease(const SlotRequest& request);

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
  class Turn;

  template <class Predicate>
  void wait(Lock& lock, Predicate is_over);
  void await_solitude(Lock& lock);
  Region* idle_slot(std::size_t bytes);
  Region* new_slot(std::size_t bytes);
  Region& find_slot(Lock& lock, const SlotRequest& request);
  Region& take_slot(Lock& lock, const SlotRequest& request);
  bool grow_for(Lock& lock, const SlotRequest& request);
  bool reclaim(Lock& lock);
  void make_room(Lock& lock, Region& region, std::size_t data_bytes, std::string_view buffer);
  void leave(Region* slot);
  void count_use(std::size_t bytes);
  [[nodiscard]] MemoryStatistics unlocked_statistics() const;
  [[noreturn]] void throw_full(std::string_view what, std::size_t bytes,
                               const SlotRequest* event = nullptr) const;

  Watchdog& watchdog_;
  const Logger log_;
  mutable std::mutex mutex_;
  std::condition_variable changed_;
  ArenaMemory memory_;
  const bool addresses_host_ = memory_.permanent().data->host_address() != nullptr;
  std::size_t visits_ = 0;  ///< Leases included.
  std::size_t leases_ = 0;
  /// One thread at a time gets memory, so small requests starve no large one.
  bool has_turn_ = false;
  bool is_closed_ = false;  ///< That thread waits for the visits to end.
  /// The device refused the last growth, so events take turns, and only a need tries again.
  bool was_refused_ = false;
  std::size_t used_bytes_ = 0;
  std::size_t peak_bytes_ = 0;
};

}  // namespace gpureco::detail
