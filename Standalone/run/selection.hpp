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

/// From the paths or --simulate, cut by --first and --count, and read now with --preload.
Selection select_events(const Invocation& invocation);

/// Loads the events now. One that cannot be read keeps its error for when it is asked for.
void preload(std::span<EventEntry> entries);

}  // namespace gpureco::standalone
