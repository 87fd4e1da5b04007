#include <fmt/core.h>

#include "Standalone/Io/detail/bytes/output_file.hpp"
#include "Standalone/Io/detail/events/conversion.hpp"
#include "Standalone/Runner/detail/commands/command.hpp"
#include "Standalone/Runner/detail/output/observers.hpp"

namespace gpureco::runner::detail {
namespace {

std::size_t to_hdf5(const Invocation& invocation, const io::detail::Conversion& conversion) {
  const io::Texts files = io::detail::files_to_pack(conversion.from, invocation.program.layout);
  io::detail::prepare_outputs(std::array{conversion.to}, files);
  // Only those that were given say something about the data.
  std::vector<Setting> given = invocation.program.physics();
  std::erase_if(given, [&](const Setting& s) { return !is_given(invocation.settings, s); });
  return io::detail::pack(conversion, files, ini_of(invocation.settings, given));
}

}  // namespace

ExitCode convert_command(const Invocation& invocation) {
  const auto& [program, settings, paths, settings_files, console, supervisor, log, warnings] =
      invocation;
  if (paths.size() != 2 || paths[1].empty() || paths[1] == "-" ||
      io::detail::is_hdf5_name(paths[0]) == is_hdf5_target(paths[1])) {
    throw Error(ErrorKind::usage,
                fmt::format("give a folder and a file that ends in .h5, in either order, as in: {} "
                            "convert events/ events.h5",
                            program.program));
  }
  std::size_t problems = 0;
  const auto on_problem = [&](const std::string& problem) {
    invocation.log.error(problem);
    ++problems;
  };
  // Events convert without the files that their reconstruction needs.
  const bool has_files = std::ranges::any_of(
      program.file_settings, [&](const Setting& s) { return is_given(invocation.settings, s); });
  const auto workflow = has_files ? program.make_workflow(settings) : nullptr;
  const io::detail::Conversion conversion{paths[0],
                                          paths[1],
                                          program.read_options(settings, workflow.get()),
                                          on_problem,
                                          supervisor.interruption(),
                                          log};
  const std::size_t events = io::detail::is_hdf5_name(conversion.to)
                                 ? to_hdf5(invocation, conversion)
                                 : io::detail::unpack(conversion);
  if (events == 0 && problems > 0) return ExitCode::bad_usage;
  if (events == 0) throw Error(ErrorKind::input, conversion.from + " holds no event to convert");
  log.info(fmt::format("Wrote {} event{} to {}", events, events == 1 ? "" : "s", conversion.to));
  return problems == 0 ? ExitCode::done : ExitCode::events_failed;
}

}  // namespace gpureco::runner::detail
