#include "Base/detail/chain/submission.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace gpureco::detail {
namespace {

const NamedInput& input_for(const ChainPlan& plan, std::size_t index,
                            std::span<const NamedInput> given) {
  const PlannedBuffer& buffer = plan.input_buffer(index);
  const std::string& name = buffer.state->name;
  if (const auto times = std::ranges::count(given, name, &NamedInput::name); times != 1) {
    throw Error(ErrorKind::usage,
                fmt::format("the chain {} takes the input {} once, but was given it {} times",
                            plan.name, name, times));
  }
  const NamedInput& input = *std::ranges::find(given, name, &NamedInput::name);
  check_type(name, buffer.type, input.type);
  return input;
}

void check_lengths(const ChainPlan& plan, std::span<const HostBytes> inputs) {
  const auto length = [&](std::size_t i) {
    return inputs[i].size / plan.input_buffer(i).type.size;
  };
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    const u32 model = plan.inputs[i].as_long_as;
    if (length(i) == length(model)) continue;
    throw Error(ErrorKind::input,
                fmt::format("the input {} has {} elements, but must be as long as {}, which has {}",
                            plan.input_buffer(i).state->name, length(i),
                            plan.input_buffer(model).state->name, length(model)));
  }
}

Delivery delivery_for(const ChainPlan& plan, const Destination& destination) {
  const u32 index = plan.find(Space::slot, destination.name, destination.type);
  if (plan.buffers[index].is_downloaded) return {index, destination.memory};
  throw Error(ErrorKind::usage,
              fmt::format("{} has a destination, but no step downloads it", destination.name));
}

}  // namespace

void Submission::take(const ChainPlan& plan, std::span<const NamedInput> given,
                      const SubmitOptions& options) {
  for (const NamedInput& input : given) (void)plan.input_named(input.name);
  for (std::size_t i = 0; i < plan.inputs.size(); ++i)
    inputs.push_back(input_for(plan, i, given).memory);
  check_lengths(plan, inputs);
  for (const Destination& destination : options.destinations)
    deliveries.push_back(delivery_for(plan, destination));
  elements = inputs.empty() ? 0 : inputs.front().size / plan.input_buffer(0).type.size;
  keep_steps = options.keep_steps;
  more_follow = options.more_follow;
  time = Clock::now();
  failed_devices = 0;
}

void Submission::stage(HostPool& pool) {
  for (HostBytes& input : inputs) {
    if (!input.owner) input = pool.copy_of({input.data, input.size});
  }
}

bool Submission::can_share_a_batch_with(const Submission& other) const {
  return !keep_steps && !other.keep_steps &&
         configuration.parameters == other.configuration.parameters;
}

const Delivery* Submission::delivery_of(const Download& download) const {
  const auto found = std::ranges::find(deliveries, download.buffer->index, &Delivery::buffer);
  return found != deliveries.end() && download.step.empty() ? &*found : nullptr;
}

void Submission::check_deliveries() const {
  for (const Download& download : outcome.downloads) {
    const Delivery* delivery = delivery_of(download);
    if (delivery == nullptr || download.bytes.size <= delivery->memory.size) continue;
    throw Error(ErrorKind::out_of_memory,
                fmt::format("the destination of {} has room for {} elements, but the event has {}",
                            download.buffer->name, delivery->memory.size / download.type.size,
                            download.bytes.size / download.type.size));
  }
}

void Submission::deliver() {
  for (Download& download : outcome.downloads) {
    const Delivery* delivery = delivery_of(download);
    if (delivery == nullptr) continue;
    std::copy_n(download.bytes.data, download.bytes.size, delivery->memory.data);
    download.bytes = {delivery->memory.owner, delivery->memory.data, download.bytes.size};
  }
  outcome.parameters = configuration.parameters;
  outcome.has_steps = keep_steps;
  *output = outcome;
}

void Submission::release() {
  inputs.clear();
  deliveries.clear();
  configuration = {};
  output.reset();
  outcome.downloads.clear();
}

void Submission::reset() {
  release();
  completion.reset();
  outcome.reset();
  fault = Fault::none;
  error.reset();
}

}  // namespace gpureco::detail
