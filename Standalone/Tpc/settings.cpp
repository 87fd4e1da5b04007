#include "Standalone/Tpc/settings.hpp"

#include <fmt/core.h>

#include <boost/algorithm/string/classification.hpp>
#include <boost/algorithm/string/split.hpp>
#include <boost/algorithm/string/trim.hpp>

#include "Kernels/Tpc/tracking.hpp"
#include "Standalone/Io/detail/text/cells.hpp"

namespace gpureco::tpc::app {
namespace {

/// The runner's setting. It stops a giant event while that is made.
constexpr Setting max_clusters{
    .key = "input.max_clusters", .type = SettingType::integer, .preset = "20000000"};

std::vector<Species> species_of(const Settings& settings) {
  constexpr std::array<std::string_view, 5> names = {"electron", "muon", "pion", "kaon", "proton"};
  std::vector<Species> species;
  std::vector<std::string> given;
  for (std::string& name :
       boost::split(given, settings.text(option::species), boost::is_any_of(","))) {
    boost::trim(name);
    const auto* found = std::ranges::find(names, name);
    if (found == names.end()) {
      throw Error(ErrorKind::settings,
                  fmt::format("--species takes electron, muon, pion, kaon and proton, not {}",
                              io::detail::excerpt(name)));
    }
    species.push_back(static_cast<Species>(found - names.begin()));
  }
  return species;
}

}  // namespace

double field_of(const Settings& settings) {
  return settings.real(*std::ranges::find(tracking_settings(), "tpc.bz", &Setting::key));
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
      .max_clusters = static_cast<std::size_t>(settings.integer(max_clusters))};
}

}  // namespace gpureco::tpc::app
