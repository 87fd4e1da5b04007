#include "Base/registry.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "Base/base_settings.hpp"
#include "Base/detail/device/device_choice.hpp"
#include "Base/detail/util/text.hpp"
#include "Base/error.hpp"

namespace gpureco {
namespace {

/// The backends that were asked, and what they have.
struct Survey {
  std::map<std::string, std::unique_ptr<backend::Backend>> backends;
  std::vector<DeviceInfo> devices;
};

enum class Reserves { always, if_needed };

std::string wanted_backend(const BackendRegistry& registry, const Settings& settings) {
  std::string choices = "auto";
  for (const BackendEntry& entry : registry.entries()) choices += "|" + entry.name;
  Setting one_of_ours = setting::backend;
  one_of_ours.type = SettingType::choice;
  one_of_ours.choices = choices;
  return settings.text(one_of_ours);
}

DeviceInfo no_device_because(const std::string& reason) {
  DeviceInfo none;
  none.unusable = reason;
  return none;
}

std::vector<DeviceInfo> ask_backend(Survey& survey, const BackendEntry& entry,
                                    const Settings& settings, const Logger& log) {
  try {
    auto& backend = survey.backends[entry.name];  // Marks it as asked, even if it cannot be made.
    backend = entry.create();
    std::vector<DeviceInfo> devices = backend->devices(settings, log);
    if (devices.empty()) return {no_device_because("it has no devices")};
    detail::rank_devices(devices, detail::wish_of(settings));
    return devices;
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::settings) throw;
    return {no_device_because(error.what())};
  }
}

/// Asks the backends that the settings allow, and that have not been asked yet.
void extend(Survey& survey, const BackendRegistry& registry, Reserves reserves,
            const Settings& settings, const detail::PassedOver& passed_over, const Logger& log) {
  passed_over.mark(survey.devices);
  const std::string wanted = wanted_backend(registry, settings);
  for (const BackendEntry& entry : registry.entries()) {
    if ((wanted != "auto" && wanted != entry.name) || survey.backends.contains(entry.name))
      continue;
    const bool is_reserve = wanted == "auto" && reserves == Reserves::if_needed && entry.is_needed;
    if (is_reserve && !entry.is_needed(settings, survey.devices)) continue;
    for (DeviceInfo& device : ask_backend(survey, entry, settings, log)) {
      device.backend = entry.name;
      // That a reserve is absent is the usual case, and explains no choice.
      if (!is_reserve || !device.id.empty()) survey.devices.push_back(std::move(device));
    }
    passed_over.mark(survey.devices);
  }
}

detail::DeviceChoice choose_from(Survey& survey, const BackendRegistry& registry,
                                 const Settings& settings, const detail::PassedOver& passed_over,
                                 const Logger& log) {
  extend(survey, registry, Reserves::if_needed, settings, passed_over, log);
  return detail::choose_device(survey.devices, wanted_backend(registry, settings),
                               detail::host_backend_name(registry), detail::wish_of(settings));
}

}  // namespace

std::string_view to_string(DeviceKind kind) {
  constexpr std::array names{"GPU", "accelerator", "CPU"};
  return names.at(static_cast<std::size_t>(kind));
}

void BackendRegistry::add(BackendEntry entry) {
  const bool is_taken = std::ranges::count(entries_, entry.name, &BackendEntry::name) != 0;
  if (is_taken || entry.name.empty() || entry.name == "auto" || !entry.create) {
    throw Error(ErrorKind::usage,
                fmt::format("cannot register the backend '{}': it needs a name of its own, and a "
                            "function that creates it",
                            entry.name));
  }
  entries_.push_back(std::move(entry));
}

std::vector<SettingsTable> BackendRegistry::settings_tables() const {
  std::vector<SettingsTable> tables{base_settings()};
  for (const BackendEntry& entry : entries_) tables.push_back(entry.settings);
  return tables;
}

void BackendRegistry::check_name(const Settings& settings) const {
  wanted_backend(*this, settings);
}

std::vector<DeviceInfo> BackendRegistry::devices(const Settings& settings,
                                                 const Logger& log) const {
  Survey survey;
  extend(survey, *this, Reserves::always, settings, {}, log);
  return survey.devices;
}

std::string detail::host_backend_name(const BackendRegistry& registry) {
  const auto host = std::ranges::find_if(registry.entries(), &BackendEntry::is_host);
  return host == registry.entries().end() ? "" : host->name;
}

detail::DeviceChoice detail::choose_device(const BackendRegistry& registry,
                                           const Settings& settings, const PassedOver& passed_over,
                                           const Logger& log) {
  Survey survey;
  return choose_from(survey, registry, settings, passed_over, log);
}

detail::ChosenDevice detail::open_best_device(const BackendRegistry& registry,
                                              const Settings& settings, PassedOver passed_over,
                                              const Logger& log) {
  Survey survey;
  while (true) {
    const DeviceChoice choice = choose_from(survey, registry, settings, passed_over, log);
    const DeviceInfo& info = choice.devices.front();
    auto& backend = survey.backends[info.backend];
    const bool is_host = info.backend == host_backend_name(registry);
    try {
      auto device = backend->open(info, settings, log);
      if (choice.devices.size() > 1 && wish_of(settings).wants_several()) {
        log.warning(
            fmt::format("a process uses one device, here {} of the {} that were chosen; "
                        "start one MPI rank for each",
                        info.id, choice.devices.size()));
      }
      return {std::move(backend), std::move(device), info, choice.reason, is_host};
    } catch (const Error& error) {
      if (!leaves_choice_open(settings) || is_host || error.kind() == ErrorKind::settings) throw;
      log.warning(passed_over.add(info, fmt::format("it cannot be opened: {}", error.what())));
    }
  }
}

}  // namespace gpureco
