#include "Backends/OpenCL/device_facts.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <utility>

#include "Backends/card.hpp"
#include "Base/detail/util/text.hpp"

namespace gpureco::opencl {
namespace {

bool is_on_platform(const DeviceFacts& facts, const std::string& wanted) {
  if (wanted.empty()) return true;
  const bool is_number = wanted.find_first_not_of("0123456789") == std::string::npos;
  if (is_number) return wanted == std::to_string(facts.platform_index);
  return detail::lower_case(facts.platform).find(detail::lower_case(wanted)) != std::string::npos;
}

}  // namespace

bool is_at_least(std::string_view version, unsigned major, unsigned minor) {
  const std::size_t digit = version.find_first_of("0123456789");
  if (digit == std::string_view::npos) return false;
  const char* const end = version.data() + version.size();
  std::pair<unsigned, unsigned> found{0, 0};
  const char* const point = std::from_chars(version.data() + digit, end, found.first).ptr;
  if (point != end && *point == '.') std::from_chars(point + 1, end, found.second);
  return found >= std::pair(major, minor);
}

std::string why_unusable(const DeviceFacts& facts, const DeviceFilter& filter) {
  if (!facts.failure.empty()) return facts.failure;
  if (!is_on_platform(facts, filter.platform)) {
    return fmt::format("it is not on the platform '{}' that opencl.platform names",
                       filter.platform);
  }
  if (!facts.available) return "its driver says that it is not available";
  if (!is_at_least(facts.version, 1, 2)) {
    return fmt::format("it has '{}', and OpenCL 1.2 is needed", facts.version);
  }
  if (facts.address_bits != 64) {
    return fmt::format("it has {}-bit addresses, and 64 are needed", facts.address_bits);
  }
  if (!facts.little_endian) return "it is big-endian";
  if (!facts.has_compiler) return "it has no compiler";
  if (facts.lacks_linker) return "PoCL links kernels with ld, which is not on PATH";
  if (filter.needs_spirv && facts.il_versions.find("SPIR-V") == std::string::npos) {
    return "it takes no SPIR-V, which opencl.program asks for; use auto or source";
  }
  return {};
}

double estimated_speed(const DeviceFacts& facts) {
  const u32 lanes = facts.kind == DeviceKind::gpu ? detail::gpu_lanes_per_unit(facts.vendor_id)
                                                  : std::max(facts.vector_width, 1U);
  return detail::estimated_speed(facts.compute_units, lanes, facts.clock_mhz);
}

std::string device_id(const DeviceFacts& facts) {
  return fmt::format("{}:{}", facts.platform_index, facts.device_index);
}

DeviceInfo describe_device(const DeviceFacts& facts, const DeviceFilter& filter) {
  DeviceInfo info;
  info.id = device_id(facts);
  info.name = facts.name.empty() ? "unknown device" : facts.name;
  info.kind = facts.kind;
  info.vendor_id = facts.vendor_id;
  info.unusable = why_unusable(facts, filter);
  info.properties = {{"platform", facts.platform}};
  if (!facts.failure.empty()) return info;
  info.speed = estimated_speed(facts);
  info.properties.insert(
      info.properties.end(),
      {{"version", facts.version},
       {"driver", facts.driver_version},
       {"compute units", std::to_string(facts.compute_units)},
       {"clock", detail::clock_text(facts.clock_mhz)},
       {"vector width", std::to_string(facts.vector_width)},
       {"memory", detail::in_mebibytes(facts.memory_bytes)},
       {"largest allocation", detail::in_mebibytes(facts.max_allocation)},
       {"SPIR-V", facts.il_versions.empty() ? "no" : facts.il_versions},
       {"exact arithmetic", facts.divides_exactly && facts.keeps_denormals ? "yes" : "no"}});
  detail::identify(info, facts.uuid, facts.pci_address);
  return info;
}

}  // namespace gpureco::opencl
