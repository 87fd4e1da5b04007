// The ICD loader passes over a driver that does not load, and says nothing.
#pragma once

#include <string>
#include <vector>

namespace gpureco::opencl {

/// For each driver that is registered but not loaded, a sentence with the cause and its cure.
/// Call it after the loader has listed its platforms.
std::vector<std::string> why_drivers_are_absent();

}  // namespace gpureco::opencl
