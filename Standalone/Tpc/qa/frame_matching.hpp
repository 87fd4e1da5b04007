// Compares a frame's clusters and tracks with its truth. docs/reports.md gives the definitions.
#pragma once

#include "Standalone/Tpc/qa/frame_view.hpp"
#include "Standalone/Tpc/qa/matching.hpp"

namespace gpureco::tpc::app {

/// The momenta at which dE/dx is judged, GeV/c: pions ionise least there.
constexpr double min_dedx_momentum = 0.35, max_dedx_momentum = 0.75;

/// The clusters may come in any order. The truth's indices must be valid.
Tally tally_frame(const FrameView& frame, const FrameTruth& truth, const Detector& detector);

}  // namespace gpureco::tpc::app
