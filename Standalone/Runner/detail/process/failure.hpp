#pragma once

#include <system_error>

#include "Base/error.hpp"

namespace gpureco::runner::detail {

/// Any exception as an error, in words that say what to do where the system has run short.
inline Error as_error(const std::exception& exception) {
  constexpr const char* advice =
      "; lower --in-flight, --batch or --threads, or raise the limits "
      "of this process (ulimit -v and -u, or the batch system's)";
  if (const auto* error = dynamic_cast<const Error*>(&exception)) return *error;
  if (dynamic_cast<const std::bad_alloc*>(&exception) != nullptr) {
    return {ErrorKind::out_of_memory, std::string("the host is out of memory") + advice};
  }
  const auto* system = dynamic_cast<const std::system_error*>(&exception);
  if (system != nullptr && system->code() == std::errc::resource_unavailable_try_again) {
    return {ErrorKind::out_of_memory, std::string("cannot start a thread") + advice};
  }
  return {ErrorKind::input, exception.what()};
}

}  // namespace gpureco::runner::detail
