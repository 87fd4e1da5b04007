// What a driver says of a device, as plain data, and the decisions that follow from it alone.
#pragma once

#include <string>
#include <string_view>

#include "Base/backend.hpp"

namespace gpureco::opencl {

struct DeviceFacts {
  unsigned platform_index = 0;
  unsigned device_index = 0;
  std::string platform;
  std::string name;
  std::string version;  ///< As "OpenCL 3.0 CUDA".
  std::string driver_version;
  std::string il_versions;  ///< As "SPIR-V_1.0 SPIR-V_1.2"; empty without IL.
  std::string uuid;         ///< This and the next are as in DeviceInfo.
  std::string pci_address;
  DeviceKind kind = DeviceKind::gpu;
  u32 vendor_id = 0;
  u32 compute_units = 1;
  u32 clock_mhz = 0;
  u32 vector_width = 1;  ///< Native, in floats.
  u32 address_bits = 64;
  u64 memory_bytes = 0;
  u64 max_allocation = 0;
  u64 max_constant_bytes = 0;
  u64 alignment = 0;  ///< Of a sub-buffer, in bytes.
  bool available = true;
  bool little_endian = true;
  bool has_compiler = true;
  bool lacks_linker = false;  ///< Of PoCL on a CPU, which runs the system's `ld`.
  bool divides_exactly = true;
  bool keeps_denormals = true;
  std::string failure;  ///< Of a query. The facts that come after it are not known.
};

/// The settings that rule devices out.
struct DeviceFilter {
  std::string platform;
  bool needs_spirv = false;
};

/// Whether a text such as "OpenCL 1.2 pocl" names this version or a later one.
bool is_at_least(std::string_view version, unsigned major, unsigned minor);

/// Why the device cannot be used; empty if it can.
std::string why_unusable(const DeviceFacts& facts, const DeviceFilter& filter);

double estimated_speed(const DeviceFacts& facts);

std::string device_id(const DeviceFacts& facts);
DeviceInfo describe_device(const DeviceFacts& facts, const DeviceFilter& filter);

}  // namespace gpureco::opencl
