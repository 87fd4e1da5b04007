// The settings that every program of the runner has.
#pragma once

#include "Standalone/Runner/setting.hpp"

namespace gpureco::runner::option {

constexpr double most_events = 1e9;

inline constexpr Setting first =
    integer("input.first", "first", "0", 0, most_events, "The first event to take, counted from 0");
inline constexpr Setting count =
    integer("input.count", "count", "0", 0, most_events,
            "The number of events. 0 takes all that there are, or generates one");
inline constexpr Setting simulate = integer("input.simulate", "simulate", "0", 0, 1e7,
                                            "Simulate this many events, in place of files");
inline constexpr Setting preload =
    flag("input.preload", "preload", "false", "Read all events before the first one runs");
inline constexpr Setting event_column =
    text("input.event_column", "event-column", "",
         "The columns that tell the events of one file apart, as run,event; or none");

inline constexpr Setting output =
    text("output.path", "output", "",
         "A folder for the results, or an .h5 file. For tune, the settings file");
inline constexpr Setting json = text("output.json", "json", "", "The file for the JSON report");
inline constexpr Setting qa =
    flag("output.qa", "qa", "false", "Compare the results with the truth of simulated events");
inline constexpr Setting report =
    text("output.report", "report", "", "The file for the report as an HTML page");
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

inline constexpr Setting check_part{
    .key = "check.part",
    .type = SettingType::choice,
    .preset = "all",
    .help = "Run only this part of check, on one device and in this process, as for a debugger",
    .choices = "all|proof|streams|speed"};

inline constexpr Setting seed =
    integer("simulation.seed", "seed", "1", 0, 1e15, "Of the first event. Each next one adds 1");

inline constexpr Setting table[] = {
    first, count, simulate, preload,  event_column, output, json,        qa,      report,     trace,
    quiet, runs,  warmup,   duration, resume,       mpi,    faulty_rank, against, check_part, seed};

}  // namespace gpureco::runner::option
