// The settings of the program `gpureco`, beside those of the runner and the tracker.
#pragma once

#include "Standalone/Runner/setting.hpp"
#include "Standalone/Tpc/simulation/frame_simulation.hpp"

namespace gpureco::tpc::app {
namespace option {

using runner::option::flag, runner::option::integer, runner::option::real, runner::option::text;

inline constexpr Setting detector =
    text("input.detector", "detector", "alice-run3", "alice-run1, alice-run3 or a detector file");
inline constexpr Setting calibration =
    text("input.calibration", "calibration", "",
         "The file of field map, drift correction and pad gains");
inline constexpr Setting files[] = {detector, calibration};

inline constexpr Setting frames =
    flag("input.frames", "frames", "false",
         "Work on time frames, not triggered events. Files such as NAME.digits.h5 imply it");
inline constexpr Setting from{.key = "input.from",
                              .type = SettingType::choice,
                              .preset = "auto",
                              .help = "Take time frames from their digits or their clusters",
                              .choices = "auto|digits|clusters",
                              .option = "from"};
inline constexpr Setting max_digits = integer("input.max_digits", "", "2000000000", 1, 4e9,
                                              "A time frame with more digits is refused");
inline constexpr Setting max_frame_clusters =
    integer("input.max_frame_clusters", "", "200000000", 1, 1e9,
            "A time frame with more clusters in its file is refused");
inline constexpr Setting calibration_seed =
    integer("simulation.calibration_seed", "", "1", 0, 1e15,
            "Of the calibration that generate makes up for time frames");
inline constexpr Setting of_frames[] = {frames, from, max_digits, max_frame_clusters,
                                        calibration_seed};

inline constexpr Setting report_clusters =
    integer("output.report_clusters", "", "2000000", 1000, 2e7,
            "The display holds this many clusters, and thins a larger event");

inline constexpr Setting particles =
    integer("simulation.particles", "particles", "100", 0, 200'000,
            "Charged particles in an event; in a frame, the mean of a collision");
inline constexpr Setting collisions = integer("simulation.collisions", "pile-up", "1", 1, 10'000,
                                              "Collisions that share an event's particles");
inline constexpr Setting vertex_spread =
    real("simulation.vertex_spread", "", "5", 0, 1000, "Standard deviation of a collision's z, cm");
inline constexpr Setting species =
    text("simulation.species", "species", "auto",
         "Any of electron,muon,pion,kaon,proton. A name given twice is twice as likely. auto is "
         "pions in an event, and a mixture in a frame");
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
inline constexpr Setting decays = integer("simulation.decays", "decays", "0", 0, 100'000,
                                          "K0s that decay to two pions, beside the particles");
inline constexpr Setting cosmics =
    integer("simulation.cosmics", "cosmics", "0", 0, 100'000,
            "Muons from above that cross the whole detector, in an event or a frame");

inline constexpr Setting rate =
    real("simulation.rate", "rate", "100", 0, 100'000, "Collisions in a frame, kHz");
inline constexpr Setting frame_length = integer("simulation.frame_length", "frame-length", "1000",
                                                1, longest_simulated_frame, "Time bins in a frame");
inline constexpr Setting frame_start =
    integer("simulation.frame_start", "", "0", 0, 4'294'967'295, "A frame's first time bin");
inline constexpr Setting time_bin =
    real("simulation.time_bin", "", "0.2", 0.001, 10, "A frame's time bin, us");
inline constexpr Setting drift_velocity =
    real("simulation.drift_velocity", "", "2.58", 0.01, 100, "A frame's drift velocity, cm/us");
inline constexpr Setting field_sag =
    real("simulation.field_sag", "", "0.03", 0, 0.3,
         "In a simulated calibration: the share by which Bz falls along the axis");
inline constexpr Setting distortion =
    real("simulation.distortion", "", "0.05", 0, 0.1,
         "Likewise: the largest drift distortion, over the first row's radius");
inline constexpr Setting gain_spread = real("simulation.gain_spread", "", "0.07", 0, 0.5,
                                            "Likewise: the relative spread of the pads' gains");
inline constexpr Setting dead_pads =
    real("simulation.dead_pads", "", "0.005", 0, 1, "Likewise: the share of pads that are dead");

inline constexpr Setting simulation[] = {
    particles, collisions, vertex_spread, species,      spectrum,    mean_pt,  min_pt,
    max_pt,    max_eta,    secondaries,   noise,        lost,        material, curlers,
    decays,    cosmics,    rate,          frame_length, frame_start, time_bin, drift_velocity,
    field_sag, distortion, gain_spread,   dead_pads};

}  // namespace option

/// The tracker's field, tesla.
double field_of(const Settings& settings);

SimulationOptions simulation_options(const Settings& settings);
FrameOptions frame_options(const Settings& settings);
Imperfections imperfections_of(const Settings& settings);

}  // namespace gpureco::tpc::app
