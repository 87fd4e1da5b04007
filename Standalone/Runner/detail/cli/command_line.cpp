#include "Standalone/Runner/detail/cli/command_line.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <boost/program_options/options_description.hpp>
#include <boost/program_options/parsers.hpp>
#include <filesystem>

#include "Base/detail/util/text.hpp"
#include "Base/error.hpp"

namespace gpureco::runner::detail {
namespace {

namespace po = boost::program_options;

constexpr std::array non_settings = {
    option::text("", "config", "", "Load settings from an INI file. Options override it"),
    option::text("", "set", "", "Give any setting. --help-all lists them"),
    option::flag("", "help", "", "Describe a command"),
    option::flag("", "help-all", "", "List every option and setting"),
    option::flag("", "version", "", "Print the version"),
};

po::options_description describe(std::span<const Setting> options) {
  po::options_description description;
  for (const Setting& option : options) {
    std::string name(option.option);
    if (const char letter = short_form(name)) name.append(",").push_back(letter);
    const bool takes_no_value = option.type == SettingType::flag;
    description.add_options()(name.c_str(), new po::untyped_value(takes_no_value));
  }
  return description;
}

/// The options of O2's benchmark, and ours for them. docs/o2-options.md has the whole list.
constexpr std::pair<std::string_view, std::string_view> counterparts[] = {
    {"-e", "a path"},
    {"-c", "--backend cpu"},
    {"-g", "--gpu-only"},
    {"--gpuType", "--backend"},
    {"--gpuDevice", "--device"},
    {"--runsInit", "--warmup"},
    {"--memSize", "--memory"},
    {"--debug", "--log-level debug"},
    {"--preloadEvents", "--preload"},
    {"--PROCdoublePipeline", "--in-flight 2"},
    {"--PROCstuckProtection", "--timeout-ms"},
};

std::string unknown_option_message(const std::string& given, std::span<const Setting> options) {
  const std::string name = given.substr(0, given.find('='));
  for (const auto& [theirs, ours] : counterparts) {
    if (name != theirs) continue;
    return fmt::format("unknown option {}; for that option of O2's benchmark, give {}", name, ours);
  }
  const auto distance = [&](const Setting& option) {
    const std::string full = fmt::format("--{}", option.option);
    const bool is_abbreviation = name.size() > 4 && full.starts_with(name);
    return is_abbreviation ? 0 : gpureco::detail::edit_distance(name, full);
  };
  const Setting& nearest = *std::ranges::min_element(options, {}, distance);
  const std::string hint = 2 * distance(nearest) <= name.size()
                               ? fmt::format("; the nearest is --{}", nearest.option)
                               : "";
  return fmt::format("unknown option {}{}. See --help-all", name, hint);
}

std::vector<po::option> tokenise(const std::vector<std::string>& arguments,
                                 std::span<const Setting> options) {
  // An abbreviation would break as soon as a new option begins the same way.
  constexpr int style =
      po::command_line_style::default_style & ~po::command_line_style::allow_guessing;
  const po::options_description description = describe(options);
  try {
    return po::command_line_parser(arguments).options(description).style(style).run().options;
  } catch (const po::unknown_option& error) {
    throw Error(ErrorKind::usage, unknown_option_message(error.get_option_name(), options));
  } catch (const po::error& error) {
    throw Error(ErrorKind::usage, error.what());
  }
}

void apply(const Setting& option, const std::string& value, CommandLine& line) {
  if (option.type != SettingType::flag && value.starts_with("--")) {
    throw Error(ErrorKind::usage, fmt::format("--{} needs a value, not {}", option.option, value));
  }
  if (value.empty() && option.key.starts_with("output.")) {
    throw Error(ErrorKind::usage, fmt::format("--{} needs a name, but it is empty", option.option));
  }
  if (!option.key.empty()) line.settings.set(option.key, value, fmt::format("--{}", option.option));
  if (option.option == "set") line.settings.assign(value);
  line.help |= option.option == "help";
  line.help_all |= option.option == "help-all";
  line.version |= option.option == "version";
}

/// A file that the settings file names is looked for here, and then beside that one.
void load_settings_file(const Program& program, const std::string& path, Settings& settings) {
  namespace fs = std::filesystem;
  const Settings before = settings;
  settings.load_file(path);
  for (const Setting& setting : program.file_settings) {
    const std::string file = settings.text(setting);
    const bool may_be_preset = file.find_first_of("./") == std::string::npos;
    const fs::path beside = fs::path(path).parent_path() / file;
    std::error_code ignored;
    if (file == before.text(setting) || may_be_preset || fs::exists(file, ignored)) continue;
    if (fs::exists(beside, ignored)) settings.set(setting.key, beside.string(), path);
  }
}

}  // namespace

SettingsTable general_options() { return non_settings; }

std::vector<Setting> all_options(const Program& program) {
  std::vector<Setting> options(non_settings.begin(), non_settings.end());
  for (const SettingsTable table : program.all_tables()) {
    std::ranges::copy_if(table, std::back_inserter(options),
                         [](const Setting& setting) { return !setting.option.empty(); });
  }
  return options;
}

char short_form(std::string_view option) {
  constexpr std::array<std::pair<std::string_view, char>, 5> letters = {
      {{"first", 's'}, {"count", 'n'}, {"output", 'o'}, {"quiet", 'q'}, {"help", 'h'}}};
  for (const auto& [name, letter] : letters) {
    if (name == option) return letter;
  }
  return 0;
}

CommandLine parse_command_line(const Program& program, const std::vector<std::string>& arguments) {
  const std::vector<Setting> options = all_options(program);
  const std::vector<po::option> tokens = tokenise(arguments, options);
  CommandLine line;
  line.settings.declare(program.own_settings()).declare(program.settings_of_chains());
  for (const po::option& token : tokens) {
    if (token.string_key != "config") continue;
    load_settings_file(program, line.settings_files.emplace_back(token.value.front()),
                       line.settings);
  }
  for (const po::option& token : tokens) {
    const std::string value = token.value.empty() ? "true" : token.value.front();
    if (token.string_key.empty()) {
      line.words.push_back(value);
    } else {
      apply(*std::ranges::find(options, token.string_key, &Setting::option), value, line);
    }
  }
  line.settings.check(program.all_tables());
  return line;
}

}  // namespace gpureco::runner::detail
