#include "Base/processor.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "Base/detail/chain/event_recorder.hpp"
#include "Base/detail/util/text.hpp"

namespace gpureco {
namespace {

detail::PlannedBuffer& whole_buffer(detail::ChainPlan& plan, const detail::BufferRange& range) {
  plan.throw_if_frozen();
  detail::PlannedBuffer& buffer = plan.buffers[plan.index_of(range)];
  if (range.offset == 0 && range.bytes == detail::BufferRange::to_the_end) return buffer;
  throw Error(ErrorKind::usage,
              fmt::format("a plan takes the whole buffer {}, not a sub-range", range.name()));
}

detail::BufferRange range_of(const detail::PlannedData& data) {
  return {data.state, 0, data.state->footprint.bytes};
}

}  // namespace

std::size_t Sizes::capacity(CapacityId id) const {
  if (id.index < capacities_.size()) return capacities_[id.index];
  throw Error(ErrorKind::usage, "a size depends on a capacity that was not declared before it");
}

Plan::Range Plan::find(std::string_view name, Type type, detail::Use use) {
  plan_.throw_if_frozen();
  const u32 index = plan_.find(detail::Space::slot, name, type);
  if (use == detail::Use::update && index == detail::input_index) {
    throw Error(ErrorKind::usage,
                fmt::format("{} is the chain's input, which steps may only read; copy it", name));
  }
  detail::PlannedBuffer& buffer = plan_.buffers[index];
  buffer.last_step = std::max(buffer.last_step, plan_.current_step());
  if (use == detail::Use::update) buffer.writers.set(plan_.current_step());
  return {buffer.state};
}

Plan::Range Plan::make(std::string_view name, Type type, Count count, detail::Use use) {
  const u32 step = plan_.current_step();
  plan_.buffers.push_back({plan_.declare(detail::Space::slot, name), type, std::move(count), step,
                           step, detail::StepSet().set(step), use == detail::Use::output});
  return {plan_.buffers.back().state};
}

Plan::Range Plan::find_permanent(std::string_view name, Type type) {
  return range_of(plan_.permanents[plan_.find(detail::Space::permanent, name, type)]);
}

Plan::Range Plan::make_permanent(std::string_view name, Type type,
                                 std::span<const std::byte> bytes) {
  const auto state = plan_.declare(detail::Space::permanent, name);
  state->footprint.bytes = bytes.size();
  plan_.permanents.push_back(
      {state, type, std::make_shared<std::vector<std::byte>>(bytes.begin(), bytes.end())});
  return range_of(plan_.permanents.back());
}

Plan::Range Plan::find_constant(std::string_view name, Type type) {
  return range_of(plan_.constants[plan_.find(detail::Space::constant, name, type)]);
}

Plan::Range Plan::make_constant(std::string_view name, Type type,
                                std::span<const std::byte> bytes) {
  const auto state = plan_.declare(detail::Space::constant, name);
  const auto parameters = std::make_shared<detail::Parameters>(*plan_.parameters);
  std::vector<std::byte>& image = parameters->constants;
  state->offset = detail::round_up(image.size(), detail::buffer_alignment);
  state->footprint.bytes = bytes.size();
  image.resize(state->offset);
  image.insert(image.end(), bytes.begin(), bytes.end());
  plan_.parameters = parameters;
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

void Plan::set_counter(const Range& buffer, const Range& counters, std::size_t offset) {
  detail::PlannedBuffer& counted = whole_buffer(plan_, buffer);
  counted.counter = {plan_.index_of(counters), counters.offset + offset};
  counted.used_count.reset();
}

void Plan::set_used_count(const Range& buffer, Count count) {
  detail::PlannedBuffer& counted = whole_buffer(plan_, buffer);
  counted.used_count = std::move(count);
  counted.counter.reset();
}

void Plan::set_downloaded(const Range& buffer) {
  detail::PlannedBuffer& downloaded = whole_buffer(plan_, buffer);
  if (buffer.state->index == detail::input_index) {
    throw Error(ErrorKind::usage, "the chain's input cannot be downloaded; the caller has it");
  }
  downloaded.is_downloaded = true;
  downloaded.last_step = detail::end_of_event;
}

void Plan::load(const Module& module) {
  plan_.throw_if_frozen();
  plan_.modules.push_back(&module);
}

const Settings& Plan::settings() const { return *plan_.settings; }

const Sizes& Step::sizes() const { return recorder_.workspace_.layout.sizes(); }

std::size_t Step::bytes(const detail::BufferRange& range) const {
  return recorder_.slot_place(range, recorder_.plan_.index_of(range)).extent.bytes;
}

const std::byte* Step::constant_bytes(const detail::BufferRange& range) const {
  return recorder_.request_.parameters->constants.data() +
         recorder_.place(range, false).extent.offset;
}

void Step::enqueue_launch(const detail::LaunchRequest& request) {
  std::array<detail::Place, detail::max_kernel_arguments> places;
  for (std::size_t i = 0; const detail::Argument& given : request.arguments) {
    if (given.buffer != nullptr) places[i] = recorder_.place(*given.buffer, given.is_written);
    ++i;
  }
  const auto kernels = recorder_.runtime_.kernels().if_built(request.module);
  if (kernels.empty()) {
    recorder_.unbuilt_ = &request.module;
    return;
  }
  recorder_.commands_.launch(kernels[request.kernel], request,
                             std::span(places).first(request.arguments.size()));
}

void Step::enqueue_fill(const detail::BufferRange& to, std::span<const std::byte> pattern) {
  recorder_.commands_.fill(recorder_.place(to, true), pattern);
}

void Step::enqueue_copy(const detail::BufferRange& from, const detail::BufferRange& to) {
  const detail::Place source = recorder_.place(from, false);
  const detail::Place target = recorder_.place(to, true);
  if (!recorder_.is_on_host(source)) return recorder_.commands_.copy(source, target);
  const detail::HostBytes& input = recorder_.request_.input;
  recorder_.commands_.write(target, {input.owner, input.data + from.offset, source.extent.bytes});
}

}  // namespace gpureco
