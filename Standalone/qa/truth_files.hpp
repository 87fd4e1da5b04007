// The truth of an event that comes from a file. docs/reports.md describes the two tables.
#pragma once

#include <optional>
#include <string>

#include "Standalone/input/input_event.hpp"
#include "Standalone/simulation/simulation.hpp"

namespace gpureco::standalone::qa {

/// Fields that differ by less are the same, as a file may have few digits; tesla.
constexpr double field_tolerance = 1e-5;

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

/// That of its first particle, tesla, if it has one.
std::optional<double> read_field(const TruthFiles& files);

/// Of an event of an HDF5 file, if that has its tables `labels` and `particles`.
std::optional<Truth> read_packed_truth(const EventEntry& entry, std::size_t clusters);

}  // namespace gpureco::standalone::qa
