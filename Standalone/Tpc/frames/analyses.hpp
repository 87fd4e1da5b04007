// What a run finds out about its frames: their plausibility, QA and the report's display.
#pragma once

#include "Kernels/Tpc/calibration.hpp"
#include "Standalone/Runner/workflow.hpp"

namespace gpureco::tpc::app {

/// For inputs that hold a `FrameInput`. The page is `display_page()`, as for events.
std::vector<std::unique_ptr<runner::Analysis>> frame_analyses(const Detector& detector,
                                                              const Calibration& calibration,
                                                              const Settings& settings,
                                                              const runner::Wanted& wanted);

}  // namespace gpureco::tpc::app
