#include "Base/chain.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "Base/detail/chain/chain_state.hpp"
#include "Base/detail/util/text.hpp"
#include "Base/reconstruction.hpp"

namespace gpureco {
namespace {

std::size_t constant_offset(const detail::ChainPlan& plan, const detail::BufferRange& constant) {
  return plan.constants[plan.index_of(constant)].state->offset + constant.offset;
}

}  // namespace

Chain::Chain(Reconstruction& rec, std::string_view name, std::string_view input_name,
             detail::ElementType input_type, SettingsTable table)
    : state_(std::make_shared<detail::ChainState>(detail::runtime_of(rec), name, input_name,
                                                  input_type)) {
  detail::runtime_of(rec)->add_chain(state_, table);
}

Chain::~Chain() { state_->dismantle(); }

Plan Chain::plan() { return Plan(state_->plan()); }

Processor& Chain::add_step(std::string_view name,
                           const std::function<std::unique_ptr<Processor>(Plan&)>& construct) {
  Plan step_plan = plan();
  return state_->add_step(name, [&] { return construct(step_plan); });
}

std::vector<std::string> Chain::steps() const { return state_->plan().steps; }

void Chain::switch_step(std::string_view step_name, bool on) {
  const detail::ChainPlan& declared = state_->plan();
  const auto step = std::ranges::find(declared.steps, step_name);
  if (step == declared.steps.end()) {
    throw Error(ErrorKind::usage,
                fmt::format("the chain {} has no step named '{}'; it has {}", declared.name,
                            step_name, detail::listed(declared.steps)));
  }
  state_->change_parameters([&](detail::Parameters& parameters) {
    parameters.switched_off.set(static_cast<std::size_t>(step - declared.steps.begin()), !on);
  });
}

void Chain::set_bytes(const detail::BufferRange& constant, std::span<const std::byte> value) {
  const std::size_t offset = constant_offset(state_->plan(), constant);
  state_->change_parameters([&](detail::Parameters& parameters) {
    std::ranges::copy(value, parameters.constants.data() + offset);
  });
}

void Chain::get_bytes(const detail::BufferRange& constant, std::span<std::byte> value) const {
  const std::size_t offset = constant_offset(state_->plan(), constant);
  std::copy_n(state_->parameters()->constants.data() + offset, value.size(), value.begin());
}

Chain::Submitted Chain::submit_copy(std::span<const std::byte> input,
                                    const SubmitOptions& options) {
  return submit_shared({nullptr, const_cast<std::byte*>(input.data()), input.size()}, options);
}

Chain::Submitted Chain::submit_shared(detail::HostBytes input, const SubmitOptions& options) {
  auto [completion, output] = state_->submit(std::move(input), options);
  return {detail::Access::handle(std::move(completion)), std::move(output)};
}

}  // namespace gpureco
