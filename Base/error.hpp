// The one exception that the library throws.
#pragma once

#include <stdexcept>
#include <string>
#include <utility>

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
  /// A copy has its own text. The standard library would share it, with a count that
  /// ThreadSanitizer cannot see, and errors go from thread to thread.
  Error(const Error& other) : std::runtime_error(other.what()), kind_(other.kind_) {}
  Error(Error&&) noexcept = default;
  Error& operator=(Error other) noexcept {
    kind_ = other.kind_;
    std::runtime_error::operator=(std::move(other));
    return *this;
  }

  [[nodiscard]] ErrorKind kind() const noexcept { return kind_; }

 private:
  ErrorKind kind_;
};

}  // namespace gpureco
