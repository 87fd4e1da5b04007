#include <fmt/core.h>

#include <filesystem>

#include "Standalone/Io/detail/bytes/output_file.hpp"
#include "Standalone/Io/detail/hdf5/event_file.hpp"
#include "Standalone/Runner/command.hpp"
#include "Standalone/Runner/detail/commands/command.hpp"
#include "Standalone/Runner/detail/output/observers.hpp"
#include "Standalone/Runner/detail/process/progress.hpp"
#include "Standalone/Runner/detail/run/selection.hpp"

namespace gpureco::runner::detail {
namespace {

/// Takes an event's tables as `Workflow::simulate` gives them.
using WriteEvent = std::function<void(const std::string& name, const std::vector<io::Table>&)>;

/// False if it was interrupted.
bool generate_events(const Invocation& invocation, const WriteEvent& write) {
  const Settings& settings = invocation.settings;
  const auto workflow = invocation.program.make_workflow(settings);
  const u64 count = std::max<u64>(static_cast<u64>(settings.integer(option::count)), 1);
  Progress progress(invocation.console, invocation.log, count, 0);
  for (u64 seed = first_seed(settings); seed < first_seed(settings) + count; ++seed) {
    if (invocation.is_interrupted()) return false;
    const std::vector<io::Table> tables = simulate(invocation, *workflow, seed);
    write(simulated_name(invocation.program, seed), tables);
    progress.advance(
        simulated_name(invocation.program, seed),
        fmt::format("{} {}", tables.front().rows(), invocation.program.layout.input.name));
  }
  return true;
}

bool generate_folder(const Invocation& invocation, const std::string& folder) {
  namespace fs = std::filesystem;
  const Program& program = invocation.program;
  return generate_events(invocation, [&](const std::string& name, const auto& tables) {
    io::Texts paths = {fmt::format("{}/{}.csv", folder, name)};
    for (const io::TableFormat& truth : program.layout.truth) {
      paths.push_back(fmt::format("{}/truth/{}.{}.csv", folder, name, truth.name));
    }
    const bool has_truth = paths.size() > 1 && fs::exists(paths[1]);
    if (fs::exists(paths.front()) && !has_truth) {
      throw Error(ErrorKind::usage, paths.front() +
                                        " has no truth, so it may be real data; "
                                        "generate into another folder");
    }
    io::detail::prepare_outputs(
        paths, program.files_named(invocation.settings, invocation.settings_files));
    // The input comes last, so that no event is ever there without its truth.
    for (std::size_t i = paths.size(); i-- > 0;) io::write_csv(paths[i], tables[i]);
  });
}

bool generate_file(const Invocation& invocation, const std::string& path) {
  const io::Layout& layout = invocation.program.layout;
  io::detail::check_replaceable(
      path, "was not generated, so it may be real data",
      [&](const io::detail::EventFile& file, const std::string& event) {
        return (layout.truth.empty() || file.has(event, layout.truth.front().name)) &&
               file.settings().find(option::seed.key) != std::string::npos;
      });
  io::detail::prepare_outputs(std::array{path}, invocation.settings_files);
  io::detail::EventFileWriter file(path);
  const bool is_whole =
      generate_events(invocation, [&](const std::string& name, const auto& tables) {
        for (std::size_t i = 0; i < tables.size(); ++i) {
          file.write(name, i == 0 ? layout.input : layout.truth[i - 1], tables[i]);
        }
      });
  if (is_whole) file.commit(ini_of(invocation.settings, invocation.program.generation()));
  return is_whole;
}

std::string target_of(const Invocation& invocation) {
  io::Texts folders = invocation.paths;
  if (is_given(invocation.settings, option::output) && folders.empty()) {
    folders.push_back(invocation.settings.text(option::output));
  }
  if (folders.size() == 1 && !folders.front().empty() && folders.front() != "-") {
    return folders.front();
  }
  throw Error(ErrorKind::usage,
              fmt::format("give one folder for the events, as in: {} generate events/",
                          invocation.program.program));
}

std::string run_line(const Invocation& invocation, const std::string& target) {
  const Program& program = invocation.program;
  std::string line = fmt::format("{} run {}", program.program,
                                 shell_word(target.starts_with('-') ? "./" + target : target));
  for (const Setting& setting : program.physics()) {
    const std::string value = canonical_value(invocation.settings, setting);
    if (setting.option.empty() || value.empty()) continue;
    if (setting.type != SettingType::flag) {
      line += fmt::format(" --{}={}", setting.option, shell_word(value));
    } else if (invocation.settings.flag(setting)) {
      line += fmt::format(" --{}", setting.option);
    }
  }
  return program.layout.truth.empty() ? line : line + " --qa";
}

}  // namespace

ExitCode generate_command(const Invocation& invocation) {
  const std::string target = target_of(invocation);
  const auto generate = is_hdf5_target(target) ? generate_file : generate_folder;
  if (!generate(invocation, target)) return ExitCode::interrupted;
  invocation.log.info("To reconstruct them: " + run_line(invocation, target));
  return ExitCode::done;
}

}  // namespace gpureco::runner::detail
