#pragma once

#include "Standalone/Runner/command.hpp"

namespace gpureco::tpc::app {

/// The command `calibrate`. The session's settings must have tpc.refit on.
bool calibrate(runner::Session& session);

}  // namespace gpureco::tpc::app
