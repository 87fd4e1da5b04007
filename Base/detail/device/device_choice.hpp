// Which backend and device to take.
#pragma once

#include "Base/registry.hpp"

namespace gpureco::detail {

/// What the settings ask of a device.
struct DeviceWish {
  std::string device;  ///< An id, or a part of a name; empty for any.
  bool gpu_only = false;
};

/// Marks the devices that the wish rules out, sorts the best first, and numbers the usable ones.
void rank_devices(std::vector<DeviceInfo>& devices, const DeviceWish& wish);

struct DeviceChoice {
  std::size_t index = 0;
  std::string reason;
};

/// `devices` are those of the wanted backend, or for "auto" of all. Throws if none will do.
DeviceChoice choose_device(std::span<const DeviceInfo> devices, std::string_view wanted_backend,
                           std::string_view host_backend, const DeviceWish& wish);

struct ChosenDevice {
  std::unique_ptr<backend::Backend> backend;
  std::unique_ptr<backend::Device> device;
  DeviceInfo info;
  std::string reason;
  bool is_host = false;
};

/// Lists the devices of the backends that the settings allow, chooses and opens. Where the
/// settings leave the choice wholly open, it passes over a GPU that cannot be opened.
ChosenDevice open_best_device(const BackendRegistry& registry, const Settings& settings,
                              const Logger& log);

/// Empty if there is none.
std::string host_backend_name(const BackendRegistry& registry);

}  // namespace gpureco::detail
