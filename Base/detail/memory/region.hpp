// One part of the arena: the permanent data, a slot, or one version of a chain's conditions.
#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "Base/backend.hpp"
#include "Base/detail/memory/placement.hpp"
#include "Base/statistics.hpp"

namespace gpureco::detail {

enum class Space { slot, constant, permanent };

/// The arena moves a region only while nobody has a lease. Its mutex guards all
/// but the atomics and `uploaded`.
struct Region {
  enum class Role {
    permanent,
    held,        ///< A user's Slot. Its contents survive a move, like the permanent data.
    event,       ///< Leased to one event at a time.
    conditions,  ///< Shared by the events that came with them. The host has them too.
  };
  struct Held {
    std::string name;
    Extent extent;
  };

  Role role = Role::event;
  std::string name;
  Extent place;  ///< In the arena: the constant block, then the data. Empty until first needed.
  std::size_t data_bytes = 0;
  std::shared_ptr<backend::Memory> data;
  std::shared_ptr<backend::Memory> constants;

  std::vector<Held> buffers;  ///< Sorted by offset, as is the next.
  std::vector<Held> constant_values;

  unsigned leases = 0;
  std::size_t leased_bytes = 0;
  std::shared_ptr<const std::vector<BufferPlace>> labels;  ///< Of the last event.
  std::vector<LiveRange> ranges;
  std::shared_ptr<const void> constants_image;  ///< What the constant block holds; the lessee's.

  /// Whose conditions it is meant to hold, and which. They expire when no event can ask for them.
  const void* chain = nullptr;
  std::weak_ptr<const std::vector<Held>> conditions;
  std::mutex uploading;
  std::vector<std::pair<std::weak_ptr<const void>, std::size_t>> uploaded;  ///< Source and offset.

  std::atomic<u32> launches = 0;
  std::atomic<u32> launches_seen = 0;  ///< In a held slot's error record, by its streams.
  // Counts the clearings of the error record, so that other streams notice what they missed.
  std::atomic<u32> clearings_begun = 0;
  std::atomic<u32> clearings_done = 0;

  /// Whether its contents must survive a move.
  [[nodiscard]] bool is_kept() const { return role == Role::permanent || role == Role::held; }
  [[nodiscard]] backend::Memory& memory(Space space) const {
    return space == Space::constant ? *constants : *data;
  }
  std::vector<Held>& held(Space space) {
    return space == Space::constant ? constant_values : buffers;
  }
};

}  // namespace gpureco::detail
