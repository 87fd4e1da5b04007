// QA as a part of a run.
#pragma once

#include <memory>

#include "Base/log.hpp"
#include "Standalone/run/observer.hpp"

namespace gpureco::standalone::qa {

/// Fills `RunReport::qa`. Truth that cannot be read is an error that leaves the event its tracks.
/// With --qa, events that have none get a warning.
std::unique_ptr<RunObserver> make_observer(Logger log, const Settings& settings);

}  // namespace gpureco::standalone::qa
