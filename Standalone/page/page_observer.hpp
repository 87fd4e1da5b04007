// The HTML report as a part of a run.
#pragma once

#include <memory>
#include <string>

#include "Standalone/run/observer.hpp"

namespace gpureco::standalone::page {

/// Keeps the first events that finish for the display, within a bounded memory.
std::unique_ptr<RunObserver> make_observer(std::string path, const Settings& settings);

}  // namespace gpureco::standalone::page
