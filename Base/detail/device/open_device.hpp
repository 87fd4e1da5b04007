// A backend's device with its watchdog, and the rule for destroying what it made.
#pragma once

#include <atomic>
#include <memory>

#include "Base/detail/device/device_choice.hpp"
#include "Base/detail/device/watchdog.hpp"
#include "Base/detail/sync/event_state.hpp"

namespace gpureco::detail {

/// Keeps an object until the process ends, where leak checkers can still reach it.
void leak(std::shared_ptr<const void> object);

class OpenDevice : public std::enable_shared_from_this<OpenDevice> {
 public:
  OpenDevice(ChosenDevice chosen, const Settings& settings, const Logger& log);
  OpenDevice(const OpenDevice&) = delete;
  OpenDevice& operator=(const OpenDevice&) = delete;
  ~OpenDevice();

  [[nodiscard]] const DeviceInfo& info() const { return chosen_.info; }
  [[nodiscard]] const std::string& choice() const { return chosen_.reason; }
  [[nodiscard]] bool is_host() const { return chosen_.is_host; }
  [[nodiscard]] const backend::DeviceLimits& limits() const { return limits_; }
  [[nodiscard]] Watchdog& watchdog() const { return *watchdog_; }

  /// Calls `make(device)` unless the device has failed. An error of the kind `device` fails it.
  /// The result keeps the device alive, and is leaked if commands might still use it.
  template <class Make>
  auto create(Make make) {
    watchdog_->throw_if_failed();
    try {
      return adopt(make(*chosen_.device));
    } catch (...) {
      const Error error = current_error(ErrorKind::device);
      throw error.kind() == ErrorKind::device ? watchdog_->fail(error) : error;
    }
  }

  /// Commands that may never end were left behind.
  void abandon() { is_abandoned_ = true; }
  [[nodiscard]] bool is_abandoned() const { return is_abandoned_ || watchdog_->is_stuck(); }

 private:
  template <class T>
  std::shared_ptr<T> adopt(std::unique_ptr<T> object) {
    if (!object) return nullptr;
    const auto dispose = [self = shared_from_this()](T* made) {
      std::unique_ptr<T> owned(made);
      if (!self->is_abandoned()) return;
      leak(std::move(owned));
      leak(self);
    };
    return {object.release(), dispose};
  }

  ChosenDevice chosen_;
  backend::DeviceLimits limits_;
  std::shared_ptr<Watchdog> watchdog_;
  std::atomic<bool> is_abandoned_ = false;
};

}  // namespace gpureco::detail
