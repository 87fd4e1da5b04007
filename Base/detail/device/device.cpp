#include "Base/detail/device/device.hpp"

#include <fmt/core.h>

#include "Base/base_settings.hpp"
#include "Base/detail/util/text.hpp"

namespace gpureco::detail {
namespace {

void check_kind(const Settings& settings, const DeviceInfo& device) {
  const std::string wanted = lower_case(settings.text(setting::backend));
  if (wanted != "auto" && wanted != lower_case(device.backend)) {
    throw Error(ErrorKind::settings,
                fmt::format("backend = {}, but the device to share, {}, belongs to the backend {}",
                            wanted, device.name, device.backend));
  }
  if (settings.flag(setting::gpu_only) && device.kind != DeviceKind::gpu) {
    throw Error(
        ErrorKind::no_device,
        fmt::format("gpu_only is set, but the device to share, {}, is no GPU", device.name));
  }
}

}  // namespace

/// Apart from the device, because a backend's threads and the callback thread may outlive that.
struct Device::Logs {
  explicit Logs(const Logger& first) : all{first} {}
  void write(LogLevel level, std::string_view message) {
    std::unique_lock lock(mutex);
    const std::vector<Logger> now = all;
    lock.unlock();
    for (const Logger& log : now) log.write(level, message);
  }
  std::mutex mutex;
  std::vector<Logger> all;
};

Device::Device(const BackendRegistry& registry, const Settings& settings,
               const PassedOver& passed_over, const Logger& log)
    : opened_with_(settings.entries()),
      logs_(std::make_shared<Logs>(log)),
      log_(LogLevel::debug, std::bind_front(&Logs::write, logs_)),
      chosen_(open_best_device(registry, settings, passed_over, log_)),
      limits_(chosen_.device->limits()),
      watchdog_(std::make_shared<Watchdog>(
          chosen_.info.name, std::chrono::milliseconds(settings.integer(setting::timeout_ms)),
          log_)),
      completions_(std::make_shared<CompletionPool>(log_)) {
  watchdog_->start([this] { chosen_.device->cancel(); });
}

Device::~Device() { watchdog_->stop(); }

void Device::share(const BackendRegistry& registry, const Settings& settings, const Logger& log) {
  process_.throw_if_inherited();
  check_kind(settings, info());
  std::vector of_device{setting::device,         setting::threads,      setting::timeout_ms,
                        setting::memory_initial, setting::memory_limit, setting::memory_constants};
  for (const BackendEntry& entry : registry.entries()) {
    if (entry.name == info().backend) std::ranges::copy(entry.settings, back_inserter(of_device));
  }
  for (const Setting& setting : of_device) {
    const auto wanted = settings.entries().find(setting.key);
    const auto given = opened_with_.find(setting.key);
    const std::string_view holds =
        given == opened_with_.end() ? setting.preset : given->second.value;
    if (wanted == settings.entries().end() || wanted->second.value == holds) continue;
    log.warning(fmt::format("{} = {} is ignored: the shared device was opened with '{}'",
                            setting.key, wanted->second.value, holds));
  }
  const std::lock_guard lock(logs_->mutex);
  std::erase_if(logs_->all, [](const Logger& known) { return !known.wants(LogLevel::error); });
  logs_->all.push_back(log);
}

}  // namespace gpureco::detail
