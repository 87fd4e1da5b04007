#include "Standalone/Io/detail/text/line_reader.hpp"

#include <fmt/core.h>

#include "Base/error.hpp"

namespace gpureco::io::detail {
namespace {

constexpr std::size_t chunk_bytes = std::size_t{1} << 16;

/// Old Macintosh files end lines with CR alone. One at the very end waits for what follows it.
void replace_lone_returns(std::span<char> text) {
  const std::string_view view(text.data(), text.size());
  for (std::size_t at = view.find('\r'); at < view.size() - 1; at = view.find('\r', at + 1)) {
    if (text[at + 1] != '\n') text[at] = '\n';
  }
}

}  // namespace

LineReader::LineReader(ByteSource bytes, std::string name)
    : text_(as_text(std::move(bytes))),
      name_(std::move(name)),
      buffer_(std::make_unique_for_overwrite<char[]>(max_line_bytes + chunk_bytes)) {}

LineReader LineReader::open(const std::string& path) {
  try {
    return {open_bytes(path), path == "-" ? "standard input" : path};
  } catch (const SourceError& error) {
    throw Error(ErrorKind::input, fmt::format("{}: {}", path, error.cause));
  }
}

std::string LineReader::message(std::size_t line, std::string_view cause) const {
  return line == 0 ? fmt::format("{}: {}", name_, cause)
                   : fmt::format("{}:{}: {}", name_, line, cause);
}

void LineReader::fail(std::size_t line, std::string_view cause) const {
  throw Error(ErrorKind::input, message(line, cause));
}

bool LineReader::next_after_reading(std::string_view& line) {
  std::memmove(buffer_.get(), buffer_.get() + begin_, end_ - begin_);
  end_ -= begin_;
  begin_ = 0;
  while (read_more()) {
    const std::size_t length = std::string_view(buffer_.get(), end_).find('\n');
    if (std::min(length, end_) > max_line_bytes) {
      fail(number_ + 1, "the line is longer than the limit of 1 MiB");
    }
    if (length != std::string_view::npos) return take(length, line);
  }
  if (end_ == 0) return false;
  unfinished_ = buffer_[end_ - 1] != '\r';
  buffer_[end_] = '\n';
  return take(end_++, line);
}

bool LineReader::read_more() {
  if (ended_) return false;
  std::size_t count = 0;
  try {
    count = text_({buffer_.get() + end_, chunk_bytes});
  } catch (const SourceError& error) {
    fail(number_ + 1, error.cause);
  }
  ended_ = count == 0;
  if (ended_) return false;
  const std::size_t from = end_ == 0 ? 0 : end_ - 1;
  end_ += count;
  replace_lone_returns({buffer_.get() + from, end_ - from});
  return true;
}

}  // namespace gpureco::io::detail
