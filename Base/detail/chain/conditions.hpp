// What may change between events. Nothing here is changed in place, so an event keeps what it came
// with, and a version is freed with its last event.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "Base/detail/exec/executor.hpp"
#include "Base/settings.hpp"

namespace gpureco::detail {

/// The small things, which an event's results keep too.
struct Parameters {
  std::vector<std::byte> constants;
  std::vector<std::shared_ptr<const BufferState>> declared;  ///< The constants, in their order.
  std::vector<std::string> steps_off;
  std::map<std::string, u64> versions;  ///< Of the conditions.
  std::shared_ptr<const Settings> settings;

  /// In `constants`. Throws for another chain's.
  [[nodiscard]] std::size_t offset_of(const BufferRange& constant) const;
};

/// A chain's conditions and permanent data, in the plan's order. A launch addresses both through
/// one memory object. They stay on the host, for a fallback and for an arena that has moved.
struct ConditionSet {
  std::vector<HostBytes> data;
  std::vector<Region::Held> layout;

  /// Replaces or appends a buffer.
  void set(const BufferState& buffer, HostBytes bytes, std::size_t element_size);
  /// Gives a leased region what it lacks of these, and waits for that. `commands` is empty.
  void upload(Region& region, CommandList& commands, Executor& executor) const;
};

/// What holds for the events that are submitted at one time.
struct Configuration {
  std::shared_ptr<const Parameters> parameters;  ///< A new one with every change, of either.
  std::shared_ptr<const ConditionSet> conditions;
};

/// With the padding of a buffer, so that kernels on the host can read it where it is.
HostBytes padded_copy(HostPool& pool, std::span<const std::byte> bytes, std::size_t element_size);

}  // namespace gpureco::detail
