// The values of settings: how they are read and checked.
#include "Base/settings.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <optional>

#include "Base/detail/util/setting_keys.hpp"
#include "Base/detail/util/text.hpp"
#include "Base/error.hpp"

namespace gpureco {
namespace {

/// An unknown prefix this close to a known key is a slip of the finger, not a chain's.
constexpr std::size_t slip_distance = 2;

[[noreturn]] void throw_at(std::string_view origin, const std::string& message) {
  throw Error(ErrorKind::settings,
              origin.empty() ? message : fmt::format("{}: {}", origin, message));
}

bool in_range(const Setting& setting, double value) {
  return std::isfinite(value) && value >= setting.low && value <= setting.high;
}

template <class Number>
std::optional<Number> parse_number(std::string_view text) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  Number value{};
  const auto [end, problem] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (problem != std::errc{} || end != text.data() + text.size()) return std::nullopt;
  return value;
}

template <class Number>
std::optional<Number> parse_in_range(const Setting& setting, std::string_view text) {
  const auto value = parse_number<Number>(text);
  return value && in_range(setting, static_cast<double>(*value)) ? value : std::nullopt;
}

std::optional<bool> parse_flag(const Setting& /*setting*/, std::string_view text) {
  const std::string word = detail::lower_case(text);
  if (word == "true" || word == "on" || word == "yes" || word == "1") return true;
  if (word == "false" || word == "off" || word == "no" || word == "0") return false;
  return std::nullopt;
}

std::optional<double> bytes_in_unit(std::string_view unit) {
  if (unit.empty() || unit == "b") return 1;
  constexpr int bits_per_step = 10;
  const std::size_t step = std::string_view("kmgt").find(unit.front());
  const std::string_view rest = unit.substr(1);
  if (step == std::string_view::npos || !(rest.empty() || rest == "b" || rest == "ib")) return {};
  return std::ldexp(1.0, bits_per_step * static_cast<int>(step + 1));
}

std::optional<std::uint64_t> parse_bytes(const Setting& setting, std::string_view text) {
  constexpr double most = 0x1p62;
  const std::size_t digits = std::min(text.find_first_not_of("+0123456789."), text.size());
  const auto number = parse_number<double>(text.substr(0, digits));
  const auto unit = bytes_in_unit(detail::lower_case(detail::trimmed(text.substr(digits))));
  if (!number || !unit) return std::nullopt;
  const double bytes = std::ceil(*number * *unit);
  if (bytes > most || !in_range(setting, bytes)) return std::nullopt;
  return static_cast<std::uint64_t>(bytes);
}

std::optional<std::string> parse_text(const Setting& setting, std::string_view text) {
  if (setting.type != SettingType::choice) return std::string(text);
  for (const std::string_view choice : detail::split(setting.choices, '|')) {
    if (detail::lower_case(choice) == detail::lower_case(text)) return std::string(choice);
  }
  return std::nullopt;
}

template <class Parse>
auto read_value(const Settings::Entries& entries, const Setting& setting, Parse parse) {
  const auto found = entries.find(setting.key);
  const bool given = found != entries.end();
  const std::string_view text = given ? std::string_view(found->second.value) : setting.preset;
  if (const auto value = parse(setting, text)) return *value;
  const bool has_comma = setting.type != SettingType::choice && text.find(',') != text.npos;
  throw_at(given ? found->second.origin : std::string(),
           fmt::format("{} is '{}', but must be {}{}", setting.key, text, accepted_values(setting),
                       has_comma ? "; write numbers without commas, with a decimal point" : ""));
}

void check_value(const Settings& settings, const Setting& setting) {
  switch (setting.type) {
    case SettingType::flag:
      return void(settings.flag(setting));
    case SettingType::integer:
      return void(settings.integer(setting));
    case SettingType::real:
      return void(settings.real(setting));
    case SettingType::bytes:
      return void(settings.bytes(setting));
    case SettingType::choice:
    case SettingType::text:
      return void(settings.text(setting));
  }
}

std::string range_of(const Setting& setting) {
  const bool has_low = std::isfinite(setting.low);
  const bool has_high = std::isfinite(setting.high);
  if (has_low && has_high) return fmt::format(" from {} to {}", setting.low, setting.high);
  if (has_low) return fmt::format(" of at least {}", setting.low);
  return has_high ? fmt::format(" of at most {}", setting.high) : "";
}

std::string_view prefix_of(std::string_view key) {
  const std::size_t dot = key.find('.');
  return dot == std::string_view::npos ? std::string_view() : key.substr(0, dot);
}

std::string_view last_word(std::string_view key) { return key.substr(key.rfind('.') + 1); }

/// What the tables know of one key.
struct KeyLookup {
  const Setting* setting = nullptr;
  bool knows_prefix = false;
  std::string nearest;
  std::size_t distance = std::numeric_limits<std::size_t>::max();
};

void consider(KeyLookup& lookup, const Setting& setting, std::string_view key) {
  if (detail::is_key_of(setting, key)) lookup.setting = &setting;
  lookup.knows_prefix |= prefix_of(setting.key) == prefix_of(key);
  const std::string valid = detail::key_for(setting, last_word(key));
  std::size_t distance = detail::edit_distance(detail::lower_case(key), valid);
  // A key in the wrong section, or in none, is nearly right.
  if (last_word(setting.key) == last_word(key)) distance = std::min(distance, slip_distance + 1);
  if (distance >= lookup.distance) return;
  lookup.distance = distance;
  lookup.nearest = valid;
}

}  // namespace

