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

using Programs = std::deque<Program>;

struct Choice {
  const Program* program;
  Command command;
};

/// The first word names the command, and the others are its paths.
Choice choose(const Programs& programs, std::span<const std::string> words,
              const Settings& settings) {
  std::optional<Choice> first;
  for (const Program& program : programs) {
    const std::vector<Command> commands = commands_of(program);
    const auto command = std::ranges::find(commands, words.front(), &Command::name);
    if (command == commands.end()) continue;
    if (program.claims != nullptr && program.claims(settings, {words.begin() + 1, words.end()}))
      return {&program, *command};
    if (!first) first = {&program, *command};
  }
  if (first) return *first;
  throw Error(ErrorKind::usage,
              fmt::format("there is no command {}\n\n{}", io::detail::excerpt(words.front()),
                          general_help(programs)));
}

/// What the command line asks to read, if it asks for no work.
std::optional<std::string> requested_text(const Programs& programs, const CommandLine& line) {
  const Program& program = programs.front();
  if (line.version && program.program == "gpureco") return "gpureco " GPURECO_VERSION "\n";
  if (line.version) return fmt::format("{}, on gpureco " GPURECO_VERSION "\n", program.program);
  if (line.help_all) return settings_reference(program);
  std::span words(line.words);
  const bool help_command = !words.empty() && words.front() == "help";
  if (!line.help && !help_command) return {};
  if (help_command) words = words.subspan(1);
  if (words.empty()) return general_help(programs);
  const Choice choice = choose(programs, words, line.settings);
  return command_help(*choice.program, choice.command);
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

ExitCode dispatch(const Programs& programs, const io::Texts& arguments, Console& console,
                  Supervisor& supervisor) {
  CommandLine line = parse_command_line(programs.front(), arguments);
  if (const std::optional<std::string> text = requested_text(programs, line)) {
    console.print(*text);
    return ExitCode::done;
  }
  if (line.words.empty())
    throw Error(ErrorKind::usage, "give a command\n\n" + general_help(programs));
  const auto [chosen, command] = choose(programs, line.words, line.settings);
  const Program& program = *chosen;
  const std::vector<std::string> paths(line.words.begin() + 1, line.words.end());
  if (command.arguments.empty() && !paths.empty()) {
    throw Error(ErrorKind::usage,
                fmt::format("{} takes no argument such as {}; see {} {} --help", command.name,
                            io::detail::excerpt(paths.front()), program.program, command.name));
  }
  if (program.complete != nullptr) program.complete(line.settings);
  supervisor.set_timeout(std::chrono::milliseconds(line.settings.integer(setting::timeout_ms)));
  const auto warnings = std::make_shared<WarningLog>();
  return command.execute({program, line.settings, paths, line.settings_files, console, supervisor,
                          logger_for(line.settings, console, warnings), warnings});
}

ExitCode dispatch_and_report(const Programs& programs, const io::Texts& arguments, Console& console,
                             Supervisor& supervisor) {
  try {
    return dispatch(programs, arguments, console, supervisor);
  } catch (const Error& error) {
    console.message(LogLevel::error, error.what());
    return exit_code_for(error.kind());
  } catch (const std::exception& exception) {
    console.message(LogLevel::error, as_error(exception).what());
    return ExitCode::events_failed;
  }
}

}  // namespace

void run_program(int argc, char** argv, const std::vector<Offer>& workflows) {
  gpureco::detail::give_drivers_a_writable_cache();
  Programs programs;
  for (const auto& [description, make] : workflows)
    programs.emplace_back(description, make, workflows);
  const io::Texts arguments(argv + 1, argv + argc);
  Console console;
  Supervisor supervisor(console);
  supervisor.run([&] { return dispatch_and_report(programs, arguments, console, supervisor); });
}

}  // namespace gpureco::runner::detail
