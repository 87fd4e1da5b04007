// The outputs of the command `run`.
#pragma once

#include "Standalone/Runner/detail/cli/invocation.hpp"
#include "Standalone/Runner/detail/run/observer.hpp"

namespace gpureco::runner::detail {

/// Those that the settings ask for, in the order in which they are told.
Observers make_observers(const Invocation& invocation, const Workflow& workflow);

/// The settings for the device: a trace needs `timers = trace`.
Settings as_observers_need(Settings settings);

/// Whether events written to this path become an HDF5 file, and not a folder of CSV files. Throws a
/// usage error for a name such as out.root, which promises neither.
bool is_hdf5_target(const std::string& path);

}  // namespace gpureco::runner::detail
