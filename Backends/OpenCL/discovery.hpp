// Asks every platform for its devices.
#pragma once

#include <vector>

#include "Backends/OpenCL/api.hpp"
#include "Backends/OpenCL/device_facts.hpp"

namespace gpureco::opencl {

struct FoundDevice {
  cl_platform_id platform = nullptr;
  cl_device_id handle = nullptr;
  DeviceFacts facts;
};

/// A platform or device that fails hides no other. With no device at all, it throws and says why.
std::vector<FoundDevice> discover_devices(const Logger& log);

}  // namespace gpureco::opencl
