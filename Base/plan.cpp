#include "Base/plan.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "Base/detail/chain/chain_plan.hpp"
#include "Base/detail/util/text.hpp"

namespace gpureco {
namespace {

using Role = detail::PlannedBuffer::Role;

[[noreturn]] void throw_accumulator(std::string_view name) {
  throw Error(
      ErrorKind::usage,
      fmt::format(
          "{} is an accumulator: steps name it with Plan::accumulator, and Chain::totals reads it",
          name));
}

detail::PlannedBuffer& whole_buffer(detail::ChainPlan& plan, const detail::BufferRange& range) {
  plan.throw_if_frozen();
  detail::PlannedBuffer& buffer = plan.buffers[plan.index_of(range)];
  if (buffer.role == Role::accumulator) throw_accumulator(range.name());
  if (range.offset == 0 && range.bytes == detail::BufferRange::to_the_end) return buffer;
  throw Error(ErrorKind::usage,
              fmt::format("a plan takes the whole buffer {}, not a sub-range", range.name()));
}

detail::BufferRange range_of(const detail::PlannedData& data) {
  return {data.state, 0,
          data.is_condition ? detail::BufferRange::to_the_end : data.state->footprint.bytes};
}

}  // namespace

std::size_t Sizes::input(std::string_view name) const {
  return name.empty() ? input() : inputs_[plan_->input_named(name)];
}

std::size_t Sizes::capacity(CapacityId id) const {
  if (id.index < capacities_.size()) return capacities_[id.index];
  throw Error(ErrorKind::usage, "a size depends on a capacity that was not declared before it");
}

Count Count::per_input(std::string_view name, std::size_t each) {
  Count count = [input = std::string(name), each](const Sizes& sizes) {
    return each * sizes.input(input);
  };
  count.share_ = {detail::Share::per_input, each, std::string(name)};
  return count;
}

Count Count::per_event(std::size_t each) {
  Count count = [each](const Sizes& sizes) { return each * sizes.events(); };
  count.share_ = {detail::Share::per_event, each};
  return count;
}

Count Count::starts() {
  return [](const Sizes& sizes) { return sizes.events() + 1; };
}

Plan::Range Plan::find(std::string_view name, Type type, detail::Use use) {
  plan_.throw_if_frozen();
  detail::PlannedBuffer& buffer = plan_.buffers[plan_.find(detail::Space::slot, name, type)];
  if (use == detail::Use::update && buffer.is_submitted()) {
    throw Error(ErrorKind::usage,
                fmt::format("{} is the chain's input, which steps may only read; copy it", name));
  }
  if (buffer.role == Role::accumulator && use != detail::Use::accumulate) throw_accumulator(name);
  if (buffer.role != Role::accumulator && use == detail::Use::accumulate) {
    throw Error(ErrorKind::usage, fmt::format("the buffer {} is no accumulator", name));
  }
  buffer.last_step = std::max(buffer.last_step, plan_.current_step());
  if (use != detail::Use::input) buffer.writers.set(plan_.current_step());
  return {buffer.state};
}

Plan::Range Plan::make(std::string_view name, Type type, Count count, detail::Use use) {
  detail::PlannedBuffer& buffer = plan_.add_buffer(name, type, std::move(count), Role::of_steps);
  buffer.first_step = buffer.last_step = plan_.current_step();
  buffer.writers.set(plan_.current_step());
  buffer.is_compared = use == detail::Use::output;
  return {buffer.state};
}

Plan::Range Plan::make_accumulator(std::string_view name, Type type, std::size_t count,
                                   bool is_signed) {
  detail::PlannedBuffer& buffer = plan_.add_buffer(name, type, count, Role::accumulator);
  buffer.last_step = detail::end_of_event;
  buffer.writers.set(plan_.current_step());
  buffer.sums = count;
  buffer.is_signed = is_signed;
  return {buffer.state};
}

Plan::Range Plan::find_permanent(std::string_view name, Type type) {
  return range_of(plan_.permanents[plan_.find(detail::Space::permanent, name, type)]);
}

Plan::Range Plan::make_permanent(std::string_view name, Type type,
                                 std::span<const std::byte> bytes) {
  return range_of(plan_.add_permanent(name, type, bytes, false));
}

Plan::Range Plan::find_condition(std::string_view name, Type type) {
  const detail::PlannedData& data =
      plan_.permanents[plan_.find(detail::Space::permanent, name, type)];
  if (data.is_condition) return range_of(data);
  throw Error(ErrorKind::usage, fmt::format("{} is permanent data, and no condition", name));
}

Plan::Range Plan::make_condition(std::string_view name, Type type,
                                 std::span<const std::byte> bytes) {
  return range_of(plan_.add_permanent(name, type, bytes, true));
}

Plan::Range Plan::find_constant(std::string_view name, Type type) {
  return range_of(plan_.constants[plan_.find(detail::Space::constant, name, type)]);
}

Plan::Range Plan::make_constant(std::string_view name, Type type,
                                std::span<const std::byte> bytes) {
  const auto state = plan_.declare(detail::Space::constant, name);
  const auto parameters = std::make_shared<detail::Parameters>(*plan_.current.parameters);
  std::vector<std::byte>& image = parameters->constants;
  state->offset = detail::round_up(image.size(), detail::buffer_alignment);
  state->footprint.bytes = bytes.size();
  image.resize(state->offset);
  image.insert(image.end(), bytes.begin(), bytes.end());
  parameters->declared.push_back(state);
  plan_.current.parameters = parameters;
  plan_.constants.push_back({state, type});
  return range_of(plan_.constants.back());
}

CapacityId Plan::capacity(std::string_view name, Count estimate) {
  plan_.throw_if_frozen();
  if (std::ranges::count(plan_.capacities, name, &detail::PlannedCapacity::name) != 0) {
    throw Error(ErrorKind::usage,
                fmt::format("the chain {} already has a capacity named '{}'", plan_.name, name));
  }
  plan_.capacities.push_back({std::string(name), std::move(estimate)});
  return {static_cast<u32>(plan_.capacities.size() - 1)};
}

CapacityId Plan::capacity(std::string_view name) {
  std::vector<std::string> names;
  for (const detail::PlannedCapacity& known : plan_.capacities) {
    if (known.name == name) return {static_cast<u32>(names.size())};
    names.push_back(known.name);
  }
  throw Error(ErrorKind::usage, fmt::format("the chain {} has no capacity named '{}'; it has {}",
                                            plan_.name, name, detail::listed(names)));
}

void Plan::set_counter(const Range& buffer, const Range& counters, std::size_t offset,
                       bool is_starts) {
  detail::PlannedBuffer& counted = whole_buffer(plan_, buffer);
  counted.counter = {plan_.index_of(counters), counters.offset + offset, is_starts};
  counted.used_count.reset();
}

void Plan::set_used_count(const Range& buffer, Count count) {
  detail::PlannedBuffer& counted = whole_buffer(plan_, buffer);
  counted.used_count = std::move(count);
  counted.counter.reset();
}

void Plan::set_downloaded(const Range& buffer) {
  detail::PlannedBuffer& downloaded = whole_buffer(plan_, buffer);
  if (downloaded.is_submitted()) {
    throw Error(ErrorKind::usage, "the chain's input cannot be downloaded; the caller has it");
  }
  downloaded.is_downloaded = true;
  downloaded.last_step = detail::end_of_event;
}

void Plan::allow_batches() {
  plan_.throw_if_frozen();
  plan_.batched_steps.set(plan_.current_step());
}

Buffer<u32> Plan::event_starts(std::string_view input_name) {
  const u32 index = plan_.input_named(input_name);
  const std::string name = "starts of " + plan_.input_buffer(index).state->name;
  const auto is_it = [&](const detail::PlannedBuffer& buffer) {
    return buffer.role == Role::event_starts && buffer.input == index;
  };
  if (std::ranges::none_of(plan_.buffers, is_it)) {
    plan_.add_buffer(name, detail::element_type<u32>(), Count::starts(), Role::event_starts).input =
        index;
  }
  return input<u32>(name);
}

void Plan::load(const Module& module) {
  plan_.throw_if_frozen();
  plan_.modules.push_back(&module);
}

const Settings& Plan::settings() const { return *plan_.settings; }

}  // namespace gpureco
