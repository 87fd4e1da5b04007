// Which backend and device to take.
#pragma once

#include "Base/registry.hpp"

namespace gpureco::detail {

/// What the settings ask of a device.
struct DeviceWish {
  std::string device;  ///< An id, ids with commas, a part of a name, or "all"; empty for any.
  bool gpu_only = false;

  [[nodiscard]] bool is_all() const;
  [[nodiscard]] bool is_list() const;
  [[nodiscard]] bool wants_several() const { return is_all() || is_list(); }
  /// Such a device may run though it is inexact, or fails its proof.
  [[nodiscard]] bool is_by_name() const { return !device.empty() && !is_all(); }
};

DeviceWish wish_of(const Settings& settings);

/// Marks the devices that the wish rules out, sorts the best first, and numbers the usable ones.
void rank_devices(std::vector<DeviceInfo>& devices, const DeviceWish& wish);

/// Whether both are one line of the list of devices.
inline bool is_same_entry(const DeviceInfo& a, const DeviceInfo& b) {
  return a.backend == b.backend && a.id == b.id;
}

/// Whether two drivers show one card. The partitions of a card are not the same.
bool is_same_card(const DeviceInfo& a, const DeviceInfo& b);

struct DeviceChoice {
  /// The best first. Those after it are its equals, for `all` and for the ranks of a job: of its
  /// kind, as exact, and each another card. For a list they are the rest of the list.
  std::vector<DeviceInfo> devices;
  std::string why;

  /// As "backend opencl on A100: the settings ask for all devices".
  [[nodiscard]] std::string reason_for(const DeviceInfo& device) const;
};

/// `devices` are those of the wanted backend, or for "auto" of all. Throws if none will do.
DeviceChoice choose_device(std::span<const DeviceInfo> devices, std::string_view wanted_backend,
                           std::string_view host_backend, const DeviceWish& wish);

/// Devices that were tried and found wanting. Each says why in `unusable`.
class PassedOver {
 public:
  /// Returns the warning to give.
  [[nodiscard]] std::string add(DeviceInfo device, const std::string& reason);
  void add_all(const PassedOver& other);
  void mark(std::span<DeviceInfo> listed) const;
  [[nodiscard]] bool empty() const { return devices_.empty(); }

 private:
  std::vector<DeviceInfo> devices_;
};

/// Lists the devices of the backends that the settings allow, and chooses. It opens none.
DeviceChoice choose_device(const BackendRegistry& registry, const Settings& settings,
                           const PassedOver& passed_over, const Logger& log);

/// Whether the settings leave it to us which devices to take: with `all`, or by naming neither a
/// backend nor a device.
bool leaves_choice_open(const Settings& settings);

/// Empty if there is none.
std::string host_backend_name(const BackendRegistry& registry);

}  // namespace gpureco::detail
