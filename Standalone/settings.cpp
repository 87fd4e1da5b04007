#include "Standalone/settings.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "Base/registry.hpp"
#include "Kernels/Tpc/tracking.hpp"
#include "Standalone/input/cells.hpp"

namespace gpureco::standalone {
namespace {

constexpr std::array own_settings = {
    option::detector, option::first,        option::count,           option::simulate,
    option::preload,  option::max_clusters, option::output,          option::json,
    option::qa,       option::report,       option::report_clusters, option::trace,
    option::quiet,    option::runs,         option::warmup,          option::duration,
    option::resume,   option::mpi,          option::faulty_rank,     option::against,
    option::seed,     option::particles,    option::collisions,      option::vertex_spread,
    option::species,  option::spectrum,     option::mean_pt,         option::min_pt,
    option::max_pt,   option::max_eta,      option::secondaries,     option::noise,
    option::lost,     option::material,     option::curlers,
};

std::vector<Species> species_of(const Settings& settings) {
  constexpr std::array<std::string_view, 5> names = {"electron", "muon", "pion", "kaon", "proton"};
  std::vector<Species> species;
  for (const std::string& name : split_list(settings.text(option::species))) {
    const auto* found = std::ranges::find(names, name);
    if (found == names.end()) {
      throw Error(ErrorKind::settings,
                  fmt::format("--species takes electron, muon, pion, kaon and proton, not {}",
                              excerpt(name)));
    }
    species.push_back(static_cast<Species>(found - names.begin()));
  }
  return species;
}

}  // namespace

std::vector<SettingsTable> binary_tables() {
  return {
      own_settings,
  };
}

std::vector<SettingsTable> library_tables() {
  std::vector<SettingsTable> tables = builtin_backends().settings_tables();
  tables.push_back(tpc::tracking_settings());
  return tables;
}

std::vector<SettingsTable> all_tables() {
  std::vector<SettingsTable> tables = library_tables();
  for (const SettingsTable table : binary_tables()) tables.push_back(table);
  return tables;
}

std::vector<Setting> physics_settings() {
  std::vector<Setting> table = {option::detector};
  std::ranges::copy(tpc::tracking_settings(), std::back_inserter(table));
  return table;
}

std::vector<Setting> simulation_settings() {
  std::vector<Setting> table;
  std::ranges::copy_if(own_settings, std::back_inserter(table), [](const Setting& setting) {
    return setting.key.starts_with("simulation.");
  });
  return table;
}

std::string ini_of(const Settings& settings, SettingsTable table) {
  Settings chosen;
  for (const Setting& setting : table) chosen.set(setting.key, canonical_value(settings, setting));
  return chosen.to_ini(std::array{table});
}

std::string canonical_value(const Settings& settings, const Setting& setting) {
  switch (setting.type) {
    case SettingType::flag:
      return settings.flag(setting) ? "true" : "false";
    case SettingType::integer:
      return std::to_string(settings.integer(setting));
    case SettingType::real:
      return fmt::format("{}", settings.real(setting));
    case SettingType::bytes:
      return std::to_string(settings.bytes(setting));
    default:
      return settings.text(setting);
  }
}

bool is_given(const Settings& settings, const Setting& setting) {
  return settings.entries().contains(setting.key);
}

double field_of(const Settings& settings) {
  return settings.real(*std::ranges::find(tpc::tracking_settings(), "tpc.bz", &Setting::key));
}

InputOptions input_options(const Settings& settings) {
  return {std::make_shared<const tpc::Detector>(tpc::detector(settings.text(option::detector))),
          static_cast<std::size_t>(settings.integer(option::max_clusters))};
}

SimulationOptions simulation_options(const Settings& settings) {
  if (settings.real(option::min_pt) > settings.real(option::max_pt)) {
    throw Error(ErrorKind::settings, "simulation.min_pt is above simulation.max_pt");
  }
  return {
      .particles = static_cast<u32>(settings.integer(option::particles)),
      .collisions = static_cast<u32>(settings.integer(option::collisions)),
      .bz = field_of(settings),
      .spectrum = settings.text(option::spectrum) == "flat" ? Spectrum::flat : Spectrum::thermal,
      .mean_pt = settings.real(option::mean_pt),
      .min_pt = settings.real(option::min_pt),
      .max_pt = settings.real(option::max_pt),
      .max_eta = settings.real(option::max_eta),
      .vertex_spread = settings.real(option::vertex_spread),
      .species = species_of(settings),
      .secondaries = settings.real(option::secondaries),
      .noise = settings.real(option::noise),
      .lost = settings.real(option::lost),
      .material = settings.flag(option::material),
      .curlers = settings.flag(option::curlers),
      .max_clusters = static_cast<std::size_t>(settings.integer(option::max_clusters))};
}

std::vector<std::string> split_list(std::string_view list) {
  const std::vector<std::string_view> cells = split_cells(list, ',');
  return {cells.begin(), cells.end()};
}

}  // namespace gpureco::standalone
