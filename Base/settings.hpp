// Settings are declared once, in tables, which drive files, the command line, help and validation.
#pragma once

#include <cstdint>
#include <limits>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace gpureco {

enum class SettingType {
  flag,     ///< true or false; also on/off, yes/no and 1/0.
  integer,  ///< From `low` to `high`.
  real,     ///< From `low` to `high`, with a decimal point in every locale.
  bytes,    ///< With an optional binary unit: 4096, 64K, 1.5G.
  choice,   ///< One of `choices`.
  text,
};

/// One line of a table. A backend or chain prefixes its keys with its name.
///
///     constexpr Setting min_pt{.key = "tpc.min_pt", .type = SettingType::real, .preset = "0.05",
///                              .help = "Lowest pT of a track, GeV/c", .low = 0};
///     constexpr Setting table[] = {min_pt};
///     const double cut = settings.real(min_pt);
struct Setting {
  std::string_view key{};  ///< One that ends in ".*" stands for any last word.
  SettingType type = SettingType::text;
  std::string_view preset{};  ///< The value where none is given.
  std::string_view help{};
  double low = -std::numeric_limits<double>::infinity();
  double high = std::numeric_limits<double>::infinity();
  std::string_view choices{};  ///< As "auto|cpu|gpu".
  std::string_view option{};   ///< Its own command-line option, without the dashes, if it has one.
};

using SettingsTable = std::span<const Setting>;

class Settings;
namespace detail {
/// Unless `strict`, it passes a key whose prefix may belong to a table yet to come.
void check_keys(const Settings& settings, std::span<const SettingsTable> tables, bool strict);
}  // namespace detail

/// Keys and values, each with the place that it came from. Tables give them meaning: a value is
/// checked when it is read, and by `check`. Every error is of the kind `settings`.
///
///     auto settings = Settings::from_file("config/opencl.ini");
///     settings.set("timeout_ms", "5000");
class Settings {
 public:
  struct Entry {
    std::string value;
    std::string origin;  ///< As "run.ini:12" or "--set"; may be empty.
  };
  using Entries = std::map<std::string, Entry, std::less<>>;

  static Settings from_file(const std::string& path);

  /// Adds an INI file: `key = value` lines, `[prefix]` sections, comments after # or ;.
  /// Here and below, a later value replaces an earlier one.
  Settings& load_file(const std::string& path);
  Settings& load_text(std::string_view ini, std::string_view file_name);
  Settings& set(std::string_view key, std::string_view value, std::string_view origin = {});
  /// Takes "key=value", as given to --set.
  Settings& assign(std::string_view assignment, std::string_view origin = "--set");

  /// Adds a table of keys that the embedding program reads itself, so that a Reconstruction and
  /// `check` accept them. The table must outlive these settings.
  Settings& declare(SettingsTable table);

  [[nodiscard]] bool flag(const Setting& setting) const;
  [[nodiscard]] std::int64_t integer(const Setting& setting) const;
  [[nodiscard]] double real(const Setting& setting) const;
  [[nodiscard]] std::uint64_t bytes(const Setting& setting) const;
  /// The value of a text or a choice.
  [[nodiscard]] std::string text(const Setting& setting) const;
  [[nodiscard]] const Entries& entries() const { return entries_; }

  /// Throws for a bad value, and for a key that no table has, naming the nearest valid one.
  void check(std::span<const SettingsTable> tables) const;

  /// Every setting of the tables with its help and effective value, as a file that loads back.
  [[nodiscard]] std::string to_ini(std::span<const SettingsTable> tables) const;

 private:
  friend void detail::check_keys(const Settings&, std::span<const SettingsTable>, bool);
  Entries entries_;
  std::vector<SettingsTable> declared_;
};

/// What a setting accepts, for help and errors: "an integer from 1 to 64", "one of auto, cpu, gpu".
std::string accepted_values(const Setting& setting);

/// The settings of Base itself. `BackendRegistry::settings_tables` has these and the backends'.
SettingsTable base_settings();

}  // namespace gpureco
