#include "Standalone/cli/console.hpp"

#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstdlib>

namespace gpureco::standalone {
namespace {

bool put(std::FILE* stream, std::string_view text) {
  return std::fwrite(text.data(), 1, text.size(), stream) == text.size() &&
         std::fflush(stream) == 0;
}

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

void Console::print(std::string_view text) {
  const std::scoped_lock lock(mutex_);
  hide_status();
  status_.clear();
  if (!put(stdout, printable(text)) && errno != EPIPE) lost_output_ = true;
}

void Console::message(LogLevel level, std::string_view text) {
  const std::string prefix = level == LogLevel::info ? "" : std::string(to_string(level)) + ": ";
  const std::scoped_lock lock(mutex_);
  hide_status();
  put(stderr, prefix + printable(text) + "\n" + status_);
}

void Console::set_status(std::string_view line) {
  const std::scoped_lock lock(mutex_);
  hide_status();
  status_ = line.substr(0, columns_ - 1);
  put(stderr, status_);
}

bool Console::lost_output() {
  const std::scoped_lock lock(mutex_);
  return lost_output_;
}

void Console::hide_status() const {
  if (!status_.empty()) put(stderr, "\r\x1B[K");
}

std::string printable(std::string_view text) {
  std::string shown(text);
  std::ranges::replace_if(
      shown, [](unsigned char c) { return c < ' ' && c != '\n' && c != '\t'; }, '?');
  return shown;
}

}  // namespace gpureco::standalone
