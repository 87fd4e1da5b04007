#pragma once

#include "Base/error.hpp"

namespace gpureco::runner::detail {

enum class ExitCode {
  done = 0,
  events_failed = 1,
  bad_usage = 2,  ///< Also bad settings, and input of which nothing could be read.
  no_device = 3,
  hung_up = 129,  ///< 128 and the number of the signal, as a shell has it.
  interrupted = 130,
  terminated = 143,
};

/// For an error that ends a command before it has run any event.
constexpr ExitCode exit_code_for(ErrorKind kind) {
  switch (kind) {
    case ErrorKind::usage:
    case ErrorKind::settings:
    case ErrorKind::input:
      return ExitCode::bad_usage;
    case ErrorKind::no_device:
    case ErrorKind::build:
    case ErrorKind::out_of_memory:
    case ErrorKind::device:
    case ErrorKind::stuck:
      return ExitCode::no_device;
    default:
      return ExitCode::events_failed;
  }
}

}  // namespace gpureco::runner::detail
