#include "Base/log.hpp"

#include <array>
#include <mutex>

namespace gpureco {

struct Logger::SharedSink {
  std::recursive_mutex mutex;  // A sink may itself log.
  LogSink sink;
};

std::string_view to_string(LogLevel level) {
  constexpr std::array names{"debug", "info", "warning", "error", "off"};
  return names.at(static_cast<std::size_t>(level));
}

Logger::Logger(LogLevel threshold, LogSink sink) : threshold_(threshold) {
  if (!sink) return;
  sink_ = std::make_shared<SharedSink>();
  sink_->sink = std::move(sink);
}

void Logger::write(LogLevel level, std::string_view message) const noexcept {
  if (!wants(level)) return;
  try {
    const std::lock_guard lock(sink_->mutex);
    if (sink_->sink) sink_->sink(level, message);
  } catch (...) {  // A broken sink leaves nowhere to report to, and must not fail the work.
  }
}

void Logger::close() const {
  if (!sink_) return;
  const std::lock_guard lock(sink_->mutex);
  sink_->sink = nullptr;
}

}  // namespace gpureco
