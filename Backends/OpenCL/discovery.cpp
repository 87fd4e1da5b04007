#include "Backends/OpenCL/discovery.hpp"

#include <CL/cl_ext.h>
#include <dlfcn.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <climits>
#include <cstdlib>
#include <sstream>

#include "Backends/OpenCL/absent_drivers.hpp"
#include "Backends/OpenCL/host_guard.hpp"
#include "Backends/card.hpp"

namespace gpureco::opencl {
namespace {

/// Calls `list(capacity, handles, count)` twice. The code `none` means an empty list.
template <class Handle, class List>
std::vector<Handle> list_handles(std::string_view call, cl_int none, List list) {
  cl_uint count = 0;
  const cl_int code = list(0, nullptr, &count);
  if (code == none) return {};
  check(code, call);
  std::vector<Handle> handles(count);
  if (count > 0) check(list(count, handles.data(), nullptr), call);
  return handles;
}

DeviceKind kind_of(cl_device_type type) {
  // A simulator claims every type, and is no GPU.
  if ((type & CL_DEVICE_TYPE_CPU) != 0) return DeviceKind::cpu;
  return (type & CL_DEVICE_TYPE_GPU) != 0 ? DeviceKind::gpu : DeviceKind::accelerator;
}

// Macros, so that an error names the query.
#define GR_VALUE_OF(type, name) \
  query<type>("clGetDeviceInfo(" #name ")", clGetDeviceInfo, device, name)
#define GR_TEXT_OF(name) query_text("clGetDeviceInfo(" #name ")", clGetDeviceInfo, device, name)

void read_identity(cl_device_id device, DeviceFacts& facts) {
  facts.name = GR_TEXT_OF(CL_DEVICE_NAME);
  facts.kind = kind_of(GR_VALUE_OF(cl_device_type, CL_DEVICE_TYPE));
  facts.vendor_id = GR_VALUE_OF(cl_uint, CL_DEVICE_VENDOR_ID);
  facts.version = GR_TEXT_OF(CL_DEVICE_VERSION);
  facts.driver_version = GR_TEXT_OF(CL_DRIVER_VERSION);
}

void read_abilities(cl_device_id device, DeviceFacts& facts) {
  facts.available = GR_VALUE_OF(cl_bool, CL_DEVICE_AVAILABLE) != CL_FALSE;
  facts.little_endian = GR_VALUE_OF(cl_bool, CL_DEVICE_ENDIAN_LITTLE) != CL_FALSE;
  facts.has_compiler = GR_VALUE_OF(cl_bool, CL_DEVICE_COMPILER_AVAILABLE) != CL_FALSE;
  facts.address_bits = GR_VALUE_OF(cl_uint, CL_DEVICE_ADDRESS_BITS);
  const auto floats = GR_VALUE_OF(cl_device_fp_config, CL_DEVICE_SINGLE_FP_CONFIG);
  facts.divides_exactly = (floats & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT) != 0;
  facts.keeps_denormals = (floats & CL_FP_DENORM) != 0;
}

void read_sizes(cl_device_id device, DeviceFacts& facts) {
  facts.compute_units = GR_VALUE_OF(cl_uint, CL_DEVICE_MAX_COMPUTE_UNITS);
  facts.clock_mhz = GR_VALUE_OF(cl_uint, CL_DEVICE_MAX_CLOCK_FREQUENCY);
  facts.vector_width = GR_VALUE_OF(cl_uint, CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT);
  facts.memory_bytes = GR_VALUE_OF(cl_ulong, CL_DEVICE_GLOBAL_MEM_SIZE);
  facts.max_allocation = GR_VALUE_OF(cl_ulong, CL_DEVICE_MAX_MEM_ALLOC_SIZE);
  facts.max_constant_bytes = GR_VALUE_OF(cl_ulong, CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE);
  facts.alignment = GR_VALUE_OF(cl_uint, CL_DEVICE_MEM_BASE_ADDR_ALIGN) / CHAR_BIT;
}

/// IL is optional, so a device that cannot answer still runs source.
void read_il_versions(cl_device_id device, DeviceFacts& facts, const Logger& log) {
  try {
    if (is_at_least(facts.version, 2, 1)) facts.il_versions = GR_TEXT_OF(CL_DEVICE_IL_VERSION);
  } catch (const Error& error) {
    log.debug(fmt::format("{}: {}", facts.name, error.what()));
  }
}

/// By the standard extension, or else by the one that AMD or NVIDIA had before it.
std::string read_pci_address(cl_device_id device, const std::string& extensions) {
  const auto has = [&](const char* name) { return extensions.find(name) != std::string::npos; };
  if (has("cl_khr_pci_bus_info")) {
    const auto at = GR_VALUE_OF(cl_device_pci_bus_info_khr, CL_DEVICE_PCI_BUS_INFO_KHR);
    return detail::pci_address_text(at.pci_domain, at.pci_bus, at.pci_device, at.pci_function);
  }
  if (has("cl_amd_device_attribute_query")) {
    const auto at = GR_VALUE_OF(cl_device_topology_amd, CL_DEVICE_TOPOLOGY_AMD).pcie;
    if (at.type != CL_DEVICE_TOPOLOGY_TYPE_PCIE_AMD) return {};
    return detail::pci_address_text(0, static_cast<u8>(at.bus), static_cast<u8>(at.device),
                                    static_cast<u8>(at.function));
  }
  if (!has("cl_nv_device_attribute_query")) return {};
  enum : cl_device_info { pci_bus_nv = 0x4008, pci_slot_nv, pci_domain_nv };  // In no header.
  constexpr u32 functions_per_device = 8;
  const auto slot = GR_VALUE_OF(cl_uint, pci_slot_nv);
  return detail::pci_address_text(GR_VALUE_OF(cl_uint, pci_domain_nv),
                                  GR_VALUE_OF(cl_uint, pci_bus_nv), slot / functions_per_device,
                                  slot % functions_per_device);
}

/// A device that cannot say which card it is still runs.
void read_card(cl_device_id device, DeviceFacts& facts, const Logger& log) {
  try {
    const std::string extensions = GR_TEXT_OF(CL_DEVICE_EXTENSIONS);
    if (extensions.find("cl_khr_device_uuid") != std::string::npos)
      facts.uuid = detail::uuid_text(GR_VALUE_OF(detail::Uuid, CL_DEVICE_UUID_KHR));
    facts.pci_address = read_pci_address(device, extensions);
  } catch (const Error& error) {
    log.debug(fmt::format("{}: {}", facts.name, error.what()));
  }
}

#undef GR_VALUE_OF
#undef GR_TEXT_OF

bool is_on_path(std::string_view program) {
  const char* const path = std::getenv("PATH");
  std::istringstream folders(path == nullptr ? "" : path);
  for (std::string folder; std::getline(folders, folder, ':');) {
    if (access(fmt::format("{}/{}", folder, program).c_str(), X_OK) == 0) return true;
  }
  return false;
}

/// PoCL 3.1 would abort the process at its first launch.
bool lacks_linker(const DeviceFacts& facts) {
  return facts.platform == "Portable Computing Language" && facts.kind == DeviceKind::cpu &&
         !is_on_path("ld");
}

void read_facts(FoundDevice& device, const Logger& log) {
  try {
    device.facts.platform = query_text("clGetPlatformInfo(CL_PLATFORM_NAME)", clGetPlatformInfo,
                                       device.platform, CL_PLATFORM_NAME);
    read_identity(device.handle, device.facts);
    read_abilities(device.handle, device.facts);
    read_sizes(device.handle, device.facts);
    read_il_versions(device.handle, device.facts, log);
    read_card(device.handle, device.facts, log);
    device.facts.lacks_linker = lacks_linker(device.facts);
  } catch (const Error& error) {
    device.facts.failure = error.what();
  }
}

void add_devices(cl_platform_id platform, unsigned platform_index, std::vector<FoundDevice>& found,
                 const Logger& log) {
  const auto handles = list_handles<cl_device_id>(
      "clGetDeviceIDs", CL_DEVICE_NOT_FOUND, [&](cl_uint room, cl_device_id* to, cl_uint* count) {
        return clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, room, to, count);
      });
  for (unsigned index = 0; index < handles.size(); ++index) {
    FoundDevice& device = found.emplace_back(FoundDevice{platform, handles[index], {}});
    device.facts.platform_index = platform_index;
    device.facts.device_index = index;
    read_facts(device, log);
  }
}

/// Containers often get NVIDIA's library without the ICD file that tells the loader of it. Its
/// objects work all the same, since each carries its driver's table of functions.
void add_unregistered_nvidia(std::vector<cl_platform_id>& platforms, const Logger& log) {
  const char* const chosen = std::getenv("OCL_ICD_VENDORS");
  if (chosen != nullptr && *chosen != '\0') return;
  void* const library = dlopen("libnvidia-opencl.so.1", RTLD_LAZY | RTLD_LOCAL | RTLD_NODELETE);
  void* const entry =
      library == nullptr ? nullptr : dlsym(library, "clGetExtensionFunctionAddress");
  if (entry == nullptr) return;
  const auto list = reinterpret_cast<clIcdGetPlatformIDsKHR_fn>(
      reinterpret_cast<void* (*)(const char*)>(entry)("clIcdGetPlatformIDsKHR"));
  if (list == nullptr) return;
  try {
    for (auto* const platform :
         list_handles<cl_platform_id>("clIcdGetPlatformIDsKHR", CL_PLATFORM_NOT_FOUND_KHR, list)) {
      if (std::ranges::count(platforms, platform) == 0) platforms.push_back(platform);
    }
  } catch (const Error& error) {
    log.warning(fmt::format("NVIDIA's OpenCL library: {}", error.what()));
  }
}

std::vector<cl_platform_id> list_platforms(const Logger& log) {
  std::string reason = "no OpenCL platform is installed";
  std::vector<cl_platform_id> platforms;
  try {
    platforms = list_handles<cl_platform_id>("clGetPlatformIDs", CL_PLATFORM_NOT_FOUND_KHR,
                                             clGetPlatformIDs);
  } catch (const Error& error) {
    reason = error.what();
  }
  add_unregistered_nvidia(platforms, log);
  if (!platforms.empty()) return platforms;
  if (const auto absent = why_drivers_are_absent(); !absent.empty())
    throw Error(ErrorKind::no_device, fmt::format("{}", fmt::join(absent, "; ")));
  throw Error(ErrorKind::no_device,
              reason + "; install your GPU's OpenCL driver, or pocl-opencl-icd for the processor");
}

}  // namespace

std::vector<FoundDevice> discover_devices(const Logger& log) {
  const HostGuard guard;
  const auto platforms = list_platforms(log);
  std::vector<FoundDevice> found;
  std::string failures;
  for (unsigned index = 0; index < platforms.size(); ++index) {
    try {
      add_devices(platforms[index], index, found, log);
    } catch (const Error& error) {
      const auto failure = fmt::format("OpenCL platform {}: {}", index, error.what());
      log.warning(failure);
      failures += "; " + failure;
    }
  }
  if (!found.empty()) return found;
  throw Error(ErrorKind::no_device,
              fmt::format("no OpenCL platform has a device ({} asked){}. PoCL has none if it "
                          "cannot write its cache; POCL_CACHE_DIR moves that",
                          platforms.size(), failures));
}

}  // namespace gpureco::opencl
