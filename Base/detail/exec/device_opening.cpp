// How a DeviceSet comes by its devices: at the start, as stand-ins, and again after a failure.
#include <fmt/core.h>

#include <algorithm>

#include "Base/base_settings.hpp"
#include "Base/detail/exec/device_set.hpp"
#include "Base/detail/exec/proof.hpp"
#include "Base/detail/util/shortage.hpp"

namespace gpureco::detail {
namespace {

constexpr std::string_view own_slot_name = "the Reconstruction's own slot";

void give_self_test(Runtime& runtime) {
  Executor executor(runtime);
  run_self_test(runtime, executor);
}

}  // namespace

void DeviceSet::start(DeviceSet* other) try {
  if (other == nullptr) {
    survey_ = std::make_shared<Survey>(registry(), settings());
    open_best({}, Role::chosen);
  } else {
    other->process_.throw_if_inherited();
    survey_ = other->survey_;
    // They have had their self-test, if they were to have one.
    for (const auto& theirs : other->chosen()) {
      theirs->device().share(registry(), settings(), log());
      add(Runtime::start(parts_.on(theirs->parts().arena)));
    }
  }
  const std::shared_ptr<Runtime> runtime = first();
  first_info_ = runtime->device().info();
  choice_ = runtime->device().choice();
  completions_ = runtime->device().completions().shared_from_this();
  host_pool_ = runtime->host_pool().shared_from_this();
  own_slot_ = runtime->make_slot(own_slot_name);
  const std::chrono::milliseconds pause(settings().integer(setting::reopen_after_ms));
  if (pause.count() > 0) start_reopener(pause);
} catch (const std::bad_alloc&) {
  throw no_memory_for("opening a device");
}

std::shared_ptr<Runtime> DeviceSet::add(std::shared_ptr<Runtime> runtime) {
  runtime->watchdog().listen(reopener_);
  const Lock held = lock();
  return places_.emplace_back(Place{std::move(runtime)}).runtime;
}

// Throws if none is to be had.
Runtimes DeviceSet::open_best(PassedOver passed_over, Role role) {
  Runtimes opened;
  while (opened.empty()) {
    passed_over.add_all(never_opened_);
    DeviceChoice choice = survey_->choose(passed_over, log());
    if (!wish_of(survey_->settings()).wants_several()) choice.devices.resize(1);
    for (const DeviceInfo& device : choice.devices) {
      if (auto runtime = open(device, choice.reason_for(device), role))
        opened.push_back(std::move(runtime));
    }
  }
  return opened;
}

// Null if it is passed over.
std::shared_ptr<Runtime> DeviceSet::open(const DeviceInfo& device, const std::string& reason,
                                         Role role) {
  const bool is_host = survey_->is_host(device);
  if (is_host && role == Role::stand_in) return fallback();
  for (const Place& place : places()) {
    if (is_same_entry(place.runtime->device().info(), device)) return place.runtime;
  }
  const auto pass_over = [&](const Error& error, const std::string& prefix) {
    if (is_host || !leaves_choice_open(settings()) || error.kind() == ErrorKind::settings)
      throw;  // NOLINT: it is called in a handler
    log().warning(never_opened_.add(device, prefix + error.what()));
    return nullptr;
  };
  std::shared_ptr<Device> opened;
  try {
    opened = std::make_shared<Device>(survey_, device, reason, log());
  } catch (const Error& error) {
    return pass_over(error, "it cannot be opened: ");
  }
  Runtime::Parts parts = parts_.on(std::make_shared<Arena>(opened, survey_->settings()));
  parts.is_stand_in = role == Role::stand_in;
  log().info(reason);
  try {
    std::shared_ptr<Runtime> runtime = Runtime::start(parts);
    if (runtime->proof_rules().tests_at_start) give_self_test(*runtime);
    return add(std::move(runtime));
  } catch (const Error& error) {
    return pass_over(error, "");
  }
}

Runtimes DeviceSet::instead_of(const PassedOver& passed_over) try {
  const auto is_stuck = [](const Place& place) { return place.runtime->device().is_abandoned(); };
  if (std::ranges::any_of(places(), is_stuck)) {  // Another backend might show the same card.
    const bool allows_host =
        wanted_backend(registry(), settings()) == "auto" && !settings().flag(setting::gpu_only);
    return allows_host ? Runtimes{fallback()} : Runtimes();
  }
  const Lock held(opening_stand_ins_);
  return open_best(passed_over, Role::stand_in);
} catch (const Error& error) {
  if (error.kind() != ErrorKind::no_device) throw;
  return {};
}

std::shared_ptr<Runtime> DeviceSet::fallback() {
  const Lock held(starting_fallback_);
  for (const Place& place : places()) {
    if (place.runtime->is_stand_in() && place.runtime->device().is_host()) return place.runtime;
  }
  Runtime::Parts parts = parts_;
  parts.settings = settings_for_host(settings(), registry());
  parts.is_stand_in = true;
  std::shared_ptr<Runtime> runtime = Runtime::start_on_host(parts);
  log().warning("the events go on with the backend " + runtime->device().info().backend);
  return add(std::move(runtime));
}

void DeviceSet::start_reopener(std::chrono::milliseconds pause) {
  const auto is_worth_a_try = [](const Place& place) {
    return place.runtime->watchdog().has_failed() && !place.is_given_up;
  };
  reopener_->start(pause, [weak = weak_from_this(), is_worth_a_try] {
    try {
      const std::shared_ptr<DeviceSet> self = weak.lock();
      return self && !self->reopen() && std::ranges::any_of(self->places(), is_worth_a_try);
    } catch (const std::exception&) {  // The host is out of memory, or the set is finalized.
      return true;
    }
  });
}

bool DeviceSet::reopen() {
  throw_if_finalized();
  const Lock held(reopening_);
  for (std::size_t i = 0; i < places().size(); ++i) {
    const Place place = places()[i];
    if (place.runtime->watchdog().has_failed() && !place.is_given_up) reopen(i);
  }
  return !failure();
}

void DeviceSet::reopen(std::size_t index) {
  const std::shared_ptr<Runtime> failed = places()[index].runtime;
  const std::string& name = failed->device().info().name;
  failed->end_work(*failed->watchdog().failure());
  std::shared_ptr<Runtime> fresh = failed;
  try {
    if (!failed->is_beyond_help()) {
      fresh = failed->open_again();
      prove_for_all_chains(fresh);
      replace(index, fresh);
      return log().info(fmt::format("the device {} has passed its proof, and works again", name));
    }
  } catch (...) {
    const Error error = current_error(ErrorKind::device);
    fresh->watchdog().fail(error);  // So that the chains let go of it.
    log().warning(fmt::format("the device {} cannot be opened again: {}", name, error.what()));
  }
  if (!fresh->is_beyond_help()) return;
  log().warning(
      fmt::format("the device {} may still be at work, so only a new process can use it", name));
  const Lock held = lock();
  places_[index].is_given_up = true;
}

void DeviceSet::prove_for_all_chains(const std::shared_ptr<Runtime>& runtime) {
  give_self_test(*runtime);
  for (const auto& chain : chains()) chain->prove_on(runtime);
}

void DeviceSet::replace(std::size_t index, const std::shared_ptr<Runtime>& runtime) {
  std::shared_ptr<Heap> slot = index == 0 ? runtime->make_slot(own_slot_name) : nullptr;
  runtime->watchdog().listen(reopener_);
  Lock held = lock();
  throw_if_finalized();
  Place& place = places_[index];
  const std::shared_ptr<Runtime> failed = std::exchange(place.runtime, runtime);
  ++place.reopened;
  earlier_progress_ += failed->watchdog().progress();
  if (slot) own_slot_.swap(slot);
  held.unlock();
  if (const auto lost = failed->take_stream_failure()) runtime->note_stream_failure(*lost);
  for (const auto& chain : chains()) chain->device_returned();
}

}  // namespace gpureco::detail
