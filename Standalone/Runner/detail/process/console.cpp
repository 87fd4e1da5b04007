#include "Standalone/Runner/detail/process/console.hpp"

#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstdlib>

namespace gpureco::runner::detail {
namespace {

constexpr std::chrono::milliseconds message_patience(100);
/// Beyond so many unwritten texts, only warnings and errors are kept.
constexpr std::size_t longest_backlog = 10'000;

}  // namespace

Console::Console() {
  constexpr unsigned usual_columns = 80;
  const char* terminal = std::getenv("TERM");
  if (::isatty(STDERR_FILENO) == 0 ||
      (terminal != nullptr && terminal == std::string_view("dumb"))) {
    return;
  }
  winsize size = {};
  ::ioctl(STDERR_FILENO, TIOCGWINSZ, &size);
  columns_ = size.ws_col > 0 ? size.ws_col : usual_columns;
}

void Console::write_forever() {
  for (std::unique_lock lock(mutex_);; changed_.notify_all()) {
    changed_.wait(lock, [&] { return !unwritten_.empty(); });
    const auto& [stream, text] = unwritten_.front();
    lock.unlock();
    const bool is_written =
        std::fwrite(text.data(), 1, text.size(), stream) == text.size() && std::fflush(stream) == 0;
    const bool is_lost = !is_written && errno != EPIPE && stream == stdout;
    lock.lock();
    lost_output_ |= is_lost;
    unwritten_.pop_front();
    if (unwritten_.empty()) is_behind_ = false;
  }
}

void Console::enqueue(std::FILE* stream, std::string text) {
  unwritten_.emplace_back(stream, std::move(text));
  changed_.notify_all();
}

void Console::print(std::string_view text) {
  {
    const std::scoped_lock lock(mutex_);
    hide_status();
    status_.clear();
    enqueue(stdout, printable(text));
  }
  flush();
}

void Console::flush() {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return unwritten_.empty(); });
}

void Console::message(LogLevel level, std::string_view text) {
  const std::string prefix = level == LogLevel::info ? "" : std::string(to_string(level)) + ": ";
  std::unique_lock lock(mutex_);
  if (level < LogLevel::warning && unwritten_.size() > longest_backlog) return;
  hide_status();
  enqueue(stderr, prefix + printable(text) + "\n" + status_);
  if (is_behind_) return;
  is_behind_ = !changed_.wait_for(lock, message_patience, [&] { return unwritten_.empty(); });
}

void Console::set_status(std::string_view line) {
  const std::scoped_lock lock(mutex_);
  if (unwritten_.size() > longest_backlog) return;
  hide_status();
  status_ = line.substr(0, columns_ - 1);
  enqueue(stderr, status_);
}

bool Console::lost_output() {
  const std::scoped_lock lock(mutex_);
  return lost_output_;
}

void Console::hide_status() {
  if (!status_.empty()) enqueue(stderr, "\r\x1B[K");
}

std::string printable(std::string_view text) {
  std::string shown(text);
  std::ranges::replace_if(
      shown, [](unsigned char c) { return c < ' ' && c != '\n' && c != '\t'; }, '?');
  return shown;
}

}  // namespace gpureco::runner::detail
