// Settings as INI text: reading and writing.
#include <fmt/core.h>

#include <cerrno>
#include <system_error>

#include "Base/detail/util/ini.hpp"
#include "Base/detail/util/setting_keys.hpp"
#include "Base/error.hpp"
#include "Base/settings.hpp"

namespace gpureco {
namespace {

using detail::ini_line;

std::string ini_lines(const Settings::Entries& entries, const Setting& setting) {
  std::string lines;
  for (const auto& [key, entry] : entries) {
    if (detail::is_key_of(setting, key)) lines += ini_line(key, entry.value);
  }
  if (!lines.empty()) return lines;
  const bool is_family = setting.key.ends_with(".*");
  return (is_family ? "# " : "") + ini_line(detail::key_for(setting, "NAME"), setting.preset);
}

}  // namespace

Settings Settings::from_file(const std::string& path) {
  Settings settings;
  settings.load_file(path);
  return settings;
}

Settings& Settings::load_file(const std::string& path) {
  if (const auto bytes = detail::read_ini_file(path)) return load_text(*bytes, path);
  throw Error(ErrorKind::settings, fmt::format("{}: cannot read the settings file: {}", path,
                                               std::generic_category().message(errno)));
}

Settings& Settings::load_text(std::string_view ini, std::string_view file_name) {
  for (detail::IniReader reader(ini, file_name); reader.next();) {
    const auto [key, value] = reader.assignment();
    set(key, value, reader.place());
  }
  return *this;
}

std::string Settings::to_ini(std::span<const SettingsTable> tables) const {
  check(tables);
  std::string ini;
  for (const SettingsTable table : tables) {
    for (const Setting& setting : table) {
      ini += fmt::format("{}# {} ({})\n{}", ini.empty() ? "" : "\n", setting.help,
                         accepted_values(setting), ini_lines(entries_, setting));
    }
  }
  return ini;
}

}  // namespace gpureco
