#include "Base/detail/device/device_choice.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <tuple>

#include "Base/base_settings.hpp"
#include "Base/detail/util/text.hpp"
#include "Base/error.hpp"

namespace gpureco::detail {
namespace {

/// The name breaks ties, so that the order in which drivers list devices never matters.
bool is_better(const DeviceInfo& a, const DeviceInfo& b) {
  const auto order = [](const DeviceInfo& device) {
    return std::tuple(!device.unusable.empty(), !device.inexact.empty(), device.kind, -device.speed,
                      std::string_view(device.name));
  };
  return order(a) < order(b);
}

bool looks_like_id(std::string_view text) {
  return text.find_first_of("0123456789") == 0 &&
         text.find_first_not_of("0123456789.:") == text.npos &&
         (text.size() <= 2 || text.find_first_of(".:") != text.npos);
}

std::vector<std::string_view> items_of(std::string_view list) {
  std::vector<std::string_view> items = split(list, ',');
  for (std::string_view& item : items) item = trimmed(item);
  std::erase(items, "");
  return items;
}

bool is_named(const DeviceInfo& device, const DeviceWish& wish, bool by_id) {
  if (wish.is_list()) return std::ranges::count(items_of(wish.device), device.id) != 0;
  if (by_id) return device.id == wish.device;
  return lower_case(device.name).find(lower_case(wish.device)) != std::string::npos;
}

std::string why_unwanted(const DeviceInfo& device, const DeviceWish& wish, bool by_id) {
  if (wish.gpu_only && device.kind != DeviceKind::gpu) return "not a GPU, and gpu_only is set";
  if (!wish.is_by_name() || is_named(device, wish, by_id)) return {};
  return fmt::format("the setting device = {} asks for another", wish.device);
}

std::vector<DeviceInfo> without_the_inexact(std::vector<DeviceInfo> devices) {
  for (DeviceInfo& device : devices) {
    if (!device.unusable.empty() || device.inexact.empty()) continue;
    device.unusable = fmt::format("{}, so only device = {} takes it", device.inexact, device.id);
  }
  return devices;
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

/// The best first.
template <class Predicate>
std::vector<DeviceInfo> usable_of(std::span<const DeviceInfo> devices, Predicate allowed) {
  std::vector<DeviceInfo> usable;
  std::ranges::copy_if(devices, back_inserter(usable), [&](const DeviceInfo& device) {
    return device.unusable.empty() && allowed(device);
  });
  std::ranges::stable_sort(usable, is_better);
  return usable;
}

std::vector<DeviceInfo> best_and_its_equals(std::span<const DeviceInfo> best_first) {
  std::vector<DeviceInfo> equals;
  for (const DeviceInfo& device : best_first) {
    const DeviceInfo& best = best_first.front();
    if (device.kind != best.kind || device.inexact.empty() != best.inexact.empty()) break;
    if (std::ranges::none_of(equals, std::bind_front(is_same_card, std::cref(device))))
      equals.push_back(device);
  }
  return equals;
}

std::vector<DeviceInfo> all_of_list(std::span<const DeviceInfo> devices, const DeviceWish& wish,
                                    std::string_view backend) {
  auto usable = usable_of(devices, [](const DeviceInfo&) { return true; });
  std::vector unusable(devices.begin(), devices.end());
  std::erase_if(unusable, [](const DeviceInfo& device) { return device.unusable.empty(); });
  for (const std::string_view id : items_of(wish.device)) {
    if (std::ranges::count(usable, id, &DeviceInfo::id) != 0) continue;
    throw Error(ErrorKind::no_device,
                no_device_message(unusable, fmt::format("{} with the id {}", backend, id)));
  }
  return usable;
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

bool DeviceWish::is_all() const { return lower_case(device) == "all"; }

// A name may have commas too.
bool DeviceWish::is_list() const {
  return device.find(',') != std::string::npos &&
         std::ranges::any_of(items_of(device), looks_like_id);
}

DeviceWish wish_of(const Settings& settings) {
  return {settings.text(setting::device), settings.flag(setting::gpu_only)};
}

bool leaves_choice_open(const Settings& settings) {
  const DeviceWish wish = wish_of(settings);
  return wish.is_all() ||
         (wish.device.empty() && lower_case(settings.text(setting::backend)) == "auto");
}

bool is_same_card(const DeviceInfo& a, const DeviceInfo& b) {
  if (!a.uuid.empty() && a.uuid == b.uuid) return true;
  const bool are_partitions = a.backend == b.backend && a.name == b.name && a.uuid != b.uuid;
  return !a.pci_address.empty() && a.pci_address == b.pci_address && !are_partitions;
}

std::string PassedOver::add(DeviceInfo device, const std::string& reason) {
  device.unusable = reason;
  return fmt::format("passing over {}, because {}", devices_.emplace_back(std::move(device)).name,
                     reason);
}

void PassedOver::add_all(const PassedOver& other) {
  devices_.insert(devices_.end(), other.devices_.begin(), other.devices_.end());
}

void PassedOver::mark(std::span<DeviceInfo> listed) const {
  for (DeviceInfo& device : listed) {
    for (const DeviceInfo& tried : devices_) {
      if (is_same_entry(tried, device)) device.unusable = tried.unusable;
    }
  }
}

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

std::string DeviceChoice::reason_for(const DeviceInfo& device) const {
  return fmt::format("backend {} on {}: {}", device.backend, device.name, why);
}

DeviceChoice choose_device(std::span<const DeviceInfo> devices, std::string_view wanted_backend,
                           std::string_view host_backend, const DeviceWish& wish) {
  if (wish.is_list())
    return {all_of_list(devices, wish, wanted_backend), "the settings ask for these devices"};
  const bool is_auto = wanted_backend == "auto";
  std::vector pool(devices.begin(), devices.end());
  if (wish.is_all() || (is_auto && !wish.is_by_name())) pool = without_the_inexact(pool);
  const auto is_host = [&](const DeviceInfo& device) { return device.backend == host_backend; };
  const auto hosts = usable_of(pool, is_host);
  const auto others = best_and_its_equals(usable_of(pool, std::not_fn(is_host)));

  const bool has_gpu = !others.empty() && others[0].kind == DeviceKind::gpu;
  if (is_auto && has_gpu) {
    const std::string passed = wish.is_by_name() ? "" : unusable_gpus(pool);
    const std::string why = wish.is_all() && others.size() > 1 ? "the settings ask for all devices"
                                                               : "auto takes the best usable GPU";
    return {others, why + (passed.empty() ? "" : "; " + passed)};
  }
  if (wish.is_all() && others.size() > 1) return {others, "the settings ask for all devices"};
  if ((!is_auto || wish.is_by_name()) && hosts.size() + others.size() > 0) {
    return {hosts.empty() ? others : hosts,
            is_auto ? "the settings ask for this device" : "the settings ask for this backend"};
  }
  if (hosts.empty()) throw Error(ErrorKind::no_device, no_device_message(pool, wanted_backend));
  return {hosts, "auto takes it because " + why_no_gpu(pool)};
}

}  // namespace gpureco::detail
