// The backends that were asked for their devices, and what they have.
#pragma once

#include <map>
#include <mutex>

#include "Base/detail/device/device_choice.hpp"

namespace gpureco::detail {

/// Each backend is asked once, so opening one device costs the others no call. Thread-safe.
class Survey {
 public:
  Survey(BackendRegistry registry, Settings settings)
      : registry_(std::move(registry)), settings_(std::move(settings)) {}

  enum class Reserves { always, if_needed };
  /// The devices of the backends that the settings allow.
  std::vector<DeviceInfo> list(Reserves reserves, const PassedOver& passed_over, const Logger& log);
  DeviceChoice choose(const PassedOver& passed_over, const Logger& log);
  /// One that was listed. It must not outlive this object.
  std::unique_ptr<backend::Device> open(const DeviceInfo& device, const Logger& log);

  [[nodiscard]] const Settings& settings() const { return settings_; }
  [[nodiscard]] bool is_host(const DeviceInfo& device) const {
    return device.backend == host_backend_name(registry_);
  }

 private:
  std::vector<DeviceInfo> ask(const BackendEntry& entry, const Logger& log);

  const BackendRegistry registry_;
  const Settings settings_;
  std::mutex mutex_;
  std::map<std::string, std::unique_ptr<backend::Backend>> backends_;
  std::vector<DeviceInfo> devices_;
};

/// The setting `backend`. Throws unless it is auto or names one of the registry's.
std::string wanted_backend(const BackendRegistry& registry, const Settings& settings);

}  // namespace gpureco::detail
