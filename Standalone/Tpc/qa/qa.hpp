// QA as a part of a run.
#pragma once

#include "Kernels/Tpc/tracking.hpp"
#include "Standalone/Runner/workflow.hpp"
#include "Standalone/Tpc/qa/frame_view.hpp"

namespace gpureco::tpc::app {

/// Fields that differ by less are the same, as a file may have few digits; tesla.
constexpr double field_tolerance = 1e-5;

/// Truth that cannot be read is an error that leaves the event its tracks. With --qa, events that
/// have none get a warning.
std::unique_ptr<runner::Analysis> make_qa(const Detector& detector, double bz,
                                          const runner::Wanted& wanted, ViewOf view_of = {});

}  // namespace gpureco::tpc::app
