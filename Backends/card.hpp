// What identifies a card, spelled alike for every driver: see DeviceInfo.
#pragma once

#include <fmt/format.h>

#include <array>
#include <string>

#include "Base/backend.hpp"

namespace gpureco::detail {

// PCI vendor ids.
constexpr u32 nvidia_vendor_id = 0x10de;
constexpr u32 amd_vendor_id = 0x1002;
constexpr u32 intel_vendor_id = 0x8086;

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
