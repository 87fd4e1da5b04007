// The commands of the binary, and what they are given.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "Base/settings.hpp"
#include "Standalone/cli/console.hpp"
#include "Standalone/cli/supervisor.hpp"
#include "Standalone/exit_code.hpp"

namespace gpureco::standalone {

struct Invocation {
  Settings settings;  ///< Checked against all tables.
  std::vector<std::string> paths;
  std::vector<std::string> settings_files;
  Console& console;
  Supervisor& supervisor;
  Logger log;
};

/// Every command takes every option, so that one settings file or one line of options serves all.
struct Command {
  std::string_view name;
  std::string_view arguments;  ///< For the usage line. If empty, it takes none.
  std::string_view summary;
  std::string_view main_options;   ///< Those that its help explains, as "a,b".
  std::string_view other_options;  ///< Those that its help only names.
  std::string_view example;
  ExitCode (*execute)(const Invocation&);
};

std::span<const Command> commands();

ExitCode run_command(const Invocation& invocation);
ExitCode generate_command(const Invocation& invocation);
ExitCode convert_command(const Invocation& invocation);
ExitCode compare_command(const Invocation& invocation);
ExitCode tune_command(const Invocation& invocation);
ExitCode devices_command(const Invocation& invocation);
ExitCode config_command(const Invocation& invocation);

}  // namespace gpureco::standalone
