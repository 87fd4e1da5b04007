// Results go to standard output; messages and progress go to standard error.
#pragma once

#include <mutex>
#include <string>
#include <string_view>

#include "Base/log.hpp"

namespace gpureco::standalone {

/// Any thread may call it.
class Console {
 public:
  Console();

  void print(std::string_view text);
  void message(LogLevel level, std::string_view text);
  [[nodiscard]] LogSink sink() {
    return [this](LogLevel level, std::string_view text) { message(level, text); };
  }

  /// The width of standard error, or 0 if that is no terminal.
  [[nodiscard]] unsigned terminal_columns() const { return columns_; }
  /// A line that stays below the messages until it is replaced. For a terminal only.
  void set_status(std::string_view line);

  /// Whether something printed did not arrive, as on a full disk. A closed pipe does not count.
  [[nodiscard]] bool lost_output();

 private:
  void hide_status() const;

  std::mutex mutex_;
  unsigned columns_ = 0;
  std::string status_;
  bool lost_output_ = false;
};

/// Without the control characters by which a name could command the terminal.
std::string printable(std::string_view text);

}  // namespace gpureco::standalone
