#include "Standalone/cli/help.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "Standalone/cli/options.hpp"
#include "Standalone/input/cells.hpp"
#include "Standalone/run/tuning.hpp"
#include "Standalone/settings.hpp"

namespace gpureco::standalone {
namespace {

constexpr std::size_t screen_columns = 80;
constexpr std::size_t option_columns = 22;

/// `head`, then the words, with further lines indented as far as the first word.
std::string wrapped(const std::string& head, std::string_view text) {
  std::string lines;
  std::string line = head;
  for (const std::string_view word : split_cells(text, blank_delimiter)) {
    if (line.size() > head.size() && line.size() + 1 + word.size() > screen_columns) {
      lines += line + "\n";
      line.assign(head.size(), ' ');
    }
    line.append(" ").append(word);
  }
  return lines + line + "\n";
}

std::string_view placeholder(const Setting& option) {
  constexpr std::pair<std::string_view, std::string_view> telling[] = {
      {"config", "FILE"},  {"set", "KEY=VALUE"}, {"json", "FILE"},
      {"output", "PATH"},  {"bz", "TESLA"},      {"species", "LIST"},
      {"against", "SIDE"}, {"report", "FILE"},   {"trace", "FILE"},
  };
  for (const auto& [name, word] : telling) {
    if (name == option.option) return word;
  }
  switch (option.type) {
    case SettingType::flag:
      return "";
    case SettingType::integer:
      return "N";
    case SettingType::real:
      return "X";
    case SettingType::bytes:
      return "SIZE";
    default:
      return "NAME";
  }
}

std::string spelling(const Setting& option) {
  std::string text = fmt::format("--{}", option.option);
  if (const char letter = short_form(option.option)) text = fmt::format("-{}, {}", letter, text);
  if (!placeholder(option).empty()) text.append(" ").append(placeholder(option));
  return text;
}

/// The option as this command takes it.
Setting as_taken_by(const Command& command, Setting option) {
  struct Meaning {
    std::string_view command, option, preset, help;
  };
  constexpr Meaning meanings[] = {
      {"tune", "output", "", "The settings file to write, in place of standard output"},
      {"tune", "runs", tuning_runs, "Timed runs of each event with each shape"},
      {"tune", "particles", tuning_particles,
       "Particles of the simulated event, if no path is given"},
      {"compare", "backend", "cpu", "The backend of the first side"},
  };
  for (const Meaning& meaning : meanings) {
    if (meaning.command != command.name || meaning.option != option.option) continue;
    option.preset = meaning.preset;
    option.help = meaning.help;
  }
  return option;
}

std::string option_help(const Setting& option) {
  std::string text(option.help.substr(0, option.help.find(". ")));
  const bool telling = !option.preset.empty() && option.preset != "0" && option.preset != "false";
  if (telling) text += fmt::format(" [{}]", option.preset);
  return wrapped(fmt::format("  {:{}}", spelling(option), option_columns - 3), text);
}

std::string setting_reference(const Setting& setting) {
  std::string names = setting.key.empty() ? "" : fmt::format("`{}`", setting.key);
  if (!setting.option.empty()) {
    names += fmt::format("{}`{}`", names.empty() ? "" : ", ", spelling(setting));
  }
  std::string text = fmt::format("{}.", setting.help);
  if (setting.type != SettingType::text && !setting.key.empty()) {
    text += fmt::format(" Takes {}.", accepted_values(setting));
  }
  if (!setting.preset.empty()) text += fmt::format(" Default: {}.", setting.preset);
  return fmt::format("- {}:\n{}", names, wrapped(" ", text));
}

std::string_view section_of(const Setting& setting) {
  const std::size_t dot = setting.key.find('.');
  return dot == std::string_view::npos ? "general" : setting.key.substr(0, dot);
}

}  // namespace

std::string general_help() {
  std::string text =
      "Usage: gpureco COMMAND [options]\n"
      "Reconstructs tracks from the clusters of a TPC, on a GPU or the CPU.\n\n";
  for (const Command& command : commands()) {
    text += fmt::format("  {:10}{}\n", command.name, command.summary);
  }
  return text +
         "\ngpureco COMMAND --help describes one. --help-all lists every setting.\n"
         "Example:\n  gpureco run --simulate 5\n";
}

std::string command_help(const Command& command) {
  const std::vector<Setting> options = all_options();
  std::string text =
      fmt::format("Usage: gpureco {} {}{}[options]\n{}.\n\n", command.name, command.arguments,
                  command.arguments.empty() ? "" : " ", command.summary);
  for (const std::string& name : split_list(command.main_options)) {
    const auto option = std::ranges::find(options, name, &Setting::option);
    if (option != options.end()) text += option_help(as_taken_by(command, *option));
  }
  std::string others;
  for (const std::string& name : split_list(command.other_options)) {
    if (std::ranges::count(options, name, &Setting::option) > 0) others += " --" + name;
  }
  if (!others.empty()) text += wrapped("  See --help-all for", others);
  return text + fmt::format("\nExample:\n  {}\n", command.example);
}

std::string settings_reference() {
  std::string text =
      "# Settings\n\n"
      "`gpureco --help-all` prints this page. Give a setting by its option, as\n"
      "`--set KEY=VALUE`, or as a line `KEY = VALUE` of a file for `--config`.\n\n"
      "## Options only\n\n";
  for (const Setting& option : general_options()) text += setting_reference(option);
  std::string_view section;
  for (const SettingsTable table : all_tables()) {
    for (const Setting& setting : table) {
      if (section_of(setting) != section) text += fmt::format("\n## {}\n\n", section_of(setting));
      section = section_of(setting);
      text += setting_reference(setting);
    }
  }
  return text;
}

}  // namespace gpureco::standalone
