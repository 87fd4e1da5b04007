#include "Backends/Cuda/discovery.hpp"

#include <fmt/core.h>

#include <array>
#include <bit>

#include "Backends/card.hpp"
#include "Base/detail/util/disk_cache.hpp"

namespace gpureco::cuda {
namespace {

u32 attribute(const Card& card, CUdevice_attribute which) {
  int value = 0;
  cu().cuDeviceGetAttribute(&value, which, card.handle).check();
  return static_cast<u32>(value);
}

void read_name(Card& card) {
  constexpr int longest = 255;
  std::array<char, longest + 1> name{};
  cu().cuDeviceGetName(name.data(), longest, card.handle).check();
  card.info.name = name.data();
}

void read_abilities(Card& card) {
  cu().cuDriverGetVersion(&card.driver_version).check();
  cu().cuDeviceTotalMem(&card.memory_bytes, card.handle).check();
  const u32 units = attribute(card, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
  const u32 clock_mhz = attribute(card, CU_DEVICE_ATTRIBUTE_CLOCK_RATE) / 1000;
  const u32 major = attribute(card, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR);
  const u32 minor = attribute(card, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
  const int version = card.driver_version;
  card.info.speed =
      detail::estimated_speed(units, detail::gpu_lanes_per_unit(card.info.vendor_id), clock_mhz);
  card.info.properties = {{"compute capability", fmt::format("{}.{}", major, minor)},
                          {"driver", fmt::format("CUDA {}.{}", version / 1000, version / 10 % 100)},
                          {"compute units", std::to_string(units)},
                          {"clock", detail::clock_text(clock_mhz)},
                          {"memory", detail::in_mebibytes(card.memory_bytes)},
                          {"exact arithmetic", "yes"}};
  if (attribute(card, CU_DEVICE_ATTRIBUTE_COMPUTE_MODE) == CU_COMPUTEMODE_PROHIBITED)
    card.info.unusable = "its compute mode is 'prohibited'; nvidia-smi can change that";
}

void read_identity(Card& card) {
  CUuuid uuid{};
  cu().cuDeviceGetUuid(&uuid, card.handle).check();
  detail::identify(card.info, detail::uuid_text(std::bit_cast<detail::Uuid>(uuid)),
                   detail::pci_address_text(attribute(card, CU_DEVICE_ATTRIBUTE_PCI_DOMAIN_ID),
                                            attribute(card, CU_DEVICE_ATTRIBUTE_PCI_BUS_ID),
                                            attribute(card, CU_DEVICE_ATTRIBUTE_PCI_DEVICE_ID), 0));
}

Card read_card(int ordinal) {
  Card card;
  card.info.id = std::to_string(ordinal);
  card.info.name = "unknown device";
  card.info.kind = DeviceKind::gpu;
  card.info.vendor_id = detail::nvidia_vendor_id;
  card.info.cache_folder = detail::default_cache_folder();
  try {
    cu().cuDeviceGet(&card.handle, ordinal).check();
    read_name(card);
    read_abilities(card);
    read_identity(card);
  } catch (const Error& error) {
    card.info.unusable = error.what();
  }
  return card;
}

std::string_view advice_on(CUresult code) {
  if (code == CUDA_ERROR_NO_DEVICE) return "; see nvidia-smi and CUDA_VISIBLE_DEVICES";
  if (code != CUDA_ERROR_STUB_LIBRARY) return "";
  return "; that is the toolkit's stub and no driver, so take its folder off LD_LIBRARY_PATH";
}

}  // namespace

std::vector<Card> discover_cards() {
  int count = 0;
  Outcome outcome = cu().cuInit(0);
  if (!outcome.failed()) outcome = cu().cuDeviceGetCount(&count);
  if (outcome.failed()) {
    throw Error(ErrorKind::no_device,
                fmt::format("{}{}", outcome.error().what(), advice_on(outcome.code)));
  }
  std::vector<Card> cards;
  cards.reserve(count);
  for (int ordinal = 0; ordinal < count; ++ordinal) cards.push_back(read_card(ordinal));
  return cards;
}

}  // namespace gpureco::cuda
