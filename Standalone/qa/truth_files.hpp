// The truth of an event that comes from a file. docs/seeing.md describes the two tables.
#pragma once

#include <optional>
#include <string>

#include "Standalone/input/input_event.hpp"
#include "Standalone/simulation/simulation.hpp"

namespace gpureco::standalone::qa {

struct TruthFiles {
  std::string labels;
  std::string particles;
};

/// In a folder "truth" beside the event's file, or beside the folder of that file. Empty if
/// neither of the two files is there.
std::optional<TruthFiles> find_truth(const EventEntry& entry);

/// `clusters` is the number of rows of the event. Errors are of the kind `input`, and name the
/// file, the line and the cause.
Truth read_truth(const TruthFiles& files, std::size_t clusters);

/// Of an event of an HDF5 file, if that has its tables `labels` and `particles`.
std::optional<Truth> read_packed_truth(const EventEntry& entry, std::size_t clusters);

}  // namespace gpureco::standalone::qa
