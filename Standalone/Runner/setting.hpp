// Short forms of a `Setting`. `name` is its option on the command line, or empty.
//
//     constexpr Setting cut = option::real("hits.min_charge", "min-charge", "0", 0, 1, "In MIPs");
#pragma once

#include "Base/settings.hpp"

namespace gpureco::runner::option {

constexpr Setting text(std::string_view key, std::string_view name, std::string_view preset,
                       std::string_view help) {
  return {.key = key, .preset = preset, .help = help, .option = name};
}

constexpr Setting flag(std::string_view key, std::string_view name, std::string_view preset,
                       std::string_view help) {
  return {.key = key, .type = SettingType::flag, .preset = preset, .help = help, .option = name};
}

constexpr Setting integer(std::string_view key, std::string_view name, std::string_view preset,
                          double low, double high, std::string_view help) {
  return {key, SettingType::integer, preset, help, low, high, {}, name};
}

constexpr Setting real(std::string_view key, std::string_view name, std::string_view preset,
                       double low, double high, std::string_view help) {
  return {key, SettingType::real, preset, help, low, high, {}, name};
}

}  // namespace gpureco::runner::option
