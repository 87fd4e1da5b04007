// The warnings and errors of a run, kept for its reports.
#pragma once

#include <mutex>
#include <string>
#include <vector>

#include "Base/log.hpp"

namespace gpureco::runner::detail {

struct Warning {
  LogLevel level = LogLevel::warning;
  std::string text;
};

/// Bounded, and so that a message on every event crowds out no other.
struct Warnings {
  static constexpr std::size_t most_alike = 10;  ///< That differ only in their digits.
  static constexpr std::size_t most = 200;
  static constexpr std::size_t longest_text = 4000;

  std::vector<Warning> kept;
  std::size_t left_out = 0;

  /// Beyond `most`, the first and the last stay: those on the whole run come at its end.
  void add(Warning warning);
};

/// Any thread may call it.
class WarningLog {
 public:
  /// Passes over what is less than a warning.
  void add(LogLevel level, std::string_view text);
  void add(Warnings others);
  [[nodiscard]] Warnings all() const;
  /// Leaves none behind.
  Warnings take();

 private:
  mutable std::mutex mutex_;
  Warnings warnings_;
};

}  // namespace gpureco::runner::detail
