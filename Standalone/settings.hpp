// The settings of the binary, beside those of the library.
#pragma once

#include <vector>

#include "Base/settings.hpp"
#include "Standalone/input/csv_events.hpp"
#include "Standalone/simulation/simulation.hpp"

namespace gpureco::standalone {
namespace option {

constexpr double most_events = 1e9;

constexpr Setting text(std::string_view key, std::string_view name, std::string_view preset,
                       std::string_view help) {
  return {.key = key, .preset = preset, .help = help, .option = name};
}

constexpr Setting flag(std::string_view key, std::string_view name, std::string_view preset,
                       std::string_view help) {
  return {.key = key, .type = SettingType::flag, .preset = preset, .help = help, .option = name};
}

constexpr Setting integer(std::string_view key, std::string_view name, std::string_view preset,
                          double low, double high, std::string_view help) {
  return {key, SettingType::integer, preset, help, low, high, {}, name};
}

constexpr Setting real(std::string_view key, std::string_view name, std::string_view preset,
                       double low, double high, std::string_view help) {
  return {key, SettingType::real, preset, help, low, high, {}, name};
}

inline constexpr Setting detector =
    text("input.detector", "detector", "alice-run3", "alice-run1, alice-run3 or a detector file");
inline constexpr Setting first =
    integer("input.first", "first", "0", 0, most_events, "The first event to take, counted from 0");
inline constexpr Setting count =
    integer("input.count", "count", "0", 0, most_events,
            "The number of events. 0 takes all that there are, or generates one");
inline constexpr Setting simulate = integer("input.simulate", "simulate", "0", 0, 1e7,
                                            "Simulate this many events, in place of files");
inline constexpr Setting preload =
    flag("input.preload", "preload", "false", "Read all events before the first one runs");
inline constexpr Setting max_clusters = integer("input.max_clusters", "", "20000000", 1, 1 << 26,
                                                "An event with more clusters is refused");

inline constexpr Setting output =
    text("output.path", "output", "",
         "A folder for NAME.tracks.csv, or an .h5 file. For tune, the settings file");
inline constexpr Setting json = text("output.json", "json", "", "The file for the JSON report");
inline constexpr Setting qa =
    flag("output.qa", "qa", "false", "Compare the tracks with the truth of simulated events");
inline constexpr Setting report =
    text("output.report", "report", "", "The file for an HTML page with an event display");
inline constexpr Setting report_clusters =
    integer("output.report_clusters", "", "2000000", 1000, 2e7,
            "The display holds this many clusters, and thins a larger event");
inline constexpr Setting trace =
    text("output.trace", "trace", "", "The file for a timeline that Perfetto opens");
inline constexpr Setting quiet =
    flag("output.quiet", "quiet", "false", "Print warnings and errors only");

inline constexpr Setting runs =
    integer("run.runs", "runs", "1", 1, 1e9, "Timed runs of each event, after a warm-up run");
inline constexpr Setting warmup =
    integer("run.warmup", "warmup", "1", 0, 1e6,
            "Untimed runs of each event. There are none unless this or run.runs is given");
inline constexpr Setting duration =
    real("run.duration", "duration", "0", 0, 1e8,
         "Go round the events for this many seconds. 0 takes each once");

inline constexpr Setting resume =
    flag("run.resume", "resume", "false",
         "Skip events whose output is complete, and of the same input and physics settings");
inline constexpr Setting mpi =
    flag("run.mpi", "", "true", "Share the events with the other processes of mpirun or srun");
inline constexpr Setting faulty_rank =
    integer("run.faulty_rank", "", "0", 0, 1e9,
            "In a job, --inject-fault hits the first event of this rank");

inline constexpr Setting against =
    text("compare.against", "against", "",
         "The second side: a backend, a settings file, or a list of KEY=VALUE with commas; "
         "by default opencl, or cpu if the first side is not cpu");

inline constexpr Setting seed =
    integer("simulation.seed", "seed", "1", 0, 1e15, "Of the first event. Each next one adds 1");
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

}  // namespace option

/// Of the binary alone.
std::vector<SettingsTable> binary_tables();
/// Of Base, the backends and the tracker.
std::vector<SettingsTable> library_tables();
/// The library's, and then the binary's.
std::vector<SettingsTable> all_tables();

/// Those that decide the tracks: the detector and the tracker's.
std::vector<Setting> physics_settings();
/// Those that decide a simulated event, besides the detector and the field.
std::vector<Setting> simulation_settings();

/// The effective values of these settings alone, as a file for --config.
std::string ini_of(const Settings& settings, SettingsTable table);

/// One text for all spellings of a value.
std::string canonical_value(const Settings& settings, const Setting& setting);

bool is_given(const Settings& settings, const Setting& setting);

/// The tracker's field, tesla.
double field_of(const Settings& settings);

InputOptions input_options(const Settings& settings);
SimulationOptions simulation_options(const Settings& settings);

/// The parts of "a,b", without the blanks around them.
std::vector<std::string> split_list(std::string_view list);

}  // namespace gpureco::standalone
