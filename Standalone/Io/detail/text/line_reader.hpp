#pragma once

#include <cstring>
#include <memory>
#include <string>
#include <string_view>

#include "Standalone/Io/detail/bytes/byte_source.hpp"

namespace gpureco::io::detail {

constexpr std::size_t max_line_bytes = std::size_t{1} << 20;

/// The lines of a text, however they end, in constant memory. Every error is of the kind `input`.
class LineReader {
 public:
  LineReader(ByteSource bytes, std::string name);
  /// The path "-" is standard input.
  static LineReader open(const std::string& path);

  /// The line has no line end, and is valid until the next call. False after the last one.
  bool next(std::string_view& line) {
    const char* start = buffer_.get() + begin_;
    const void* line_end = std::memchr(start, '\n', end_ - begin_);
    if (line_end == nullptr) return next_after_reading(line);
    return take(static_cast<std::size_t>(static_cast<const char*>(line_end) - start), line);
  }

  /// The text after that line, as far as it is read already.
  [[nodiscard]] std::string_view ahead() const { return {buffer_.get() + begin_, end_ - begin_}; }
  /// Of the line last given, from 1.
  [[nodiscard]] std::size_t number() const { return number_; }
  /// Whether that line runs up to the end of the file without a line end.
  [[nodiscard]] bool is_unfinished() const { return unfinished_; }
  [[nodiscard]] const std::string& name() const { return name_; }

  /// "file:line: cause"; line 0 stands for the file as a whole.
  [[nodiscard]] std::string message(std::size_t line, std::string_view cause) const;
  [[noreturn]] void fail(std::size_t line, std::string_view cause) const;
  [[noreturn]] void fail(std::string_view cause) const { fail(number_, cause); }

 private:
  bool take(std::size_t length, std::string_view& line) {
    line = {buffer_.get() + begin_, length};
    if (line.ends_with('\r')) line.remove_suffix(1);
    begin_ += length + 1;
    ++number_;
    return true;
  }

  bool next_after_reading(std::string_view& line);
  bool read_more();

  ByteSource text_;
  std::string name_;
  std::unique_ptr<char[]> buffer_;
  std::size_t begin_ = 0;  // Of the bytes not yet given.
  std::size_t end_ = 0;
  std::size_t number_ = 0;
  bool ended_ = false;
  bool unfinished_ = false;
};

}  // namespace gpureco::io::detail
