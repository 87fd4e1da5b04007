// What a run can tell of its tracks without any truth.
#pragma once

#include "Kernels/Tpc/tracking.hpp"
#include "Standalone/Runner/workflow.hpp"
#include "Standalone/Tpc/qa/frame_view.hpp"

namespace gpureco::tpc::app {

/// Gives the reports the detector, the field, chi2/ndf and the share of clusters on tracks, and
/// warns where those two say that the detector is not as described. docs/reports.md has the limits.
std::unique_ptr<runner::Analysis> make_plausibility(const Detector& detector, double bz, Logger log,
                                                    ViewOf view_of = {});

}  // namespace gpureco::tpc::app
