#include "Base/detail/chain/chain_plan.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "Base/detail/util/text.hpp"

namespace gpureco::detail {
namespace {

std::string_view noun_for(Space space) {
  if (space == Space::slot) return "buffer";
  return space == Space::constant ? "constant" : "permanent buffer or condition";
}

}  // namespace

void check_type(std::string_view buffer, ElementType has, ElementType wanted) {
  if (has.name == wanted.name && has.size == wanted.size) return;
  throw Error(ErrorKind::usage,
              fmt::format("{} has elements of another type ({} bytes each) than was asked for ({} "
                          "bytes each)",
                          buffer, has.size, wanted.size));
}

ChainPlan::ChainPlan(std::string_view chain_name, const Settings& chain_settings, HostPool& pool)
    : name(chain_name), settings(&chain_settings), host_pool(&pool) {
  const auto parameters = std::make_shared<Parameters>();
  parameters->settings = std::make_shared<Settings>(chain_settings);
  current = {parameters, std::make_shared<ConditionSet>()};
}

std::size_t ChainPlan::count(Space space) const {
  if (space == Space::slot) return buffers.size();
  return space == Space::constant ? constants.size() : permanents.size();
}

std::pair<const BufferState*, ElementType> ChainPlan::entry(Space space, std::size_t index) const {
  if (space == Space::slot) return {buffers[index].state.get(), buffers[index].type};
  const PlannedData& data = space == Space::constant ? constants[index] : permanents[index];
  return {data.state.get(), data.type};
}

u32 ChainPlan::index_of(const BufferRange& range) const {
  const BufferState& state = range.buffer();
  if (state.index < count(state.space) && entry(state.space, state.index).first == &state) {
    return state.index;
  }
  throw Error(ErrorKind::usage,
              fmt::format("the {} {} was not declared in the plan of the chain {}",
                          noun_for(state.space), state.name, name));
}

u32 ChainPlan::find(Space space, std::string_view buffer, ElementType type) const {
  std::vector<std::string> names;
  for (u32 i = 0; i < count(space); ++i) {
    const auto [state, has] = entry(space, i);
    if (state->name != buffer) continue;
    check_type(buffer, has, type);
    return i;
  }
  for (u32 i = 0; i < count(space); ++i) names.push_back(entry(space, i).first->name);
  throw Error(ErrorKind::usage, fmt::format("the chain {} has no {} named '{}'; it has {}", name,
                                            noun_for(space), buffer, listed(names)));
}

std::shared_ptr<BufferState> ChainPlan::declare(Space space, std::string_view buffer) const {
  throw_if_frozen();
  for (u32 i = 0; i < count(space); ++i) {
    if (entry(space, i).first->name != buffer) continue;
    throw Error(ErrorKind::usage, fmt::format("the chain {} already has a {} named '{}'", name,
                                              noun_for(space), buffer));
  }
  auto state = std::make_shared<BufferState>(buffer, space);
  state->index = static_cast<u32>(count(space));
  return state;
}

PlannedBuffer& ChainPlan::add_buffer(std::string_view buffer, ElementType type, Count size,
                                     PlannedBuffer::Role role) {
  if (!size.share_.input.empty()) (void)input_named(size.share_.input);
  buffers.push_back({declare(Space::slot, buffer), type, std::move(size), role});
  return buffers.back();
}

void ChainPlan::add_input(std::string_view input, ElementType type, std::string_view as_long_as) {
  const auto index = static_cast<u32>(inputs.size());
  const u32 model = as_long_as.empty() ? index : input_named(as_long_as);
  PlannedBuffer& buffer = add_buffer(input, type, std::size_t{0}, PlannedBuffer::Role::input);
  buffer.count = Count::per_input(input);
  buffer.input = index;
  inputs.push_back({buffer.state->index, model});
}

const PlannedData& ChainPlan::add_permanent(std::string_view buffer, ElementType type,
                                            std::span<const std::byte> bytes, bool is_condition) {
  const auto state = declare(Space::permanent, buffer);
  state->footprint.bytes = bytes.size();
  const auto parameters = std::make_shared<Parameters>(*current.parameters);
  const auto conditions = std::make_shared<ConditionSet>(*current.conditions);
  if (is_condition) parameters->versions[state->name] = 0;
  conditions->set(*state,
                  is_condition
                      ? padded_copy(*host_pool, bytes, type.size)
                      : bytes_of(HostBuffer<std::byte>(std::vector(bytes.begin(), bytes.end()))),
                  type.size);
  current = {parameters, conditions};
  permanents.push_back({state, type, is_condition});
  return permanents.back();
}

u32 ChainPlan::input_named(std::string_view input) const {
  for (u32 i = 0; i < inputs.size(); ++i) {
    if (input.empty() || input_buffer(i).state->name == input) return i;
  }
  std::vector<std::string> names;
  for (u32 i = 0; i < inputs.size(); ++i) names.push_back(input_buffer(i).state->name);
  throw Error(ErrorKind::usage, fmt::format("the chain {} has no input named '{}'; it has {}", name,
                                            input, listed(names)));
}

bool ChainPlan::has_conditions() const {
  return std::ranges::any_of(permanents, &PlannedData::is_condition);
}

bool ChainPlan::allows_batches() const {
  return (batched_steps << (max_steps - steps.size())).count() == steps.size();
}

const Share& ChainPlan::share_of(const PlannedBuffer& buffer) {
  return (buffer.used_count ? *buffer.used_count : buffer.count).share_;
}

void ChainPlan::check_divisible(const PlannedBuffer& buffer) const {
  if (buffer.counter ? buffer.counter->is_starts : share_of(buffer).kind != Share::unknown) return;
  throw Error(ErrorKind::usage,
              fmt::format("the chain {} allows batches, but nothing says which elements of {} are "
                          "whose; count it per_input or per_event, or give it used_ranges",
                          name, buffer.state->name));
}

void ChainPlan::throw_if_frozen() const {
  if (!labels) return;
  throw Error(
      ErrorKind::usage,
      fmt::format("the chain {} has had an event; add steps and buffers before the first", name));
}

void ChainPlan::freeze() {
  for (const PlannedBuffer& buffer : buffers) {
    if (buffer.is_downloaded && allows_batches()) check_divisible(buffer);
    if (!buffer.counter) continue;
    u32& counter_last = buffers[buffer.counter->buffer].last_step;
    counter_last = std::max(counter_last, buffer.last_step);
  }
  auto made = std::make_shared<std::vector<BufferPlace>>();
  for (const PlannedBuffer& buffer : buffers)
    made->push_back({buffer.state->name, 0, 0, lifetime_of(buffer)});
  labels = std::move(made);
}

std::string ChainPlan::lifetime_of(const PlannedBuffer& buffer) const {
  if (buffer.last_step >= steps.size()) return "event";
  const std::string& first = steps[buffer.first_step];
  return buffer.first_step == buffer.last_step ? first : first + " to " + steps[buffer.last_step];
}

}  // namespace gpureco::detail
