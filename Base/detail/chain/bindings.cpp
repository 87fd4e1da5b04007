#include "Base/detail/chain/bindings.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace gpureco::detail {

Route Bindings::route() {
  PassedOver passed_over;
  std::shared_ptr<Runtime> lost;
  std::optional<Error> error;
  bool has_failed = false;  // In earnest, and not in a build or a proof.
  for (Runtimes runtimes = devices_.chosen(); !runtimes.empty();) {
    Route route;
    for (const auto& runtime : runtimes) {
      if (SharedBinding binding = on(runtime)) {
        route.bindings.push_back(std::move(binding));
      } else if (!has_failed) {
        const std::optional<Error> failed_build = failed_build_on(*runtime);
        lost = runtime;
        error = failed_build ? failed_build : runtime->watchdog().failure();
        has_failed = !failed_build && !runtime->is_refused();
        std::ignore = passed_over.add(runtime->device().info(), error->what());
      }
    }
    if (!route.bindings.empty()) return route;
    runtimes = has_failed ? Runtimes() : devices_.instead_of(passed_over);
  }
  return after_the_last(*lost, *error);
}

Route Bindings::after_the_last(const Runtime& lost, const Error& error) try {
  if (lost.policy() == FailurePolicy::fail) return {{}, error};
  if (lost.policy() == FailurePolicy::skip)
    return {{}, Error(ErrorKind::skipped, std::string("skipped, because ") + error.what())};
  const std::shared_ptr<Runtime> fallback = devices_.fallback();
  if (SharedBinding binding = on(fallback)) return {{std::move(binding)}};
  return {{}, fallback->watchdog().failure()};
} catch (...) {
  return {{},
          Error(error.kind(), fmt::format("{}; and the fallback failed: {}", error.what(),
                                          current_error(ErrorKind::device).what()))};
}

SharedBinding Bindings::on(const std::shared_ptr<Runtime>& runtime) {
  if (runtime->watchdog().has_failed() || failed_build_on(*runtime)) return keep(nullptr);
  SharedBinding known = find(*runtime);
  if (known && is_sealed_) return known;
  const auto binding = std::make_shared<ChainBinding>(known ? *known : ChainBinding{runtime});
  try {
    bind_(*binding);
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::settings) throw;
    if (runtime->watchdog().has_failed() || pass_over(*binding, error)) return nullptr;
    throw;
  }
  return keep(binding);
}

// Lets go of those that are lost, and so of their devices. Two threads may have bound one device.
SharedBinding Bindings::keep(const SharedBinding& binding) {
  std::vector<SharedBinding> before;  // Freeing calls the driver, so it follows the unlocking.
  const std::lock_guard lock(mutex_);
  before.swap(state_.bound);
  SharedBinding kept = binding;
  for (const SharedBinding& known : before) {
    if (binding && known->runtime == binding->runtime) {
      if (is_sealed_) kept = known;
    } else if (!known->is_lost()) {
      state_.bound.push_back(known);
    }
  }
  if (kept) state_.bound.push_back(kept);
  return kept;
}

SharedBinding Bindings::find(const Runtime& runtime) const {
  const std::lock_guard lock(mutex_);
  for (const SharedBinding& known : state_.bound) {
    if (known->runtime.get() == &runtime) return known;
  }
  return nullptr;
}

std::optional<Error> Bindings::failed_build_on(const Runtime& runtime) const {
  const std::lock_guard lock(mutex_);
  for (const auto& [device, error] : state_.unbuilt) {
    if (is_same_entry(device, runtime.device().info())) return error;
  }
  return std::nullopt;
}

bool Bindings::pass_over(const ChainBinding& binding, const Error& error) {
  const Runtime& runtime = *binding.runtime;
  if (error.kind() != ErrorKind::build || !runtime.proof_rules().may_be_replaced) return false;
  {
    const std::lock_guard lock(mutex_);
    state_.unbuilt.emplace_back(runtime.device().info(), error);
  }
  if (is_sealed_ && binding.proof->has_failed_to_build.exchange(true)) return true;
  devices_.log().warning(PassedOver().add(runtime.device().info(), error.what()));
  return true;
}

void Bindings::seal(const Route& route) {
  restore({route.bindings, state().unbuilt});
  is_sealed_ = true;
}

Bindings::State Bindings::state() const {
  const std::lock_guard lock(mutex_);
  return state_;
}

void Bindings::restore(State state) {
  const std::lock_guard lock(mutex_);
  std::swap(state_, state);
}

}  // namespace gpureco::detail
