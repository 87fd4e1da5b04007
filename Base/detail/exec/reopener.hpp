// Tries to open failed devices again, a pause after each failure.
#pragma once

#include "Base/detail/device/watchdog.hpp"

namespace gpureco::detail {

class Reopener : public FailureListener, public std::enable_shared_from_this<Reopener> {
 public:
  /// Returns whether another attempt is worth making. Must not throw.
  using Attempt = std::function<bool()>;

  void start(std::chrono::milliseconds pause, Attempt attempt);
  void device_failed(const Error& error) override;
  /// An attempt that a driver holds up past the deadline is left behind.
  void stop(Deadline deadline);

 private:
  void run(std::chrono::milliseconds pause, const Attempt& attempt);

  std::mutex mutex_;
  std::condition_variable changed_;
  bool is_due_ = false;
  bool is_trying_ = false;
  bool is_stopped_ = false;
  std::thread thread_;
};

}  // namespace gpureco::detail
