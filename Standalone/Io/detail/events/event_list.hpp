// From the paths on a command line to the events of a run.
#pragma once

#include "Standalone/Io/detail/events/file_names.hpp"

namespace gpureco::io::detail {

/// The events of these files and folders, each with a name of its own; "-" is standard input.
/// What cannot be read becomes a source that throws when it is read, so that the rest still runs.
std::vector<Source> list_events(std::span<const std::string> paths, const ReadOptions& options,
                                const Logger& log);

/// The first event of a name keeps it; the others get "-2" and so on.
void make_names_distinct(std::span<Source> events, const Logger& log);

/// For a report or a settings file: throws a usage error if it would replace a file of events, as
/// after `--json events/*.csv`.
void protect_event_file(const std::string& output, const Layout& layout);

}  // namespace gpureco::io::detail