namespace detail {

bool is_key_of(const Setting& setting, std::string_view key) {
  return !last_word(key).empty() && key == key_for(setting, last_word(key));
}

void check_keys(const Settings& settings, std::span<const SettingsTable> tables, bool strict) {
  std::vector<SettingsTable> all(tables.begin(), tables.end());
  all.insert(all.end(), settings.declared_.begin(), settings.declared_.end());
  for (const auto& [key, entry] : settings.entries()) {
    KeyLookup lookup;
    for (const SettingsTable table : all) {
      for (const Setting& setting : table) consider(lookup, setting, key);
    }
    if (lookup.setting != nullptr) {
      check_value(settings, with_key(*lookup.setting, key));
    } else if (strict || lookup.knows_prefix || lookup.distance <= slip_distance) {
      throw_at(entry.origin, fmt::format("unknown setting '{}'; the nearest valid key is '{}'", key,
                                         lookup.nearest));
    }
  }
}

Setting with_key(const Setting& family, std::string_view key) {
  Setting setting = family;
  setting.key = key;
  return setting;
}

std::string key_for(const Setting& family, std::string_view word) {
  if (!family.key.ends_with(".*")) return std::string(family.key);
  return std::string(family.key.substr(0, family.key.size() - 1)).append(word);
}

}  // namespace detail

Settings& Settings::set(std::string_view key, std::string_view value, std::string_view origin) {
  entries_.insert_or_assign(std::string(key), Entry{std::string(value), std::string(origin)});
  return *this;
}

Settings& Settings::assign(std::string_view assignment, std::string_view origin) {
  const std::size_t equals = assignment.find('=');
  const std::string_view key = detail::trimmed(assignment.substr(0, equals));
  if (equals == std::string_view::npos || key.empty()) {
    throw_at(origin, fmt::format("expected key=value, but found '{}'", assignment));
  }
  return set(key, detail::trimmed(assignment.substr(equals + 1)), origin);
}

Settings& Settings::declare(SettingsTable table) {
  declared_.push_back(table);
  return *this;
}

bool Settings::flag(const Setting& setting) const {
  return read_value(entries_, setting, parse_flag);
}

std::int64_t Settings::integer(const Setting& setting) const {
  return read_value(entries_, setting, parse_in_range<std::int64_t>);
}

double Settings::real(const Setting& setting) const {
  return read_value(entries_, setting, parse_in_range<double>);
}

std::uint64_t Settings::bytes(const Setting& setting) const {
  return read_value(entries_, setting, parse_bytes);
}

std::string Settings::text(const Setting& setting) const {
  return read_value(entries_, setting, parse_text);
}

void Settings::check(std::span<const SettingsTable> tables) const {
  detail::check_keys(*this, tables, true);
}

std::string accepted_values(const Setting& setting) {
  switch (setting.type) {
    case SettingType::flag:
      return "true or false";
    case SettingType::integer:
      return "an integer" + range_of(setting);
    case SettingType::real:
      return "a number" + range_of(setting);
    case SettingType::bytes:
      return "a size such as 64K or 2G" +
             (setting.low > 0 ? "," + range_of(setting) + " bytes" : "");
    case SettingType::choice: {
      const auto choices = detail::split(setting.choices, '|');
      return "one of " + detail::listed(std::vector<std::string>(choices.begin(), choices.end()));
    }
    case SettingType::text:
      break;
  }
  return "text";
}

}  // namespace gpureco
