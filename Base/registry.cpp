#include "Base/registry.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "Base/base_settings.hpp"
#include "Base/detail/device/survey.hpp"
#include "Base/error.hpp"

namespace gpureco {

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
  detail::wanted_backend(*this, settings);
}

std::vector<DeviceInfo> BackendRegistry::devices(const Settings& settings,
                                                 const Logger& log) const {
  return detail::Survey(*this, settings).list(detail::Survey::Reserves::always, {}, log);
}

}  // namespace gpureco
