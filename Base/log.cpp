#include "Base/log.hpp"

#include <array>
#include <atomic>
#include <mutex>

namespace gpureco {
namespace {
thread_local unsigned running_sinks = 0;
}

bool detail::is_in_log_sink() { return running_sinks != 0; }

struct Logger::SharedSink {
  std::recursive_mutex mutex;  // A sink may itself log.
  LogSink sink;
  std::atomic<bool> is_closed = false;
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

bool Logger::wants(LogLevel level) const {
  return sink_ && level >= threshold_ && !sink_->is_closed;
}

void Logger::write(LogLevel level, std::string_view message) const noexcept {
  if (!wants(level)) return;
  ++running_sinks;
  try {
    const std::lock_guard lock(sink_->mutex);
    if (sink_->sink) sink_->sink(level, message);
  } catch (...) {  // A broken sink leaves nowhere to report to, and must not fail the work.
  }
  --running_sinks;
}

void Logger::close() const {
  if (!sink_) return;
  const std::lock_guard lock(sink_->mutex);
  sink_->is_closed = true;
  sink_->sink = nullptr;
}

}  // namespace gpureco
