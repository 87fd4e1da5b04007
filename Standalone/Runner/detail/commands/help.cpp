#include "Standalone/Runner/detail/commands/help.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <set>

#include "Standalone/Runner/detail/cli/command_line.hpp"

namespace gpureco::runner::detail {
namespace {

constexpr std::size_t screen_columns = 80;
constexpr std::size_t option_columns = 22;

/// `head`, then the words, with further lines indented as far as the first word.
std::string wrapped(const std::string& head, std::string_view text) {
  std::string lines;
  std::string line = head;
  for (const std::string& word : split_list(text, ' ')) {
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
      {"config", "FILE"}, {"set", "KEY=VALUE"},      {"json", "FILE"},
      {"output", "PATH"}, {"event-column", "NAMES"}, {"against", "SIDE"},
      {"report", "FILE"}, {"trace", "FILE"},         {"calibration", "FILE"},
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

/// With the help that holds for this command.
Setting as_taken_by(const Program& program, const Command& command, Setting option) {
  constexpr std::array<std::string_view, 3> meanings[] = {
      {"tune", "output", "The settings file to write, in place of standard output"},
      {"tune", "runs", "Timed runs of each event with each shape"},
      {"compare", "backend", "The backend of the first side"},
  };
  for (const auto& [of_command, name, help] : meanings) {
    if (of_command == command.name && name == option.option) option.help = help;
  }
  const bool is_own = std::ranges::count(program.commands, command.name, &OwnCommand::name) > 0;
  if (is_own && option.option == "output") option.help = "Where to write, as in the example";
  return option;
}

/// The values that a command takes in place of the presets.
Settings defaults_of(const Program& program, const Command& command) {
  if (command.name == "tune") return tuning_defaults(program);
  return command.name == "compare" ? Settings().set("backend", "cpu") : Settings();
}

/// The options that the command's help explains: its own, the workflow's, and any with a default.
io::Texts explained_options(const Program& program, const Command& command) {
  const auto names = [](SettingsTable table) {
    std::string list;
    for (const Setting& setting : table) list.append(setting.option).append(",");
    return list;
  };
  std::string list(command.main_options);
  boost::replace_first(list, "PHYSICS", names(program.physics()));
  boost::replace_first(list, "SIMULATION", names(program.simulation_settings));
  boost::replace_first(list, "ANALYSIS", names(program.analysis_settings));
  const Settings defaults = defaults_of(program, command);
  for (const Setting& setting : program.simulation_settings) {
    if (is_given(defaults, setting)) list.append(",").append(setting.option);
  }
  return split_list(list);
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

}  // namespace

std::string general_help(const std::deque<Program>& programs) {
  const Program& program = programs.front();
  std::string text =
      fmt::format("Usage: {} COMMAND [options]\n{}.\n\n", program.program, program.summary);
  std::set<std::string_view> listed;
  for (const Program& workflow : programs) {
    for (const Command& command : commands_of(workflow)) {
      if (!listed.insert(command.name).second) continue;
      text += fmt::format("  {:12}{}\n", command.name, command.summary);
    }
  }
  return text + fmt::format(
                    "\n{0} COMMAND --help describes one. --help-all lists every setting.\n"
                    "Example:\n  {0} run --simulate 5\n",
                    program.program);
}

std::string command_help(const Program& program, const Command& command) {
  const std::vector<Setting> options = all_options(program);
  const Settings defaults = defaults_of(program, command);
  std::string text =
      fmt::format("Usage: {} {} {}{}[options]\n{}.\n\n", program.program, command.name,
                  command.arguments, command.arguments.empty() ? "" : " ", command.summary);
  const io::Texts own = split_list(command.main_options), rare = split_list(program.rare_options);
  io::Texts named = split_list(command.other_options);
  for (const std::string& name : explained_options(program, command)) {
    const auto found = std::ranges::find(options, name, &Setting::option);
    if (found == options.end()) continue;
    if (std::ranges::count(rare, name) > std::ranges::count(own, name)) {
      named.push_back(name);
      continue;
    }
    Setting option = as_taken_by(program, command, *found);
    if (is_given(defaults, option))
      option.preset = defaults.entries().find(option.key)->second.value;
    text += option_help(option);
  }
  std::string others;
  for (const std::string& name : named) {
    if (std::ranges::count(options, name, &Setting::option) > 0) others += " --" + name;
  }
  if (!others.empty()) text += wrapped("  See --help-all for", others);
  return text +
         fmt::format("\nExample:\n  {} {} {}\n", program.program, command.name, command.example);
}

std::string settings_reference(const Program& program) {
  std::string text = fmt::format(
      "# Settings\n\n"
      "`{} --help-all` prints this page. Give a setting by its option, as\n"
      "`--set KEY=VALUE`, or as a line `KEY = VALUE` of a file for `--config`.\n\n"
      "## Options only\n\n",
      program.program);
  for (const Setting& option : general_options()) text += setting_reference(option);
  std::string_view section;
  for (const SettingsTable table : program.all_tables()) {
    for (const Setting& setting : table) {
      if (section_of(setting) != section) text += fmt::format("\n## {}\n\n", section_of(setting));
      section = section_of(setting);
      text += setting_reference(setting);
    }
  }
  return text;
}

}  // namespace gpureco::runner::detail
