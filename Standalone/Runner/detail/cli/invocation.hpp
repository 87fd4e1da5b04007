// What a command is given.
#pragma once

#include "Standalone/Runner/detail/cli/program.hpp"
#include "Standalone/Runner/detail/process/supervisor.hpp"
#include "Standalone/Runner/detail/process/warnings.hpp"

namespace gpureco::runner::detail {

struct Invocation {
  const Program& program;
  Settings settings;  ///< Checked against all tables.
  io::Texts paths;
  io::Texts settings_files;
  Console& console;
  Supervisor& supervisor;
  Logger log;
  std::shared_ptr<WarningLog> warnings;  ///< Those that `log` has had.

  [[nodiscard]] bool is_interrupted() const { return supervisor.interruption().stop_requested(); }
  [[nodiscard]] Wanted wanted() const {
    return {settings.flag(option::qa), !settings.text(option::report).empty(), log};
  }
};

}  // namespace gpureco::runner::detail
