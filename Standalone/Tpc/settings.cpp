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

std::vector<Species> species_of(const Settings& settings, std::vector<Species> usual) {
  if (settings.text(option::species) == "auto") return usual;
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
      .species = species_of(settings, {Species::pion}),
      .secondaries = settings.real(option::secondaries),
      .noise = settings.real(option::noise),
      .lost = settings.real(option::lost),
      .material = settings.flag(option::material),
      .curlers = settings.flag(option::curlers),
      .max_clusters = static_cast<std::size_t>(settings.integer(max_clusters)),
      .decays = static_cast<u32>(settings.integer(option::decays)),
      .cosmics = static_cast<u32>(settings.integer(option::cosmics))};
}

FrameOptions frame_options(const Settings& settings) {
  FrameOptions options{
      .collision = simulation_options(settings),
      .rate = settings.real(option::rate),
      .length = static_cast<u32>(settings.integer(option::frame_length)),
      .start = static_cast<u32>(settings.integer(option::frame_start)),
      .readout = {settings.real(option::time_bin), settings.real(option::drift_velocity)}};
  options.collision.species = species_of(settings, mixed_species());
  return options;
}

Imperfections imperfections_of(const Settings& settings) {
  return {.bz = field_of(settings),
          .field_sag = settings.real(option::field_sag),
          .distortion = settings.real(option::distortion),
          .gain_spread = settings.real(option::gain_spread),
          .dead_pads = settings.real(option::dead_pads)};
}

}  // namespace gpureco::tpc::app
