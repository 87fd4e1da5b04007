#include <fmt/core.h>

#include <algorithm>

#include "Backends/driver_environment.hpp"
#include "Base/base_settings.hpp"
#include "Standalone/Io/detail/text/cells.hpp"
#include "Standalone/Runner/detail/cli/command_line.hpp"
#include "Standalone/Runner/detail/commands/help.hpp"
#include "Standalone/Runner/detail/process/failure.hpp"

namespace gpureco::runner::detail {
namespace {

const Command& find_command(const Program& program, const std::string& name) {
  const auto command = std::ranges::find(commands(), name, &Command::name);
  if (command != commands().end()) return *command;
  throw Error(ErrorKind::usage, fmt::format("there is no command {}\n\n{}",
                                            io::detail::excerpt(name), general_help(program)));
}

/// What the command line asks to read, if it asks for no work.
std::optional<std::string> requested_text(const Program& program, const CommandLine& line) {
  if (line.version && program.program == "gpureco") return "gpureco " GPURECO_VERSION "\n";
  if (line.version) return fmt::format("{}, on gpureco " GPURECO_VERSION "\n", program.program);
  if (line.help_all) return settings_reference(program);
  std::span words(line.words);
  const bool help_command = !words.empty() && words.front() == "help";
  if (!line.help && !help_command) return {};
  if (help_command) words = words.subspan(1);
  return words.empty() ? general_help(program)
                       : command_help(program, find_command(program, words.front()));
}

Logger logger_for(const Settings& settings, Console& console,
                  const std::shared_ptr<WarningLog>& warnings) {
  LogLevel level = LogLevel::debug;
  while (to_string(level) != settings.text(setting::log_level)) {
    level = static_cast<LogLevel>(static_cast<int>(level) + 1);
  }
  if (settings.flag(option::quiet)) level = std::max(level, LogLevel::warning);
  return {std::min(level, LogLevel::warning),
          [&console, warnings, least_shown = level](LogLevel its_level, std::string_view text) {
            warnings->add(its_level, text);
            if (its_level >= least_shown) console.message(its_level, text);
          }};
}

ExitCode dispatch(const Program& program, const io::Texts& arguments, Console& console,
                  Supervisor& supervisor) {
  const CommandLine line = parse_command_line(program, arguments);
  if (const std::optional<std::string> text = requested_text(program, line)) {
    console.print(*text);
    return ExitCode::done;
  }
  if (line.words.empty())
    throw Error(ErrorKind::usage, "give a command\n\n" + general_help(program));
  const Command& command = find_command(program, line.words.front());
  const std::vector<std::string> paths(line.words.begin() + 1, line.words.end());
  if (command.arguments.empty() && !paths.empty()) {
    throw Error(ErrorKind::usage,
                fmt::format("{} takes no argument such as {}; see {} {} --help", command.name,
                            io::detail::excerpt(paths.front()), program.program, command.name));
  }
  supervisor.set_timeout(std::chrono::milliseconds(line.settings.integer(setting::timeout_ms)));
  const auto warnings = std::make_shared<WarningLog>();
  return command.execute({program, line.settings, paths, line.settings_files, console, supervisor,
                          logger_for(line.settings, console, warnings), warnings});
}

ExitCode dispatch_and_report(const Program& program, const io::Texts& arguments, Console& console,
                             Supervisor& supervisor) {
  try {
    return dispatch(program, arguments, console, supervisor);
  } catch (const Error& error) {
    console.message(LogLevel::error, error.what());
    return exit_code_for(error.kind());
  } catch (const std::exception& exception) {
    console.message(LogLevel::error, as_error(exception).what());
    return ExitCode::events_failed;
  }
}

}  // namespace

void run_program(int argc, char** argv, Description description, MakeWorkflow make) {
  gpureco::detail::give_drivers_a_writable_cache();
  const Program program(std::move(description), make);
  const io::Texts arguments(argv + 1, argv + argc);
  Console console;
  Supervisor supervisor(console);
  supervisor.run([&] { return dispatch_and_report(program, arguments, console, supervisor); });
}

}  // namespace gpureco::runner::detail
