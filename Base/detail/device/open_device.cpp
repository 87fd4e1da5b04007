#include "Base/detail/device/open_device.hpp"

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

OpenDevice::OpenDevice(ChosenDevice chosen, const Settings& settings, const Logger& log)
    : chosen_(std::move(chosen)),
      limits_(chosen_.device->limits()),
      watchdog_(std::make_shared<Watchdog>(
          chosen_.info.name, std::chrono::milliseconds(settings.integer(setting::timeout_ms)),
          log)) {
  watchdog_->start([this] { chosen_.device->cancel(); });
}

OpenDevice::~OpenDevice() { watchdog_->stop(); }

}  // namespace gpureco::detail
