// Platforms, devices, contexts and memory, and the three functions that the loader looks for.
#include <algorithm>
#include <climits>

#include "test/Backends/OpenCL/driver/objects.hpp"

namespace gpureco::test::driver {
namespace {

cl_int get_platforms(cl_uint capacity, cl_platform_id* platforms, cl_uint* count) {
  const cl_uint present = state().script.has_platforms ? platform_count : 0;
  for (cl_uint index = 0; index < std::min(capacity, present); ++index) {
    platforms[index] = reinterpret_cast<cl_platform_id>(&state().platforms.at(index));
  }
  if (count != nullptr) *count = present;
  return present == 0 ? CL_PLATFORM_NOT_FOUND_KHR : CL_SUCCESS;
}

cl_int get_platform_info(cl_platform_id platform, cl_platform_info query, size_t capacity,
                         void* value, size_t* size) {
  const Reply reply{capacity, value, size};
  const auto index = &object(platform) - state().platforms.data();
  if (query == CL_PLATFORM_NAME && fails("clGetPlatformInfo")) return injected_error;
  switch (query) {
    case CL_PLATFORM_NAME:
      return reply.text("Test platform " + std::to_string(index));
    case CL_PLATFORM_VERSION:
      return reply.text("OpenCL 3.0 scripted");
    case CL_PLATFORM_VENDOR:
      return reply.text("gpureco");
    case CL_PLATFORM_PROFILE:
      return reply.text("FULL_PROFILE");
    case CL_PLATFORM_EXTENSIONS:
      return reply.text("cl_khr_icd");
    case CL_PLATFORM_ICD_SUFFIX_KHR:
      return reply.text("TEST");
    default:
      return CL_INVALID_VALUE;
  }
}

cl_int get_devices(cl_platform_id platform, cl_device_type type, cl_uint capacity,
                   cl_device_id* devices, cl_uint* count) {
  if (fails("clGetDeviceIDs")) return injected_error;
  cl_uint found = 0;
  for (DeviceObject* device : state().devices) {
    if (device->platform != platform || (device->script.type & type) == 0) continue;
    if (found < capacity) devices[found] = reinterpret_cast<cl_device_id>(device);
    ++found;
  }
  if (count != nullptr) *count = found;
  return found == 0 ? CL_DEVICE_NOT_FOUND : CL_SUCCESS;
}

cl_int identify(const Device& device, cl_device_info query, const Reply& reply) {
  const auto asks = [&](const char* extension, cl_device_info name) {
    return query == name && device.extensions.find(extension) != std::string::npos;
  };
  std::array<cl_uchar, CL_UUID_SIZE_KHR> uuid{};
  uuid.fill(device.uuid_byte);
  cl_device_topology_amd topology{};
  topology.pcie.type = CL_DEVICE_TOPOLOGY_TYPE_PCIE_AMD;
  topology.pcie.bus = static_cast<cl_char>(device.pci_bus);
  if (asks("cl_khr_device_uuid", CL_DEVICE_UUID_KHR)) return reply.plain(uuid);
  if (asks("cl_khr_pci_bus_info", CL_DEVICE_PCI_BUS_INFO_KHR))
    return reply.plain(cl_device_pci_bus_info_khr{0, device.pci_bus, 0, 0});
  if (asks("cl_amd_device_attribute_query", CL_DEVICE_TOPOLOGY_AMD)) return reply.plain(topology);
  constexpr auto of_nvidia = "cl_nv_device_attribute_query";  // Bus, slot and domain.
  if (asks(of_nvidia, 0x4008)) return reply.plain(device.pci_bus);
  if (asks(of_nvidia, 0x4009) || asks(of_nvidia, 0x400a)) return reply.plain(cl_uint{0});
  return CL_INVALID_VALUE;
}

cl_int describe(const Device& device, cl_device_info query, const Reply& reply) {
  constexpr cl_ulong local_bytes = 65536;
  switch (query) {
    case CL_DEVICE_NAME:
      return reply.text(device.name);
    case CL_DEVICE_VERSION:
      return reply.text(device.version);
    case CL_DRIVER_VERSION:
      return reply.text(device.driver_version);
    case CL_DEVICE_OPENCL_C_VERSION:
      return reply.text("OpenCL C 1.2 scripted");
    case CL_DEVICE_EXTENSIONS:
      return reply.text(device.extensions);
    case CL_DEVICE_IL_VERSION:
      return reply.text(device.il_version);
    case CL_DEVICE_VENDOR_ID:
      return reply.plain(device.vendor_id);
    case CL_DEVICE_TYPE:
      return reply.plain(device.type);
    case CL_DEVICE_MAX_COMPUTE_UNITS:
      return reply.plain(device.compute_units);
    case CL_DEVICE_MAX_CLOCK_FREQUENCY:
      return reply.plain(device.clock_mhz);
    case CL_DEVICE_ADDRESS_BITS:
      return reply.plain(device.address_bits);
    case CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT:
      return reply.plain(device.vector_width);
    case CL_DEVICE_ENDIAN_LITTLE:
      return reply.plain(device.little_endian);
    case CL_DEVICE_COMPILER_AVAILABLE:
      return reply.plain(device.has_compiler);
    case CL_DEVICE_AVAILABLE:
      return reply.plain(device.available);
    case CL_DEVICE_GLOBAL_MEM_SIZE:
      return reply.plain(4 * device.max_allocation);
    case CL_DEVICE_MAX_MEM_ALLOC_SIZE:
      return reply.plain(device.max_allocation);
    case CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE:
      return reply.plain(device.max_constant_bytes);
    case CL_DEVICE_LOCAL_MEM_SIZE:
      return reply.plain(local_bytes);
    case CL_DEVICE_MEM_BASE_ADDR_ALIGN:
      return reply.plain(device.alignment_bits);
    case CL_DEVICE_MAX_WORK_GROUP_SIZE:
      return reply.plain(device.max_group_size);
    case CL_DEVICE_SINGLE_FP_CONFIG:
      return reply.plain(device.float_config);
    default:
      return identify(device, query, reply);
  }
}

cl_int get_device_info(cl_device_id handle, cl_device_info query, size_t capacity, void* value,
                       size_t* size) {
  const auto& device = object<DeviceObject>(handle);
  const Reply reply{capacity, value, size};
  if (fails("clGetDeviceInfo") || query == device.script.failing_query) return injected_error;
  return query == CL_DEVICE_PLATFORM ? reply.plain(device.platform)
                                     : describe(device.script, query, reply);
}

cl_context create_context(const cl_context_properties*, cl_uint, const cl_device_id* devices,
                          void (*)(const char*, const void*, size_t, void*), void*,
                          cl_int* status) {
  if (fails("clCreateContext")) return refuse<cl_context>(injected_error, status);
  if (state().script.is_taken) return refuse<cl_context>(CL_DEVICE_NOT_AVAILABLE, status);
  state().record.device = object<DeviceObject>(devices[0]).script;
  return make<cl_context>(status, [](cl_int* code) {
    *code = pocl().clRetainContext(pocl_context());
    return pocl_context();
  });
}

cl_mem create_buffer(cl_context context, cl_mem_flags flags, size_t bytes, void* host,
                     cl_int* status) {
  if (fails("clCreateBuffer")) return refuse<cl_mem>(injected_error, status);
  if (bytes == 0) return refuse<cl_mem>(CL_INVALID_BUFFER_SIZE, status);
  auto* const buffer = make<cl_mem, MemoryObject>(status, [&](cl_int* code) {
    return pocl().clCreateBuffer(real(context), flags, bytes, host, code);
  });
  if (buffer != nullptr)
    object<MemoryObject>(buffer).has_room = bytes <= state().record.device.free_bytes;
  return buffer;
}

cl_mem create_sub_buffer(cl_mem parent, cl_mem_flags flags, cl_buffer_create_type type,
                         const void* region, cl_int* status) {
  if (fails("clCreateSubBuffer")) return refuse<cl_mem>(injected_error, status);
  const size_t origin = static_cast<const cl_buffer_region*>(region)->origin;
  if (origin * CHAR_BIT % state().record.device.alignment_bits != 0) {
    return refuse<cl_mem>(CL_MISALIGNED_SUB_BUFFER_OFFSET, status);
  }
  auto* const part = make<cl_mem, MemoryObject>(status, [&](cl_int* code) {
    return pocl().clCreateSubBuffer(real(parent), flags, type, region, code);
  });
  if (part != nullptr) object<MemoryObject>(part).has_room = object<MemoryObject>(parent).has_room;
  return part;
}

}  // namespace

void add_platform_calls(cl_icd_dispatch& table) {
  table.clGetPlatformInfo = get_platform_info;
  table.clGetDeviceIDs = get_devices;
  table.clGetDeviceInfo = get_device_info;
  table.clCreateContext = create_context;
  table.clRetainContext = retain;
  table.clReleaseContext = [](cl_context context) {
    return release("clReleaseContext", context, &cl_icd_dispatch::clReleaseContext);
  };
  table.clCreateBuffer = create_buffer;
  table.clCreateSubBuffer = create_sub_buffer;
  table.clRetainMemObject = retain;
  table.clReleaseMemObject = [](cl_mem memory) {
    return release<MemoryObject>("clReleaseMemObject", memory,
                                 &cl_icd_dispatch::clReleaseMemObject);
  };
}

}  // namespace gpureco::test::driver

// The loader asks this function for the others, so that no more of its own names are defined twice.
extern "C" void* clGetExtensionFunctionAddress(const char* name) {
  namespace driver = gpureco::test::driver;
  const std::string_view wanted(name);
  if (wanted == "clIcdGetPlatformIDsKHR") return reinterpret_cast<void*>(&driver::get_platforms);
  if (wanted == "clGetPlatformInfo") return reinterpret_cast<void*>(&driver::get_platform_info);
  return nullptr;
}
