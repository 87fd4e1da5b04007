// The CSV files that we write. A float gets the shortest text that reads back to the same bits, in
// any locale, so equal results are equal files.
#pragma once

#include <span>
#include <string>

#include "Kernels/Tpc/tracking.hpp"
#include "Standalone/input/input_event.hpp"
#include "Standalone/output/fingerprint.hpp"
#include "Standalone/simulation/simulation.hpp"

namespace gpureco::standalone {

/// Returns the fingerprint of the file.
Fingerprint write_tracks(const std::string& path, const tpc::Tracks& tracks, const ClusterIds& ids);

void write_clusters(const std::string& path, std::span<const tpc::Cluster> clusters);

/// One line for each cluster: its particle's number, from 1, or 0 for noise.
void write_labels(const std::string& path, const Truth& truth);
void write_particles(const std::string& path, const Truth& truth);

}  // namespace gpureco::standalone
