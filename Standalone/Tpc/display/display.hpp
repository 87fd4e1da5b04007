// The event display and the plots of QA, in the HTML report.
#pragma once

#include "Kernels/Tpc/detector.hpp"
#include "Standalone/Runner/workflow.hpp"

namespace gpureco::tpc::app {

runner::Page display_page();

/// Keeps the first events that finish, up to so many clusters.
std::unique_ptr<runner::Analysis> make_display(const Detector& detector, std::size_t max_clusters);

}  // namespace gpureco::tpc::app
