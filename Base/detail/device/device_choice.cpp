#include "Base/detail/device/device_choice.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <tuple>

#include "Base/detail/util/text.hpp"
#include "Base/error.hpp"

namespace gpureco::detail {
namespace {

/// The name breaks ties, so that the order in which drivers list devices never matters.
bool is_better(const DeviceInfo& a, const DeviceInfo& b) {
  const auto order = [](const DeviceInfo& device) {
    return std::tuple(!device.unusable.empty(), device.kind, -device.speed,
                      std::string_view(device.name));
  };
  return order(a) < order(b);
}

bool looks_like_id(std::string_view text) {
  return text.find_first_of("0123456789") == 0 &&
         text.find_first_not_of("0123456789.:") == text.npos &&
         (text.size() <= 2 || text.find_first_of(".:") != text.npos);
}

std::string why_unwanted(const DeviceInfo& device, const DeviceWish& wish, bool by_id) {
  if (wish.gpu_only && device.kind != DeviceKind::gpu) return "not a GPU, and gpu_only is set";
  const bool matches =
      by_id ? device.id == wish.device
            : lower_case(device.name).find(lower_case(wish.device)) != std::string::npos;
  return matches ? "" : fmt::format("the setting device = {} asks for another", wish.device);
}

std::string no_device_message(std::span<const DeviceInfo> devices, std::string_view backend) {
  std::string text = fmt::format("no usable device for backend = {}", backend);
  for (const DeviceInfo& device : devices) {
    const std::string why =
        !device.unusable.empty()
            ? device.unusable
            : "auto does not take it, since it is no GPU; set backend = " + device.backend;
    text += device.id.empty()
                ? fmt::format("\n  {}: {}", device.backend, why)
                : fmt::format("\n  {} {} ({}): {}", device.backend, device.id, device.name, why);
  }
  return text;
}

template <class Predicate>
const DeviceInfo* best_usable(std::span<const DeviceInfo> devices, Predicate allowed) {
  const DeviceInfo* best = nullptr;
  for (const DeviceInfo& device : devices) {
    if (!device.unusable.empty() || !allowed(device)) continue;
    if (best == nullptr || is_better(device, *best)) best = &device;
  }
  return best;
}

/// Empty if there are none.
std::string unusable_gpus(std::span<const DeviceInfo> devices) {
  std::string text;
  for (const DeviceInfo& device : devices) {
    if (device.kind != DeviceKind::gpu || device.unusable.empty()) continue;
    text += fmt::format("{}the GPU {} is unusable: {}", text.empty() ? "" : "; ", device.name,
                        device.unusable);
  }
  return text;
}

std::string why_no_gpu(std::span<const DeviceInfo> devices) {
  if (std::string gpus = unusable_gpus(devices); !gpus.empty()) return gpus;
  for (const DeviceInfo& device : devices) {
    if (!device.id.empty() || device.unusable.empty()) continue;
    return fmt::format("there is no GPU ({}: {})", device.backend, device.unusable);
  }
  return "there is no GPU";
}

}  // namespace

void rank_devices(std::vector<DeviceInfo>& devices, const DeviceWish& wish) {
  // An id such as "1" must not also select the devices that have a 1 in their names.
  const auto has_id = [&](const DeviceInfo& device) { return device.id == wish.device; };
  const bool by_id =
      !wish.device.empty() && (looks_like_id(wish.device) || std::ranges::any_of(devices, has_id));
  for (DeviceInfo& device : devices) {
    if (device.unusable.empty()) device.unusable = why_unwanted(device, wish, by_id);
  }
  std::ranges::stable_sort(devices, is_better);
  unsigned rank = 0;
  for (DeviceInfo& device : devices) device.rank = device.unusable.empty() ? ++rank : 0;
}

DeviceChoice choose_device(std::span<const DeviceInfo> devices, std::string_view wanted_backend,
                           std::string_view host_backend, const DeviceWish& wish) {
  const auto chosen = [&](const DeviceInfo* device, std::string_view why) {
    return DeviceChoice{static_cast<std::size_t>(device - devices.data()),
                        fmt::format("backend {} on {}: {}", device->backend, device->name, why)};
  };
  const DeviceInfo* best = best_usable(devices, [](const DeviceInfo&) { return true; });
  if (best == nullptr)
    throw Error(ErrorKind::no_device, no_device_message(devices, wanted_backend));
  if (wanted_backend != "auto") return chosen(best, "the settings ask for this backend");
  if (best->kind == DeviceKind::gpu) {
    const std::string others = wish.device.empty() ? unusable_gpus(devices) : "";
    return chosen(best, "auto takes the best usable GPU" + (others.empty() ? "" : "; " + others));
  }
  const DeviceInfo* host = best_usable(
      devices, [&](const DeviceInfo& device) { return device.backend == host_backend; });
  if (!wish.device.empty())
    return chosen(host != nullptr ? host : best, "the settings ask for this device");
  if (host == nullptr)
    throw Error(ErrorKind::no_device, no_device_message(devices, wanted_backend));
  return chosen(host, "auto takes it because " + why_no_gpu(devices));
}

}  // namespace gpureco::detail
