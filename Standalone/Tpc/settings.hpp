// The settings of the program `gpureco`, beside those of the runner and the tracker.
#pragma once

#include "Standalone/Runner/setting.hpp"
#include "Standalone/Tpc/simulation/simulation.hpp"

namespace gpureco::tpc::app {
namespace option {

using runner::option::flag, runner::option::integer, runner::option::real, runner::option::text;

inline constexpr Setting detector =
    text("input.detector", "detector", "alice-run3", "alice-run1, alice-run3 or a detector file");
inline constexpr Setting report_clusters =
    integer("output.report_clusters", "", "2000000", 1000, 2e7,
            "The display holds this many clusters, and thins a larger event");

inline constexpr Setting particles = integer("simulation.particles", "particles", "100", 0, 200'000,
                                             "Charged particles in an event");
inline constexpr Setting collisions = integer("simulation.collisions", "pile-up", "1", 1, 10'000,
                                              "Collisions that share an event's particles");
inline constexpr Setting vertex_spread =
    real("simulation.vertex_spread", "", "5", 0, 1000, "Standard deviation of a collision's z, cm");
inline constexpr Setting species =
    text("simulation.species", "species", "pion",
         "Any of electron,muon,pion,kaon,proton. A name given twice is twice as likely");
inline constexpr Setting spectrum{.key = "simulation.spectrum",
                                  .type = SettingType::choice,
                                  .preset = "thermal",
                                  .help = "The pT spectrum, thermal or flat",
                                  .choices = "thermal|flat",
                                  .option = "spectrum"};
inline constexpr Setting mean_pt = real("simulation.mean_pt", "mean-pt", "0.6", 0.01, 1000,
                                        "Mean pT of the thermal spectrum, GeV/c");
inline constexpr Setting min_pt =
    real("simulation.min_pt", "", "0.1", 0.01, 1000, "Lowest pT of a particle, GeV/c");
inline constexpr Setting max_pt =
    real("simulation.max_pt", "", "10", 0.01, 1000, "Highest pT of a particle, GeV/c");
inline constexpr Setting max_eta =
    real("simulation.max_eta", "", "0.9", 0, 5, "Particles are uniform in eta up to this");
inline constexpr Setting secondaries = real("simulation.secondaries", "secondaries", "0.1", 0, 1,
                                            "The share of particles born away from the vertex");
inline constexpr Setting noise =
    real("simulation.noise", "noise", "0.1", 0, 100, "Noise clusters per cluster of a particle");
inline constexpr Setting lost =
    real("simulation.lost", "", "0.03", 0, 1, "The share of clusters that are lost");
inline constexpr Setting material =
    flag("simulation.material", "", "true", "Multiple scattering and ionisation loss");
inline constexpr Setting curlers =
    flag("simulation.curlers", "curlers", "false", "Follow particles after they turn inward");

inline constexpr Setting simulation[] = {particles, collisions, vertex_spread, species, spectrum,
                                         mean_pt,   min_pt,     max_pt,        max_eta, secondaries,
                                         noise,     lost,       material,      curlers};

}  // namespace option

/// The tracker's field, tesla.
double field_of(const Settings& settings);

SimulationOptions simulation_options(const Settings& settings);

}  // namespace gpureco::tpc::app
