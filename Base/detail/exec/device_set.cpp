#include "Base/detail/exec/device_set.hpp"

#include <algorithm>

#include "Base/base_settings.hpp"
#include "Base/detail/util/shortage.hpp"

namespace gpureco::detail {
namespace {

std::shared_ptr<Timers> timers_for(const Settings& settings) {
  const bool traces = settings.text(setting::timers) == "trace";
  return std::make_shared<Timers>(
      traces ? static_cast<std::size_t>(settings.integer(setting::trace_limit)) : 0);
}

}  // namespace

DeviceSet::DeviceSet(Settings settings, Logger log, BackendRegistry registry)
    : parts_{settings, std::move(log), std::move(registry), nullptr, timers_for(settings)},
      fault_(fault_of(parts_.settings)),
      tables_(parts_.registry.settings_tables()) {}

// In the child of a fork the mutex may be held for ever, and no thread changes anything.
DeviceSet::Lock DeviceSet::lock() const { return process_.is_inherited() ? Lock() : Lock(mutex_); }

std::vector<DeviceSet::Place> DeviceSet::places() const {
  const Lock held = lock();
  return places_;
}

std::shared_ptr<Runtime> DeviceSet::first() const {
  const Lock held = lock();
  return places_.front().runtime;
}

std::shared_ptr<Heap> DeviceSet::own_slot() const {
  throw_if_finalized();
  const Lock held = lock();
  return own_slot_;
}

Runtimes DeviceSet::chosen() const {
  Runtimes found;
  for (const Place& place : places()) {
    if (!place.runtime->is_stand_in()) found.push_back(place.runtime);
  }
  return found;
}

std::optional<Error> DeviceSet::failure() const {
  const Lock held = lock();
  for (const Place& place : places_) {
    if (auto error = place.runtime->watchdog().failure()) return error;
  }
  return std::nullopt;
}

std::uint64_t DeviceSet::progress() const {
  const Lock held = lock();
  std::uint64_t sum = earlier_progress_;
  for (const Place& place : places_) sum += place.runtime->watchdog().progress();
  return sum;
}

std::string DeviceSet::add_chain(const std::shared_ptr<EventSource>& chain, std::string_view name,
                                 SettingsTable table) {
  const Lock held = lock();
  throw_if_finalized();
  const auto is_same = [&](SettingsTable known) {
    return known.data() == table.data() && known.size() == table.size();
  };
  if (std::ranges::none_of(tables_, is_same)) tables_.push_back(table);
  check_keys(settings(), tables_, false);
  std::string unique(name);
  const auto is_taken = [&](const auto& known) { return known.first == unique; };
  for (int number = 2; std::ranges::any_of(chains_, is_taken); ++number) {
    unique = std::string(name) + "#" + std::to_string(number);
  }
  return chains_.emplace_back(unique, chain).first;
}

void DeviceSet::remove_chain(const EventSource& chain) {
  const Lock held = lock();
  std::erase_if(chains_, [&](const auto& known) { return known.second.get() == &chain; });
}

void DeviceSet::check_all_keys() const {
  const Lock held = lock();
  settings().check(tables_);
}

std::vector<std::shared_ptr<EventSource>> DeviceSet::chains() const {
  std::vector<std::shared_ptr<EventSource>> alive;
  const Lock held = lock();
  for (const auto& [name, chain] : chains_) alive.push_back(chain);
  return alive;
}

bool DeviceSet::synchronize(Deadline deadline, const std::stop_token& stop) {
  process_.throw_if_inherited();
  std::vector<Event> of_chains;
  for (const auto& chain : chains()) chain->collect_unfinished(of_chains);
  if (!first()->synchronize(of_chains, deadline, stop)) return false;
  const std::vector<Place> all = places();
  const auto works = [](const Place& place) { return !place.runtime->watchdog().has_failed(); };
  if (std::ranges::any_of(all, works)) return true;
  const Runtime& last = *all.back().runtime;
  if (last.policy() == FailurePolicy::fail) last.watchdog().throw_if_failed();
  return true;
}

// A second caller waits for the first. It may be a callback, so those are awaited without the lock.
void DeviceSet::finalize() {
  if (process_.is_inherited()) return;
  const auto timeout = first()->watchdog().timeout();
  const auto in_time = [&] { return timeout.count() == 0 ? Deadline() : Deadline(timeout); };
  if (const Lock held(finalizing_); !is_finalized_) {
    // The later ones first, since they may still feed earlier ones. Then any that came meanwhile.
    const auto sources = chains();
    for (auto chain = sources.rbegin(); chain != sources.rend(); ++chain) (*chain)->close();
    is_finalized_ = true;
    for (const auto& chain : chains()) chain->close();
    reopener_->stop(in_time());
    const Error reason(ErrorKind::usage, "this Reconstruction was finalized, and takes no work");
    // A stand-in may still be starting, until the device that it stands in for has ended.
    for (std::size_t i = 0; i < places().size(); ++i) places()[i].runtime->end_work(reason);
  }
  completions().callbacks().drain(in_time());
}

void DeviceSet::throw_if_finalized() const {
  process_.throw_if_inherited();
  if (is_finalized_)
    throw Error(ErrorKind::usage, "this Reconstruction was finalized, and takes no work");
}

}  // namespace gpureco::detail
