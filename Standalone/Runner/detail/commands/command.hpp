// The commands that every program of the runner has.
#pragma once

#include "Standalone/Runner/detail/cli/invocation.hpp"

namespace gpureco::runner::detail {

/// Every command takes every option, so that one settings file or one line of options serves all.
struct Command {
  std::string_view name;
  std::string_view arguments;  ///< For the usage line. If empty, it takes none.
  std::string_view summary;
  /// Those that its help explains, as "a,b". PHYSICS, SIMULATION and ANALYSIS are the workflow's.
  std::string_view main_options;
  std::string_view other_options;  ///< Those that its help only names.
  std::string_view example;        ///< After the command's name.
  std::function<ExitCode(const Invocation&)> execute;
};

/// The runner's, and the workflow's own.
std::vector<Command> commands_of(const Description& workflow);

ExitCode run_command(const Invocation& invocation);
ExitCode generate_command(const Invocation& invocation);
ExitCode convert_command(const Invocation& invocation);
ExitCode compare_command(const Invocation& invocation);
ExitCode tune_command(const Invocation& invocation);
ExitCode devices_command(const Invocation& invocation);
ExitCode check_command(const Invocation& invocation);
ExitCode check_part_command(const Invocation& invocation);
ExitCode config_command(const Invocation& invocation);
ExitCode own_command(const OwnCommand& command, const Invocation& invocation);

/// What `tune` takes unless it is given.
Settings tuning_defaults(const Program& program);

}  // namespace gpureco::runner::detail
