// Takes the messages of a device to every Reconstruction that uses it.
#pragma once

#include <memory>
#include <mutex>
#include <vector>

#include "Base/log.hpp"

namespace gpureco::detail {

class DeviceLogs : public std::enable_shared_from_this<DeviceLogs> {
 public:
  explicit DeviceLogs(const Logger& first) : logs_{first} {}

  void add(const Logger& log) {
    const std::lock_guard lock(mutex_);
    std::erase_if(logs_, [](const Logger& known) { return !known.wants(LogLevel::error); });
    logs_.push_back(log);
  }

  /// Writes to all of them, present and future.
  Logger all() {
    return {LogLevel::debug, [self = shared_from_this()](LogLevel level, std::string_view message) {
              for (const Logger& log : self->snapshot()) log.write(level, message);
            }};
  }

 private:
  std::vector<Logger> snapshot() {
    const std::lock_guard lock(mutex_);
    return logs_;
  }

  std::mutex mutex_;
  std::vector<Logger> logs_;
};

}  // namespace gpureco::detail
