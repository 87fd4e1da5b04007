#include <fmt/core.h>

#include <array>

#include "Standalone/cli/command.hpp"
#include "Standalone/hdf5/conversion.hpp"
#include "Standalone/hdf5/event_file.hpp"
#include "Standalone/output/output_file.hpp"
#include "Standalone/settings.hpp"

namespace gpureco::standalone {
namespace {

/// Those that were given and say something about the data, as lines of an INI file.
std::string given_physics(const Settings& settings) {
  std::vector<Setting> given = physics_settings();
  std::erase_if(given, [&](const Setting& setting) { return !is_given(settings, setting); });
  return ini_of(settings, given);
}

std::size_t to_hdf5(const Invocation& invocation, const hdf5::Conversion& conversion) {
  const Texts files = hdf5::files_to_pack(conversion.from);
  prepare_outputs(std::array{conversion.to}, files);
  return hdf5::pack(conversion, files, given_physics(invocation.settings));
}

}  // namespace

ExitCode convert_command(const Invocation& invocation) {
  const std::vector<std::string>& paths = invocation.paths;
  if (paths.size() != 2 || hdf5::is_hdf5_name(paths[0]) == hdf5::is_hdf5_name(paths[1]) ||
      paths[1].empty() || paths[1] == "-") {
    throw Error(ErrorKind::usage,
                "give a folder and a file that ends in .h5, in either order, as in: gpureco "
                "convert events/ events.h5");
  }
  std::size_t problems = 0;
  const auto on_problem = [&](const std::string& problem) {
    invocation.log.error(problem);
    ++problems;
  };
  hdf5::Conversion conversion{paths[0],
                              paths[1],
                              input_options(invocation.settings),
                              on_problem,
                              invocation.supervisor.interruption(),
                              invocation.log};
  // The events of any detector convert without its name.
  if (!is_given(invocation.settings, option::detector)) conversion.options.detector.reset();
  const std::size_t events = hdf5::is_hdf5_name(conversion.to) ? to_hdf5(invocation, conversion)
                                                               : hdf5::unpack(conversion);
  if (events == 0 && problems > 0) return ExitCode::bad_usage;
  if (events == 0) throw Error(ErrorKind::input, conversion.from + " holds no event to convert");
  invocation.log.info(
      fmt::format("Wrote {} event{} to {}", events, events == 1 ? "" : "s", conversion.to));
  return problems == 0 ? ExitCode::done : ExitCode::events_failed;
}

}  // namespace gpureco::standalone
