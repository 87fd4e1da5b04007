// Logging. The library never prints: messages go to the sink of the embedding program, if any.
#pragma once

#include <functional>
#include <memory>
#include <string_view>

namespace gpureco {

enum class LogLevel { debug, info, warning, error, off };

std::string_view to_string(LogLevel level);

/// Called one call at a time, on the caller's threads and on all of the library's. It holds up that
/// thread, so it must not wait for work, nor call a Reconstruction but for `failure`, `settings`
/// and `device`. An exception from it is dropped.
using LogSink = std::function<void(LogLevel, std::string_view message)>;

/// Passes messages at or above a level to a sink. Copies share the sink.
///
///     Logger log(LogLevel::info, [](LogLevel, std::string_view text) { std::clog << text; });
///     log.warning("this device flushes denormals");
class Logger {
 public:
  Logger() = default;
  Logger(LogLevel threshold, LogSink sink);

  [[nodiscard]] bool wants(LogLevel level) const;
  void write(LogLevel level, std::string_view message) const noexcept;
  void debug(std::string_view message) const { write(LogLevel::debug, message); }
  void info(std::string_view message) const { write(LogLevel::info, message); }
  void warning(std::string_view message) const { write(LogLevel::warning, message); }
  void error(std::string_view message) const { write(LogLevel::error, message); }

  /// Drops the sink for all copies, so that a thread left behind cannot call into a dead host.
  void close() const;

 private:
  struct SharedSink;
  LogLevel threshold_ = LogLevel::off;
  std::shared_ptr<SharedSink> sink_;
};

namespace detail {
/// Whether a sink is running on this thread.
bool is_in_log_sink();
}  // namespace detail

}  // namespace gpureco
