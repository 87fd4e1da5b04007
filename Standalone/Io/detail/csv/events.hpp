// CSV files as a source of events.
#pragma once

#include "Standalone/Io/detail/columns/read_options.hpp"
#include "Standalone/Io/detail/text/line_reader.hpp"

namespace gpureco::io::detail {

/// The events of a file: one called `name`, or "name_EVENT" for each of several that its columns
/// tell apart. A file without such columns is read at its turn; one with them, or one that can be
/// read only once, is read now. Throws if the file as a whole is unusable.
std::vector<Source> csv_events(const std::string& path, const std::string& name,
                               const SharedOptions& options);

/// The same for a text that is read now.
std::vector<Source> csv_events(LineReader lines, const std::string& name,
                               const ReadOptions& options);

}  // namespace gpureco::io::detail
