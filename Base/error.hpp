// The one exception that the library throws.
#pragma once

#include <stdexcept>
#include <string>

namespace gpureco {

enum class ErrorKind {
  usage,          ///< The calling code broke a rule of the API.
  settings,       ///< An unknown key, a bad value or an unreadable settings file.
  input,          ///< Data that cannot be used.
  no_device,      ///< No usable device matches the settings.
  build,          ///< The device refused a module. The message holds the whole log.
  out_of_memory,  ///< The message holds the sizes, and the arena's map.
  device,         ///< A driver call or a command failed.
  stuck,          ///< The device had work and completed nothing within the timeout.
  kernel,         ///< A kernel raised an error, or overran a buffer.
  skipped,        ///< The event's device failed, and `on_failure` is `skip`.
  timeout,        ///< A wait reached its deadline. The work goes on.
  cancelled,      ///< A wait was stopped, or work was given up before it ran.
};

/// Says what failed, on what, and what to do.
///
///     try {
///       use(future.get());
///     } catch (const gpureco::Error& error) {
///       if (error.kind() != gpureco::ErrorKind::skipped) throw;
///     }
class Error : public std::runtime_error {
 public:
  Error(ErrorKind kind, const std::string& message) : std::runtime_error(message), kind_(kind) {}
  [[nodiscard]] ErrorKind kind() const noexcept { return kind_; }

 private:
  ErrorKind kind_;
};

}  // namespace gpureco
