// What a process makes of having been started as one of several.
#pragma once

#include <optional>

#include "Standalone/Runner/detail/cli/invocation.hpp"
#include "Standalone/Runner/detail/ranks/network.hpp"

namespace gpureco::runner::detail {

/// As mpirun or srun says in the environment; 1 without them, or with `run.mpi` off.
int launched_ranks(const Settings& settings);

/// Throws a usage error that says how to start them.
[[noreturn]] void refuse_unjoined(int ranks);

/// Which of its node's devices a rank takes; none if it is alone there.
std::optional<unsigned> turn_of(const Place& place);

/// A rank's share of its node's cores, within those that it is bound to.
unsigned threads_for(const Place& place, unsigned node_cores, unsigned own_cores);

/// With this rank's threads, where the user has left them open.
Settings settings_for_rank(const Place& place, Settings settings);

/// Names the rank in each message. Only the first rank tells of more than warnings and errors.
Logger logger_for_rank(const Place& place, const Logger& log);

}  // namespace gpureco::runner::detail
