// The outputs of `gpureco run`.
#pragma once

#include "Standalone/cli/command.hpp"
#include "Standalone/run/observer.hpp"

namespace gpureco::standalone {

/// Those that the settings ask for, in the order in which they are told.
Observers make_observers(const Invocation& invocation);

/// The settings for the tracker: a trace needs `timers = trace`.
Settings as_observers_need(Settings settings);

}  // namespace gpureco::standalone
