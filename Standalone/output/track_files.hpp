// The tracks of a run, as a folder of CSV files or one HDF5 file, and what --resume finds there.
#pragma once

#include "Standalone/cli/command.hpp"
#include "Standalone/run/observer.hpp"

namespace gpureco::standalone {

/// For the setting `output.path`.
std::unique_ptr<RunObserver> make_track_files(const Invocation& invocation);

/// "FOLDER/NAME.tracks.csv"
std::string tracks_path(const std::string& folder, const std::string& name);

}  // namespace gpureco::standalone
