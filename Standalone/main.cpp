#include <fmt/core.h>

#include <algorithm>

#include "Backends/driver_environment.hpp"
#include "Base/base_settings.hpp"
#include "Standalone/cli/command.hpp"
#include "Standalone/cli/help.hpp"
#include "Standalone/cli/options.hpp"
#include "Standalone/input/cells.hpp"
#include "Standalone/settings.hpp"

namespace gpureco::standalone {
namespace {

const Command& find_command(const std::string& name) {
  const auto command = std::ranges::find(commands(), name, &Command::name);
  if (command != commands().end()) return *command;
  throw Error(ErrorKind::usage,
              fmt::format("there is no command {}\n\n{}", excerpt(name), general_help()));
}

/// What the command line asks to read, if it asks for no work.
std::optional<std::string> requested_text(const CommandLine& line) {
  if (line.version) return "gpureco " GPURECO_VERSION "\n";
  if (line.help_all) return settings_reference();
  std::span words(line.words);
  const bool help_command = !words.empty() && words.front() == "help";
  if (!line.help && !help_command) return {};
  if (help_command) words = words.subspan(1);
  return words.empty() ? general_help() : command_help(find_command(words.front()));
}

Logger logger_for(const Settings& settings, Console& console) {
  LogLevel level = LogLevel::debug;
  while (to_string(level) != settings.text(setting::log_level)) {
    level = static_cast<LogLevel>(static_cast<int>(level) + 1);
  }
  if (settings.flag(option::quiet)) level = std::max(level, LogLevel::warning);
  return {level, console.sink()};
}

ExitCode dispatch(const std::vector<std::string>& arguments, Console& console,
                  Supervisor& supervisor) {
  const CommandLine line = parse_command_line(arguments);
  if (const std::optional<std::string> text = requested_text(line)) {
    console.print(*text);
    return ExitCode::done;
  }
  if (line.words.empty()) throw Error(ErrorKind::usage, "give a command\n\n" + general_help());
  const Command& command = find_command(line.words.front());
  const std::vector<std::string> paths(line.words.begin() + 1, line.words.end());
  if (command.arguments.empty() && !paths.empty()) {
    throw Error(ErrorKind::usage,
                fmt::format("{} takes no argument such as {}; see gpureco {} --help", command.name,
                            excerpt(paths.front()), command.name));
  }
  supervisor.set_timeout(std::chrono::milliseconds(line.settings.integer(setting::timeout_ms)));
  return command.execute({line.settings, paths, line.settings_files, console, supervisor,
                          logger_for(line.settings, console)});
}

ExitCode dispatch_and_report(const std::vector<std::string>& arguments, Console& console,
                             Supervisor& supervisor) {
  try {
    return dispatch(arguments, console, supervisor);
  } catch (const Error& error) {
    console.message(LogLevel::error, error.what());
    return exit_code_for(error.kind());
  } catch (const std::exception& error) {
    console.message(LogLevel::error, error.what());
    return ExitCode::events_failed;
  }
}

}  // namespace
}  // namespace gpureco::standalone

int main(int argc, char** argv) {
  namespace app = gpureco::standalone;
  gpureco::detail::give_drivers_a_writable_cache();
  const std::vector<std::string> arguments(argv + 1, argv + argc);
  app::Console console;
  app::Supervisor supervisor(console);
  supervisor.run([&] { return app::dispatch_and_report(arguments, console, supervisor); });
}
