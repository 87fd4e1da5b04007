// Results go to standard output; messages and progress go to standard error.
#pragma once

#include <condition_variable>
#include <cstdio>
#include <deque>
#include <mutex>
#include <string>
#include <string_view>

#include "Base/log.hpp"

namespace gpureco::runner::detail {

/// Any thread may call it. One thread does all the writing, so that a reader who pauses, such as a
/// pager, holds up neither the library's threads nor the supervisor.
class Console {
 public:
  Console();

  /// That thread's work. It never returns.
  [[noreturn]] void write_forever();

  /// These two wait until all is written.
  void print(std::string_view text);
  void flush();
  /// It waits only for a moment, so that a crash loses no message that could be written.
  void message(LogLevel level, std::string_view text);

  /// The width of standard error, or 0 if that is no terminal.
  [[nodiscard]] unsigned terminal_columns() const { return columns_; }
  /// A line that stays below the messages until it is replaced. For a terminal only.
  void set_status(std::string_view line);

  /// Whether something printed did not arrive, as on a full disk. A closed pipe does not count.
  [[nodiscard]] bool lost_output();

 private:
  void enqueue(std::FILE* stream, std::string text);
  void hide_status();

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<std::pair<std::FILE*, std::string>> unwritten_;  // With the one being written.
  unsigned columns_ = 0;
  std::string status_;
  bool is_behind_ = false;
  bool lost_output_ = false;
};

/// Without the control characters by which a name could command the terminal.
std::string printable(std::string_view text);

}  // namespace gpureco::runner::detail
