// From the clusters of any source to those that the tracker gets.
#pragma once

#include <string>
#include <vector>

#include "Kernels/Tpc/detector.hpp"
#include "Standalone/input/input_event.hpp"

namespace gpureco::standalone {

/// Fills in sectors and rows, and leaves out strays and exact duplicates. Throws an error of the
/// kind `input` if the clusters do not belong to this detector. `place` names them in messages.
InputEvent prepare_event(std::vector<tpc::Cluster> clusters, const tpc::Detector& detector,
                         const std::string& place);

}  // namespace gpureco::standalone
