// The command line's options, which come from the settings tables.
#pragma once

#include "Standalone/Runner/detail/cli/program.hpp"

namespace gpureco::runner::detail {

/// Options that are no settings: --config, --set, --help, --help-all and --version.
SettingsTable general_options();

/// Those, and every setting that has an option.
std::vector<Setting> all_options(const Program& program);

/// The option's letter, as in -n, or 0.
char short_form(std::string_view option);

struct CommandLine {
  std::vector<std::string> words;  ///< The command and its paths.
  std::vector<std::string> settings_files;
  Settings settings;  ///< From those files, and then from the options in their order.
  bool help = false;
  bool help_all = false;
  bool version = false;
};

/// `arguments` lacks the program's name. Throws errors of the kinds `usage` and `settings`.
CommandLine parse_command_line(const Program& program, const std::vector<std::string>& arguments);

}  // namespace gpureco::runner::detail
