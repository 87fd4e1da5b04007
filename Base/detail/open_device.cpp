#include "Base/detail/open_device.hpp"

#include "Base/base_settings.hpp"

namespace gpureco::detail {

void leak(std::shared_ptr<const void> object) {
  struct Leaked {
    std::shared_ptr<const void> object;
    Leaked* next = nullptr;
  };
  static std::atomic<Leaked*> newest = nullptr;
  auto* leaked = new Leaked{std::move(object)};
  leaked->next = newest.exchange(leaked);
}

std::shared_ptr<OpenDevice> OpenDevice::open(ChosenDevice chosen, const Settings& settings,
                                             const Logger& log) {
  auto device = std::make_shared<OpenDevice>(std::move(chosen), settings, log);
  device->watchdog_->listen(device);
  device->watchdog_->start();
  return device;
}

OpenDevice::OpenDevice(ChosenDevice chosen, const Settings& settings, const Logger& log)
    : chosen_(std::move(chosen)),
      device_(chosen_.backend->open(chosen_.info, settings, log)),
      limits_(device_->limits()),
      watchdog_(std::make_shared<Watchdog>(
          chosen_.info.name, std::chrono::milliseconds(settings.integer(setting::timeout_ms)),
          log)) {}

OpenDevice::~OpenDevice() { watchdog_->stop(); }

}  // namespace gpureco::detail
