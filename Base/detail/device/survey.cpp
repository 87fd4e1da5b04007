#include "Base/detail/device/survey.hpp"

#include <algorithm>

#include "Base/base_settings.hpp"
#include "Base/error.hpp"

namespace gpureco::detail {
namespace {

DeviceInfo no_device_because(const std::string& reason) {
  DeviceInfo none;
  none.unusable = reason;
  return none;
}

}  // namespace

std::string wanted_backend(const BackendRegistry& registry, const Settings& settings) {
  std::string choices = "auto";
  for (const BackendEntry& entry : registry.entries()) choices += "|" + entry.name;
  Setting one_of_ours = setting::backend;
  one_of_ours.type = SettingType::choice;
  one_of_ours.choices = choices;
  return settings.text(one_of_ours);
}

std::string host_backend_name(const BackendRegistry& registry) {
  const auto host = std::ranges::find_if(registry.entries(), &BackendEntry::is_host);
  return host == registry.entries().end() ? "" : host->name;
}

DeviceChoice choose_device(const BackendRegistry& registry, const Settings& settings,
                           const PassedOver& passed_over, const Logger& log) {
  return Survey(registry, settings).choose(passed_over, log);
}

std::vector<DeviceInfo> Survey::ask(const BackendEntry& entry, const Logger& log) try {
  auto& backend = backends_[entry.name];  // Marks it as asked, even if it cannot be made.
  backend = entry.create();
  std::vector<DeviceInfo> devices = backend->devices(settings_, log);
  if (devices.empty()) return {no_device_because("it has no devices")};
  rank_devices(devices, wish_of(settings_));
  return devices;
} catch (const Error& error) {
  if (error.kind() == ErrorKind::settings) throw;
  return {no_device_because(error.what())};
}

std::vector<DeviceInfo> Survey::list(Reserves reserves, const PassedOver& passed_over,
                                     const Logger& log) {
  const std::lock_guard lock(mutex_);
  const auto so_far = [&] {
    std::vector<DeviceInfo> marked = devices_;
    passed_over.mark(marked);
    return marked;
  };
  const std::string wanted = wanted_backend(registry_, settings_);
  for (const BackendEntry& entry : registry_.entries()) {
    if ((wanted != "auto" && wanted != entry.name) || backends_.contains(entry.name)) continue;
    const bool is_reserve = wanted == "auto" && reserves == Reserves::if_needed && entry.is_needed;
    if (is_reserve && !entry.is_needed(settings_, so_far())) continue;
    for (DeviceInfo& device : ask(entry, log)) {
      device.backend = entry.name;
      // That a reserve is absent is the usual case, and explains no choice.
      if (!is_reserve || !device.id.empty()) devices_.push_back(std::move(device));
    }
  }
  return so_far();
}

DeviceChoice Survey::choose(const PassedOver& passed_over, const Logger& log) {
  return choose_device(list(Reserves::if_needed, passed_over, log),
                       wanted_backend(registry_, settings_), host_backend_name(registry_),
                       wish_of(settings_));
}

std::unique_ptr<backend::Device> Survey::open(const DeviceInfo& device, const Logger& log) {
  const std::lock_guard lock(mutex_);
  return backends_.at(device.backend)->open(device, settings_, log);
}

}  // namespace gpureco::detail
