// The events that a command is to work on.
#pragma once

#include <vector>

#include "Standalone/cli/command.hpp"
#include "Standalone/input/csv_events.hpp"

namespace gpureco::standalone {

struct Selection {
  InputOptions options;
  std::vector<EventEntry> entries;  ///< Never empty.
  std::vector<std::string> inputs;  ///< Every file named or found, which no output may replace.
};

/// From the paths or --simulate, cut by --first and --count.
Selection select_events(const Invocation& invocation);

/// An event for each path, which cannot be loaded: for the report of a run that is interrupted
/// while `select_events` reads.
Selection unread_paths(const Invocation& invocation);

/// With --preload, loads the events now. One that cannot be read keeps its error for when it is
/// asked for.
void preload(std::span<EventEntry> entries, const Invocation& invocation);

}  // namespace gpureco::standalone
