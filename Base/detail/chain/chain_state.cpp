#include "Base/detail/chain/chain_state.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "Base/detail/util/shortage.hpp"

namespace gpureco::detail {
namespace {

void check_step_name(const ChainPlan& plan, std::string_view name) {
  if (!name.empty() && std::ranges::count(plan.steps, name) == 0 &&
      plan.steps.size() + 1 < max_steps) {
    return;
  }
  throw Error(ErrorKind::usage,
              fmt::format("cannot add the step '{}' to the chain {}: each needs a name of its own, "
                          "and there may be {} at most",
                          name, plan.name, max_steps - 1));
}

}  // namespace

ChainState::ChainState(std::shared_ptr<DeviceSet> devices, std::string_view name)
    : devices_(std::move(devices)),
      plan_(name, devices_->settings(), devices_->host_pool()),
      bindings_(*devices_, [this](ChainBinding& binding) { bind(binding); }) {}

Processor& ChainState::add_step(std::string_view name,
                                const std::function<std::unique_ptr<Processor>()>& construct) {
  devices_->process().throw_if_inherited();
  plan_.throw_if_frozen();
  check_step_name(plan_, name);
  const ChainPlan plan_before = plan_;
  const Bindings::State bindings_before = bindings_.state();
  try {
    std::unique_ptr<Processor> processor = construct();
    plan_.steps.emplace_back(name);
    prepare();
    return *processors_.emplace_back(std::move(processor));
  } catch (...) {
    plan_ = plan_before;
    bindings_.restore(bindings_before);
    rethrow_needing_memory_for(fmt::format("the step {} of the chain {}", name, plan_.name));
  }
}

void ChainState::prepare() {
  const std::optional<Error> error = bindings_.route().error;
  if (error && error->kind() != ErrorKind::skipped) throw Error(*error);
}

void ChainState::bind(ChainBinding& binding) const {
  Runtime& target = *binding.runtime;
  const auto [parameters, conditions] = current();
  if (parameters->constants.size() > target.arena().constant_bytes()) {
    throw Error(
        ErrorKind::settings,
        fmt::format("the constants of the chain {} take {} bytes, but memory.constants is {}",
                    plan_.name, parameters->constants.size(), target.arena().constant_bytes()));
  }
  for (const std::string& step : std::span(plan_.steps).subspan(binding.step_timers.size())) {
    binding.step_timers.push_back(target.timers().timer(TimerKind::step, plan_.name, step));
  }
  for (const Module* module : plan_.modules) target.kernels().of(*module);
  binding.uploads_conditions = plan_.has_conditions() && !target.arena().addresses_host();
  if (binding.uploads_conditions) return binding.permanents.clear();
  for (const PlannedData& data : std::span(plan_.permanents).subspan(binding.permanents.size())) {
    const HostBytes& bytes = conditions->data[data.state->index];
    binding.permanents.push_back(
        data.is_condition ? BufferRange()
                          : target.upload_permanent(data.state->name, {bytes.data, bytes.size}));
  }
}

void ChainState::freeze() {
  if (processors_.empty()) {
    throw Error(ErrorKind::usage, fmt::format("the chain {} has no steps", plan_.name));
  }
  const Route route = bindings_.route();  // Its error is for the futures.
  if (!route.error)
    route.bindings.front()->runtime->kernels().check_launch_settings(devices_->log());
  devices_->check_all_keys();
  plan_.freeze();
  bindings_.seal(route);
}

void ChainState::stop() {
  const std::lock_guard lock(users_code_);
  is_stopped_ = true;
}

void ChainState::dismantle() {
  const std::lock_guard lock(users_code_);
  processors_.clear();
}

void ChainState::throw_if_stopped() const {
  if (is_stopped_) throw Error(ErrorKind::cancelled, "the chain is gone");
}

std::shared_ptr<const Processor> ChainState::processor(u32 step) const {
  throw_if_stopped();
  return processors_[step];
}

Configuration ChainState::current() const {
  devices_->process().throw_if_inherited();
  const std::lock_guard lock(changing_);
  return plan_.current;
}

void ChainState::change_parameters(const std::function<void(Parameters&)>& change) {
  devices_->process().throw_if_inherited();
  const std::lock_guard lock(changing_);
  auto changed = std::make_shared<Parameters>(*plan_.current.parameters);
  change(*changed);
  plan_.current.parameters = std::move(changed);
}

u64 ChainState::set_condition(const BufferRange& condition, std::span<const std::byte> bytes) {
  devices_->process().throw_if_inherited();
  const PlannedData& planned = plan_.permanents[plan_.index_of(condition)];
  HostBytes copy = padded_copy(*plan_.host_pool, bytes, planned.type.size);
  Configuration replaced;  // Freeing may call the driver, so it follows the unlocking.
  const std::lock_guard lock(changing_);
  const auto parameters = std::make_shared<Parameters>(*plan_.current.parameters);
  const auto conditions = std::make_shared<ConditionSet>(*plan_.current.conditions);
  conditions->set(*planned.state, std::move(copy), planned.type.size);
  const u64 version = ++parameters->versions.at(planned.state->name);
  replaced = std::exchange(plan_.current, {parameters, conditions});
  return version;
}

}  // namespace gpureco::detail
