// QA as a part of a run.
#pragma once

#include <memory>

#include "Base/log.hpp"
#include "Standalone/run/observer.hpp"

namespace gpureco::standalone::qa {

/// Fills `RunReport::qa`. Truth that cannot be read is an error that leaves the event its tracks.
/// With `needs_truth`, events that have none get a warning.
std::unique_ptr<RunObserver> make_observer(Logger log, bool needs_truth);

}  // namespace gpureco::standalone::qa
