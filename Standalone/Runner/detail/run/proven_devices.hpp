// The way to a device that is safe to open: its other program, the next device, and the CPU.
#pragma once

#include "Standalone/Runner/detail/cli/invocation.hpp"

namespace gpureco::runner::detail {

/// Settings with which a Reconstruction opens only devices that have given their proof in another
/// process, now or in an earlier run. They differ from the given ones only where they have to.
/// With a `turn`, as for the ranks of a node, it takes that one of the devices that are equals.
Settings with_proven_devices(const Invocation& invocation, const Settings& settings,
                             std::optional<unsigned> turn);

}  // namespace gpureco::runner::detail
