// The event display and the plots of QA, in the HTML report.
#pragma once

#include "Kernels/Tpc/calibration.hpp"
#include "Standalone/Runner/workflow.hpp"
#include "Standalone/Tpc/qa/frame_view.hpp"

namespace gpureco::tpc::app {

runner::Page display_page();

/// Keeps the first events that finish, up to so many clusters.
std::unique_ptr<runner::Analysis> make_display(const Detector& detector, std::size_t max_clusters);
/// The same for frames, whose clusters it corrects.
std::unique_ptr<runner::Analysis> make_display(const Detector& detector, std::size_t max_clusters,
                                               Correction correction, ViewOf view_of);

}  // namespace gpureco::tpc::app
