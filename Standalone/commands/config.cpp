#include "Base/registry.hpp"
#include "Standalone/cli/command.hpp"
#include "Standalone/settings.hpp"

namespace gpureco::standalone {

// The binary's own keys appear only where they were given, so that the file also suits a program
// that embeds the library.
ExitCode config_command(const Invocation& invocation) {
  builtin_backends().check_name(invocation.settings);
  std::vector<Setting> given;
  for (const SettingsTable table : binary_tables()) {
    for (const Setting& setting : table) {
      if (is_given(invocation.settings, setting)) given.push_back(setting);
    }
  }
  std::vector<SettingsTable> tables = library_tables();
  tables.emplace_back(given);
  invocation.console.print(invocation.settings.to_ini(tables));
  return ExitCode::done;
}

}  // namespace gpureco::standalone
