// From the paths on a command line to the events of a run.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "Base/log.hpp"
#include "Standalone/input/csv_events.hpp"
#include "Standalone/simulation/simulation.hpp"

namespace gpureco::standalone {

enum class FileKind {
  table,   ///< Meant as one of clusters, so it is an error if it is none.
  text,    ///< Perhaps a table, perhaps a README.
  tracks,  ///< NAME.tracks.csv
  hdf5,
  other,
};

struct FileName {
  std::string stem;
  FileKind kind = FileKind::other;
};

FileName classify(const std::string& path);

/// Whether there is a file of clusters, tracks or truth at this path, be it readable or not.
bool is_event_file(const std::string& path);

/// All but its subfolders, in natural order.
std::vector<std::string> files_in(const std::string& folder);

/// The events of these files and folders, each with a name of its own; "-" is standard input.
/// What cannot be read becomes an entry that throws when it is loaded, so that the rest still runs.
std::vector<EventEntry> list_events(std::span<const std::string> paths, const InputOptions& options,
                                    const Logger& log);

/// The warning for an event of `file` whose name is taken.
std::string renaming_note(const std::string& file, const std::string& name,
                          const std::string& new_name);

/// "event1" for the seed 1, and so on.
std::vector<EventEntry> simulated_events(std::size_t count, u64 first_seed,
                                         const SimulationOptions& simulation,
                                         const InputOptions& options);

}  // namespace gpureco::standalone
