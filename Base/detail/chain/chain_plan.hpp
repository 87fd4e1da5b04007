// What the steps of a chain have declared.
#pragma once

#include <bitset>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "Base/detail/chain/conditions.hpp"
#include "Base/plan.hpp"

namespace gpureco::detail {

constexpr u32 max_steps = 64;
/// As a last step: after all.
constexpr u32 end_of_event = max_steps;

using StepSet = std::bitset<max_steps>;

/// Where the device keeps the used length of a buffer.
struct Counter {
  u32 buffer = 0;
  std::size_t offset = 0;
  bool is_starts = false;  ///< It has where each event begins, and then the length.
};

struct PlannedBuffer {
  enum class Role { of_steps, input, event_starts, accumulator };

  std::shared_ptr<const BufferState> state;
  ElementType type;
  Count count;
  Role role = Role::of_steps;
  u32 first_step = 0;
  u32 last_step = 0;
  StepSet writers{};
  bool is_compared = false;
  bool is_downloaded = false;
  std::optional<Counter> counter{};
  std::optional<Count> used_count{};
  u32 input = 0;         ///< Which input it is, or has the starts of.
  std::size_t sums = 0;  ///< This and the next are an accumulator's.
  bool is_signed = false;

  /// Whether the host fills it.
  [[nodiscard]] bool is_submitted() const {
    return role == Role::input || role == Role::event_starts;
  }
};

struct PlannedInput {
  u32 buffer = 0;
  u32 as_long_as = 0;  ///< Another input, or itself.
};

/// Permanent data, a condition or a constant.
struct PlannedData {
  std::shared_ptr<const BufferState> state;
  ElementType type;
  bool is_condition = false;
};

struct PlannedCapacity {
  std::string name;
  Count estimate;
};

class ChainPlan {
 public:
  ChainPlan(std::string_view chain_name, const Settings& chain_settings, HostPool& pool);

  /// The step that declarations are for: the one being constructed, or else the next.
  [[nodiscard]] u32 current_step() const { return static_cast<u32>(steps.size()); }
  /// Throws unless the handle is one of this chain's.
  [[nodiscard]] u32 index_of(const BufferRange& range) const;
  /// Throws, with the names that there are, if there is none of this name and type.
  [[nodiscard]] u32 find(Space space, std::string_view buffer, ElementType type) const;
  /// Makes the state of the next declaration in a space. Throws if the name is taken.
  [[nodiscard]] std::shared_ptr<BufferState> declare(Space space, std::string_view buffer) const;
  PlannedBuffer& add_buffer(std::string_view buffer, ElementType type, Count size,
                            PlannedBuffer::Role role);
  void add_input(std::string_view input, ElementType type, std::string_view as_long_as);
  const PlannedData& add_permanent(std::string_view buffer, ElementType type,
                                   std::span<const std::byte> bytes, bool is_condition);
  void throw_if_frozen() const;
  /// Ends the declarations.
  void freeze();

  /// No name means the first. Throws, with the names that there are, if there is none.
  [[nodiscard]] u32 input_named(std::string_view input) const;
  [[nodiscard]] const PlannedBuffer& input_buffer(std::size_t input) const {
    return buffers[inputs.at(input).buffer];
  }
  [[nodiscard]] bool has_conditions() const;
  [[nodiscard]] bool allows_batches() const;
  /// Of its used length.
  [[nodiscard]] static const Share& share_of(const PlannedBuffer& buffer);

  std::string name;
  const Settings* settings;
  HostPool* host_pool;  ///< For the conditions.
  std::vector<std::string> steps;
  StepSet batched_steps;
  std::vector<PlannedInput> inputs;
  std::vector<PlannedBuffer> buffers;
  std::vector<PlannedData> permanents;
  std::vector<PlannedData> constants;
  std::vector<PlannedCapacity> capacities;
  std::vector<const Module*> modules;
  /// The event by which a device proves the first `known_steps` steps.
  std::vector<HostBytes> known_inputs;
  std::size_t known_steps = 0;
  Configuration current;
  /// For the arena's map: one for each buffer. Null until frozen.
  std::shared_ptr<const std::vector<BufferPlace>> labels;

 private:
  [[nodiscard]] std::size_t count(Space space) const;
  [[nodiscard]] std::pair<const BufferState*, ElementType> entry(Space space,
                                                                 std::size_t index) const;
  void check_divisible(const PlannedBuffer& buffer) const;
  [[nodiscard]] std::string lifetime_of(const PlannedBuffer& buffer) const;
};

/// Throws unless the two are the same.
void check_type(std::string_view buffer, ElementType has, ElementType wanted);

}  // namespace gpureco::detail
