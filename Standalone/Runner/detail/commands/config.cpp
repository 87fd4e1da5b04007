#include "Base/registry.hpp"
#include "Standalone/Runner/detail/commands/command.hpp"

namespace gpureco::runner::detail {

// The runner's own keys appear only where they were given, so that the file also suits a program
// that embeds the library.
ExitCode config_command(const Invocation& invocation) {
  builtin_backends().check_name(invocation.settings);
  std::vector<Setting> given;
  for (const Setting& setting : invocation.program.own_settings()) {
    if (is_given(invocation.settings, setting)) given.push_back(setting);
  }
  std::vector<SettingsTable> tables = invocation.program.library_tables();
  tables.emplace_back(given);
  invocation.console.print(invocation.settings.to_ini(tables));
  return ExitCode::done;
}

}  // namespace gpureco::runner::detail
