// The tables of the TPC's files. docs/input.md and docs/command-line.md describe the columns.
#pragma once

#include <memory>

#include "Kernels/Tpc/tracking.hpp"
#include "Standalone/Io/format.hpp"
#include "Standalone/Tpc/formats/preparation.hpp"

namespace gpureco::tpc::app {

/// Clusters, tracks, and labels and particles as the truth; of any detector.
io::Layout layout();

/// Takes only this detector's sectors and rows.
io::TableFormat cluster_format(std::shared_ptr<const Detector> detector);

io::Table cluster_table(std::span<const Cluster> clusters);
/// All columns of a track file but the ids.
io::Table fitted_columns(std::span<const Track> tracks);
io::Table track_table(const Tracks& tracks, const ClusterIds& ids);
/// The tracks must have been refitted.
io::Table residual_table(const Tracks& tracks, const ClusterIds& ids);

/// From that row on. A sector or row that the table lacks is `not_given`.
std::vector<Cluster> clusters_in(const io::Table& table, std::size_t first = 0);

}  // namespace gpureco::tpc::app
