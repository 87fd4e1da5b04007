// The truth of an event as two tables. docs/reports.md describes them.
#pragma once

#include "Standalone/Io/format.hpp"
#include "Standalone/Tpc/simulation/simulation.hpp"

namespace gpureco::tpc::app {

/// Labels, then particles.
std::vector<io::TableFormat> truth_formats();

std::vector<io::Table> truth_tables(const Truth& truth);

/// `clusters` is the number of rows of the event. Errors are of the kind `input`, and name the
/// file, the line and the cause.
Truth truth_from(const std::vector<io::Table>& tables, std::size_t clusters);

}  // namespace gpureco::tpc::app
