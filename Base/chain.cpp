#include "Base/chain.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "Base/detail/chain/chain_proof.hpp"
#include "Base/detail/util/shortage.hpp"
#include "Base/detail/util/text.hpp"
#include "Base/reconstruction.hpp"

namespace gpureco {

Chain::Chain(Reconstruction& rec, std::string_view name, SettingsTable table)
    : scheduler_(std::make_shared<detail::Scheduler>(detail::device_set_of(rec), name)) {
  scheduler_->chain().plan().name = detail::device_set_of(rec)->add_chain(scheduler_, name, table);
}

Chain::Chain(Reconstruction& rec, std::string_view name, std::string_view input_name,
             detail::ElementType input_type, SettingsTable table)
    : Chain(rec, name, table) {
  declare_input(input_name, input_type, {});
}

Chain::~Chain() {
  scheduler_->close();
  scheduler_->chain().dismantle();
  scheduler_->chain().devices().remove_chain(*scheduler_);
}

Plan Chain::plan() { return Plan(scheduler_->chain().plan()); }

void Chain::declare_input(std::string_view name, detail::ElementType type,
                          std::string_view as_long_as) {
  scheduler_->chain().plan().add_input(name, type, as_long_as);
}

Processor& Chain::add_step(std::string_view name,
                           const std::function<std::unique_ptr<Processor>(Plan&)>& construct) {
  Plan step_plan = plan();
  return scheduler_->chain().add_step(name, [&] { return construct(step_plan); });
}

std::vector<std::string> Chain::steps() const { return scheduler_->chain().plan().steps; }

void Chain::switch_step(std::string_view step_name, bool on) {
  const detail::ChainPlan& declared = scheduler_->chain().plan();
  if (std::ranges::count(declared.steps, step_name) == 0) {
    throw Error(ErrorKind::usage,
                fmt::format("the chain {} has no step named '{}'; it has {}", declared.name,
                            step_name, detail::listed(declared.steps)));
  }
  scheduler_->chain().change_parameters([&](detail::Parameters& parameters) {
    std::erase(parameters.steps_off, step_name);
    if (!on) parameters.steps_off.emplace_back(step_name);
  });
}

void Chain::set_bytes(const detail::BufferRange& constant, std::span<const std::byte> value,
                      std::string_view key, std::string_view text) {
  scheduler_->chain().change_parameters([&](detail::Parameters& parameters) {
    std::ranges::copy(value, parameters.constants.data() + parameters.offset_of(constant));
    if (key.empty()) return;
    parameters.settings = std::make_shared<Settings>(Settings(*parameters.settings).set(key, text));
  });
}

void Chain::get_bytes(const detail::BufferRange& constant, std::span<std::byte> value) const {
  const auto parameters = scheduler_->chain().current().parameters;
  std::copy_n(parameters->constants.data() + parameters->offset_of(constant), value.size(),
              value.begin());
}

u64 Chain::set_condition(const detail::BufferRange& condition, std::span<const std::byte> bytes) {
  return scheduler_->chain().set_condition(condition, bytes);
}

Settings Chain::settings() const { return *scheduler_->chain().current().parameters->settings; }

Totals<u64> Chain::sums_of(const detail::BufferRange& accumulator, bool resets) const {
  scheduler_->chain().devices().process().throw_if_inherited();
  return scheduler_->chain().accumulators().read(accumulator, resets);
}

void Chain::prove_with(std::initializer_list<NamedInput> inputs) {
  detail::ChainPlan& declared = scheduler_->chain().plan();
  declared.throw_if_frozen();
  detail::Submission event;
  event.take(declared, inputs, {});
  for (detail::HostBytes& input : event.inputs)
    input =
        detail::bytes_of(HostBuffer<std::byte>(std::vector(input.data, input.data + input.size)));
  declared.known_inputs = std::move(event.inputs);
  declared.known_steps = declared.steps.size();
}

void Chain::prove() {
  scheduler_->chain().devices().throw_if_finalized();
  scheduler_->open();
  detail::prove_on_each_device(scheduler_);
}

ChainStatistics Chain::statistics() const { return scheduler_->statistics(); }

Concurrency Chain::concurrency() const { return scheduler_->concurrency(); }

std::size_t Chain::max_pending() const { return scheduler_->max_pending(); }

Chain::Submitted Chain::submit_copy(std::span<const std::byte> input,
                                    const SubmitOptions& options) {
  return submit_shared({nullptr, const_cast<std::byte*>(input.data()), input.size()}, options);
}

Chain::Submitted Chain::submit_shared(detail::HostBytes input, const SubmitOptions& options) {
  const detail::PlannedBuffer& first = scheduler_->chain().plan().input_buffer(0);
  NamedInput named(first.state->name, std::span<const std::byte>());
  named.type = first.type;
  named.memory = std::move(input);
  return submit_inputs({&named, 1}, options);
}

Chain::Submitted Chain::submit_inputs(std::span<const NamedInput> inputs,
                                      const SubmitOptions& options) try {
  auto [completion, output] = scheduler_->submit(inputs, options);
  return {detail::Access::handle(std::move(completion)), std::move(output)};
} catch (const std::bad_alloc&) {
  throw detail::no_memory_for("an event of the chain " + scheduler_->chain().plan().name);
}

}  // namespace gpureco
