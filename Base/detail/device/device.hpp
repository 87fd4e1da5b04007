// An opened device: what all that use it share, and the rule for destroying what it made.
#pragma once

#include <atomic>
#include <memory>

#include "Base/detail/device/programs.hpp"
#include "Base/detail/device/survey.hpp"
#include "Base/detail/device/watchdog.hpp"
#include "Base/detail/sync/completion.hpp"

namespace gpureco::detail {

class Device : public std::enable_shared_from_this<Device> {
 public:
  /// Opens one of the survey's, with its settings. `completions` is null for a pool of its own.
  Device(std::shared_ptr<Survey> survey, DeviceInfo info, std::string choice, const Logger& log,
         std::shared_ptr<CompletionPool> completions = nullptr);
  Device(const Device&) = delete;
  Device& operator=(const Device&) = delete;
  ~Device();

  [[nodiscard]] const DeviceInfo& info() const { return info_; }
  [[nodiscard]] const std::string& choice() const { return choice_; }
  [[nodiscard]] bool is_host() const { return is_host_; }
  [[nodiscard]] const std::shared_ptr<Survey>& survey() const { return survey_; }
  [[nodiscard]] const backend::DeviceLimits& limits() const { return limits_; }
  [[nodiscard]] const ProcessMark& process() const { return process_; }
  [[nodiscard]] Watchdog& watchdog() const { return *watchdog_; }
  [[nodiscard]] CompletionPool& completions() const { return *completions_; }
  Programs& programs() { return programs_; }
  /// Writes to the log of every Reconstruction that uses the device.
  [[nodiscard]] const Logger& log() const { return log_; }
  /// For a further Reconstruction. Throws if its settings rule this device out, and warns of those
  /// that come too late.
  void share(const BackendRegistry& registry, const Settings& settings, const Logger& log);

  /// Calls `make(device)` unless the device has failed. An error of the kind `device` fails it.
  template <class Make>
  auto call(Make make) {
    watchdog_->throw_if_failed();
    try {
      return make(*device_);
    } catch (...) {
      const Error error = current_error(ErrorKind::device, "a call to the device's driver");
      throw error.kind() == ErrorKind::device ? watchdog_->fail(error) : error;
    }
  }

  /// The same, but the result keeps the device alive, and is leaked if commands might still use it.
  template <class Make>
  auto create(Make make) {
    return adopt(call(make));
  }

  /// Commands that may never end were left behind.
  void abandon() { is_abandoned_ = true; }
  [[nodiscard]] bool is_abandoned() const {
    return is_abandoned_ || watchdog_->is_stuck() || process_.is_inherited();
  }

 private:
  struct Logs;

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

  const ProcessMark process_;
  const std::shared_ptr<Survey> survey_;
  const DeviceInfo info_;
  const std::string choice_;
  const bool is_host_;
  const std::shared_ptr<Logs> logs_;
  const Logger log_;
  const std::unique_ptr<backend::Device> device_;
  backend::DeviceLimits limits_;
  std::shared_ptr<Watchdog> watchdog_;
  const std::shared_ptr<CompletionPool> completions_;
  Programs programs_{*this};
  std::atomic<bool> is_abandoned_ = false;
};

}  // namespace gpureco::detail
