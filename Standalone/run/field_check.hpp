// The clusters do not show the field, so with the wrong one the momenta would be wrong in silence.
#pragma once

#include <span>

#include "Base/log.hpp"
#include "Base/settings.hpp"
#include "Standalone/input/input_event.hpp"

namespace gpureco::standalone {

/// Warns once for each HDF5 file and folder whose settings or truth give another field than --bz.
void warn_of_other_fields(std::span<const EventEntry> entries, const Settings& settings,
                          const Logger& log);

}  // namespace gpureco::standalone
