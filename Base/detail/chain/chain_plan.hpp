// What the steps of a chain have declared. It belongs to no device.
#pragma once

#include <bitset>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "Base/detail/memory/heap.hpp"
#include "Base/processor.hpp"

namespace gpureco::detail {

constexpr u32 max_steps = 64;
/// As a last step: after all.
constexpr u32 end_of_event = max_steps;
constexpr u32 input_index = 0;

using StepSet = std::bitset<max_steps>;

/// Where the device keeps the used length of a buffer.
struct Counter {
  u32 buffer = 0;
  std::size_t offset = 0;
};

struct PlannedBuffer {
  std::shared_ptr<const BufferState> state;
  ElementType type;
  Count count;
  u32 first_step = 0;
  u32 last_step = 0;
  StepSet writers{};
  bool is_compared = false;
  bool is_downloaded = false;
  std::optional<Counter> counter{};
  std::optional<Count> used_count{};
};

/// A permanent buffer or a constant.
struct PlannedData {
  std::shared_ptr<const BufferState> state;
  ElementType type;
  /// Permanent data stays on the host too, for a fallback.
  std::shared_ptr<const std::vector<std::byte>> bytes{};
};

struct PlannedCapacity {
  std::string name;
  Count estimate;
};

/// What may change between events. Never changed in place, so an event keeps those it came with.
struct Parameters {
  std::vector<std::byte> constants;
  StepSet switched_off;
};

class ChainPlan {
 public:
  ChainPlan(std::string_view chain_name, std::string_view input_name, ElementType input_type,
            const Settings& chain_settings);

  /// The step that declarations are for: the one being constructed, or else the next.
  [[nodiscard]] u32 current_step() const { return static_cast<u32>(steps.size()); }
  /// Throws unless the handle is one of this chain's.
  [[nodiscard]] u32 index_of(const BufferRange& range) const;
  /// Throws, with the names that there are, if there is none of this name and type.
  [[nodiscard]] u32 find(Space space, std::string_view buffer, ElementType type) const;
  /// Makes the state of the next declaration in a space. Throws if the name is taken.
  [[nodiscard]] std::shared_ptr<BufferState> declare(Space space, std::string_view buffer) const;
  void throw_if_frozen() const;
  /// Ends the declarations.
  void freeze();

  std::string name;
  const Settings* settings;
  std::vector<std::string> steps;
  std::vector<PlannedBuffer> buffers;
  std::vector<PlannedData> permanents;
  std::vector<PlannedData> constants;
  std::vector<PlannedCapacity> capacities;
  std::vector<const Module*> modules;
  std::shared_ptr<const Parameters> parameters = std::make_shared<Parameters>();
  /// For the arena's map: one for each buffer. Null until frozen.
  std::shared_ptr<const std::vector<BufferPlace>> labels;

 private:
  [[nodiscard]] std::size_t count(Space space) const;
  [[nodiscard]] std::pair<const BufferState*, ElementType> entry(Space space,
                                                                 std::size_t index) const;
  [[nodiscard]] std::string lifetime_of(const PlannedBuffer& buffer) const;
};

/// Throws unless the two are the same.
void check_type(std::string_view buffer, ElementType has, ElementType wanted);

}  // namespace gpureco::detail
