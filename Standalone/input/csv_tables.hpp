// CSV files as tables that keep every row and column, for `gpureco convert`.
#pragma once

#include "Standalone/input/csv_events.hpp"
#include "Standalone/input/table.hpp"

namespace gpureco::standalone {

struct ClusterTable {
  std::string name;  ///< As `csv_events` would give it.
  Table table;
};

/// The events of a file, with their strays and duplicates. `options.detector` may be null; then any
/// sector and row pass.
std::vector<ClusterTable> read_cluster_tables(LineReader lines, const std::string& name,
                                              const InputOptions& options);

/// Its column `cluster_ids` stays text.
Table read_track_table(LineReader lines);

/// Of labels or particles.
Table read_truth_table(LineReader lines);

/// As a CSV file that reads back to the same values.
std::string csv_text(const Table& table);

}  // namespace gpureco::standalone
