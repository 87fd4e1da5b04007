#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <filesystem>

#include "Standalone/cli/command.hpp"
#include "Standalone/hdf5/conversion.hpp"
#include "Standalone/hdf5/event_file.hpp"
#include "Standalone/output/csv_writer.hpp"
#include "Standalone/output/output_file.hpp"
#include "Standalone/run/progress.hpp"
#include "Standalone/settings.hpp"

namespace gpureco::standalone {
namespace {

/// Writes the clusters last, so that no event is ever there without its truth.
std::string generate_event(const Invocation& invocation, const tpc::Detector& detector,
                           const std::string& folder, const std::string& name, u64 seed) {
  const SimulationOptions options = simulation_options(invocation.settings);
  const std::string labels = fmt::format("{}/truth/{}.labels.csv", folder, name);
  const std::string particles = fmt::format("{}/truth/{}.particles.csv", folder, name);
  const std::string clusters = fmt::format("{}/{}.csv", folder, name);
  std::vector<std::string> inputs = invocation.settings_files;
  inputs.push_back(invocation.settings.text(option::detector));
  if (std::filesystem::exists(clusters) && !std::filesystem::exists(labels)) {
    throw Error(ErrorKind::usage,
                clusters + " has no truth, so it may be real data; generate into another folder");
  }
  prepare_outputs(std::array{labels, particles, clusters}, inputs);

  const SimulatedEvent event = simulate(detector, options, seed);
  write_labels(labels, event.truth);
  write_particles(particles, event.truth);
  write_clusters(clusters, event.clusters);
  return fmt::format("{} particles, {} clusters", options.particles, event.clusters.size());
}

std::string target_of(const Invocation& invocation) {
  std::vector<std::string> folders = invocation.paths;
  if (is_given(invocation.settings, option::output) && folders.empty()) {
    folders.push_back(invocation.settings.text(option::output));
  }
  if (folders.size() == 1 && !folders.front().empty() && folders.front() != "-")
    return folders.front();
  throw Error(ErrorKind::usage, "give one folder for the events, as in: gpureco generate events/");
}

/// As a shell gives it back, and so that it is taken for no option.
std::string as_argument(const std::string& path) {
  std::string text = path.starts_with('-') ? "./" : "";
  const auto is_plain = [](unsigned char c) {
    return std::isalnum(c) != 0 ||
           std::string_view("_-+./").find(static_cast<char>(c)) != std::string_view::npos;
  };
  if (std::ranges::all_of(path, is_plain)) return text + path;
  for (const char c : path) text += c == '\'' ? R"('\'')" : std::string(1, c);
  return "'" + text + "'";
}

/// An HDF5 file of real events must not give way to simulated ones.
void check_packed_target(const std::string& path) {
  hdf5::check_replaceable(path, "was not generated, so it may be real data",
                          [](const hdf5::EventFile& file, const std::string& event) {
                            return file.has(hdf5::table_path(event, "labels")) &&
                                   file.settings().find(option::seed.key) != std::string::npos;
                          });
}

/// False if it was interrupted.
bool generate_folder(const Invocation& invocation, const std::string& folder) {
  const Settings& settings = invocation.settings;
  const tpc::Detector detector = tpc::detector(settings.text(option::detector));
  const auto first =
      static_cast<u64>(settings.integer(option::seed) + settings.integer(option::first));
  const u64 count = std::max<u64>(static_cast<u64>(settings.integer(option::count)), 1);
  Progress progress(invocation.console, invocation.log, count, 0);
  for (u64 seed = first; seed < first + count; ++seed) {
    if (invocation.supervisor.interruption().stop_requested()) return false;
    const std::string name = fmt::format("event{}", seed);
    progress.advance(name, generate_event(invocation, detector, folder, name, seed));
  }
  return true;
}

bool generate_packed(const Invocation& invocation, const std::string& path) {
  check_packed_target(path);
  std::vector<Setting> table = physics_settings();
  std::erase_if(table, [](const Setting& s) { return s.option != "detector" && s.option != "bz"; });
  std::ranges::copy(simulation_settings(), std::back_inserter(table));
  const StagedFile staged(path);  // Only for a free name beside it.
  const auto remove = [](const std::string* folder) {
    std::error_code ignored;
    std::filesystem::remove_all(*folder, ignored);
  };
  const std::string name = hdf5::parts_folder(staged.path());
  const std::unique_ptr<const std::string, decltype(remove)> folder(&name, remove);
  if (!generate_folder(invocation, *folder)) return false;
  hdf5::pack({.from = *folder,
              .to = path,
              .interruption = invocation.supervisor.interruption(),
              .may_lose_data = true},
             hdf5::files_to_pack(*folder), ini_of(invocation.settings, table));
  return true;
}

}  // namespace

ExitCode generate_command(const Invocation& invocation) {
  const Settings& settings = invocation.settings;
  const std::string target = target_of(invocation);
  const auto generate = hdf5::is_hdf5_name(target) ? generate_packed : generate_folder;
  if (!generate(invocation, target)) return ExitCode::interrupted;
  invocation.log.info(fmt::format("To reconstruct them: gpureco run {} --detector {} --bz={} --qa",
                                  as_argument(target), as_argument(settings.text(option::detector)),
                                  field_of(settings)));
  return ExitCode::done;
}

}  // namespace gpureco::standalone
