#include "Base/detail/chain/chain_plan.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "Base/detail/util/text.hpp"

namespace gpureco::detail {
namespace {

std::string_view noun_for(Space space) {
  if (space == Space::slot) return "buffer";
  return space == Space::constant ? "constant" : "permanent buffer";
}

}  // namespace

void check_type(std::string_view buffer, ElementType has, ElementType wanted) {
  if (has.name == wanted.name && has.size == wanted.size) return;
  throw Error(ErrorKind::usage,
              fmt::format("{} has elements of another type ({} bytes each) than was asked for ({} "
                          "bytes each)",
                          buffer, has.size, wanted.size));
}

ChainPlan::ChainPlan(std::string_view chain_name, std::string_view input_name,
                     ElementType input_type, const Settings& chain_settings)
    : name(chain_name), settings(&chain_settings) {
  buffers.push_back({declare(Space::slot, input_name), input_type, Count::per_input()});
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

void ChainPlan::throw_if_frozen() const {
  if (!labels) return;
  throw Error(
      ErrorKind::usage,
      fmt::format("the chain {} has had an event; add steps and buffers before the first", name));
}

void ChainPlan::freeze() {
  for (const PlannedBuffer& buffer : buffers) {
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
