// A barrel of modules, and events on any geometry, for those who have no data.
#pragma once

#include "Standalone/Io/table.hpp"
#include "kernels/types.h"

namespace pixels {

std::vector<Placement> toy_barrel();

/// Each particle fires a short line of pixels, somewhere on some module.
gpureco::io::Table toy_event(std::span<const Placement> modules, std::size_t particles,
                             std::uint64_t seed);

}  // namespace pixels
