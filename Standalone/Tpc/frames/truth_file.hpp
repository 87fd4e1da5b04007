// The truth of a frame as an HDF5 file. docs/reports.md describes it.
#pragma once

#include <string_view>

#include "Standalone/Tpc/simulation/frame_simulation.hpp"

namespace gpureco::tpc::app {

constexpr std::string_view truth_ending = ".truth.h5";

/// The file appears whole or not at all.
void write_truth(const std::string& path, const FrameTruth& truth);

/// What QA needs of it. Errors are of the kind `input`, and name the file, the column and the row.
FrameTruth read_truth(const std::string& path, const Detector& detector);

}  // namespace gpureco::tpc::app
