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

Device::Device(std::shared_ptr<Survey> survey, DeviceInfo info, std::string choice,
               const Logger& log, std::shared_ptr<CompletionPool> completions)
    : survey_(std::move(survey)),
      info_(std::move(info)),
      choice_(std::move(choice)),
      is_host_(survey_->is_host(info_)),
      logs_(std::make_shared<Logs>(log)),
      log_(LogLevel::debug, std::bind_front(&Logs::write, logs_)),
      device_(survey_->open(info_, log_)),
      limits_(device_->limits()),
      watchdog_(std::make_shared<Watchdog>(
          info_.name, std::chrono::milliseconds(survey_->settings().integer(setting::timeout_ms)),
          log_)),
      completions_(completions ? std::move(completions) : std::make_shared<CompletionPool>(log_)) {
  watchdog_->start([this] { device_->cancel(); });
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
  const Settings::Entries& opened_with = survey_->settings().entries();
  for (const Setting& setting : of_device) {
    const auto wanted = settings.entries().find(setting.key);
    const auto given = opened_with.find(setting.key);
    const std::string_view holds =
        given == opened_with.end() ? setting.preset : given->second.value;
    if (wanted == settings.entries().end() || wanted->second.value == holds) continue;
    log.warning(fmt::format("{} = {} is ignored: the shared device was opened with '{}'",
                            setting.key, wanted->second.value, holds));
  }
  const std::lock_guard lock(logs_->mutex);
  std::erase_if(logs_->all, [](const Logger& known) { return !known.wants(LogLevel::error); });
  logs_->all.push_back(log);
}

}  // namespace gpureco::detail
