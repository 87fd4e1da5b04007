// How a card is identified, ranked and described, alike for every driver: see DeviceInfo.
#pragma once

#include <fmt/format.h>

#include <array>
#include <string>
#include <utility>

#include "Base/backend.hpp"

namespace gpureco::detail {

// PCI vendor ids.
constexpr u32 nvidia_vendor_id = 0x10de;
constexpr u32 amd_vendor_id = 0x1002;
constexpr u32 intel_vendor_id = 0x8086;

/// Vendors mean different things by a compute unit. Counting units alone would put an integrated
/// GPU before a large card.
inline u32 gpu_lanes_per_unit(u32 vendor_id) {
  constexpr std::pair<u32, u32> by_vendor[] = {
      {nvidia_vendor_id, 128}, {amd_vendor_id, 64}, {intel_vendor_id, 8}};
  constexpr u32 of_other_gpus = 16;
  for (const auto& [vendor, lanes] : by_vendor) {
    if (vendor == vendor_id) return lanes;
  }
  return of_other_gpus;
}

/// In billions of float operations a second, roughly.
inline double estimated_speed(u32 compute_units, u32 lanes_per_unit, u32 clock_mhz) {
  constexpr double unknown_clock_ghz = 1;  // Some drivers report 0 MHz.
  return (clock_mhz == 0 ? unknown_clock_ghz : clock_mhz / 1000.0) * compute_units * lanes_per_unit;
}

inline std::string clock_text(u32 mhz) { return mhz == 0 ? "unknown" : fmt::format("{} MHz", mhz); }
inline std::string in_mebibytes(u64 bytes) { return fmt::format("{} MiB", bytes >> 20U); }

using Uuid = std::array<u8, 16>;

/// Empty for all zeros, which a driver gives when it knows none.
inline std::string uuid_text(const Uuid& uuid) {
  return uuid == Uuid{} ? "" : fmt::format("{:02x}", fmt::join(uuid, ""));
}

inline std::string pci_address_text(u32 domain, u32 bus, u32 device, u32 function) {
  return fmt::format("{:04x}:{:02x}:{:02x}.{:x}", domain, bus, device, function);
}

/// Gives the device its identity, and lists as much of it as is known.
inline void identify(DeviceInfo& device, const std::string& uuid, const std::string& pci_address) {
  device.uuid = uuid;
  device.pci_address = pci_address;
  if (!pci_address.empty()) device.properties.emplace_back("PCI address", pci_address);
  if (!uuid.empty()) device.properties.emplace_back("UUID", uuid);
}

}  // namespace gpureco::detail
