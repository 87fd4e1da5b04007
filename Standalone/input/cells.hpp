// The cells of one line of a table, and the numbers in them.
#pragma once

#include <fast_float/fast_float.h>

#include <charconv>
#include <cmath>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace gpureco::standalone {

/// As a delimiter, it stands for any run of spaces and tabs.
constexpr char blank_delimiter = ' ';

/// Walks along a line. The `take` functions are the quick way for a cell that holds a plain number,
/// also in quotes or after spaces; where they decline, `next` gives the cell's text.
class CellCursor {
 public:
  CellCursor(std::string_view line, char delimiter)
      : at_(line.data()), end_(line.data() + line.size()), delimiter_(delimiter) {
    if (delimiter_ == blank_delimiter) skip_blanks();
  }

  [[nodiscard]] bool at_end() const { return at_end_; }
  /// Whether the last cell began with a quote that the line does not close.
  [[nodiscard]] bool in_quotes() const { return in_quotes_; }

  /// Without its quotes and the blanks around it.
  std::string_view next();

  bool take_finite(float& value, char decimal_mark) {
    const fast_float::parse_options format(fast_float::chars_format::general, decimal_mark);
    return take_number([&](const char* start) {
      const auto [stop, error] = fast_float::from_chars_advanced(start, end_, value, format);
      return error == std::errc() && std::isfinite(value) ? stop : nullptr;
    });
  }

  bool take_below(unsigned& value, unsigned limit) {
    return take_number([&](const char* start) {
      const auto [stop, error] = std::from_chars(start, end_, value);
      return error == std::errc() && value < limit ? stop : nullptr;
    });
  }

 private:
  static bool is_blank(char c) { return c == ' ' || c == '\t'; }

  [[nodiscard]] bool is_delimiter(char c) const {
    return c == delimiter_ || (delimiter_ == blank_delimiter && c == '\t');
  }

  /// `read` returns where the number stops, or null.
  template <class Read>
  bool take_number(Read read) {
    const char* start = at_;
    while (start != end_ && *start == ' ') ++start;
    const bool quoted = start != end_ && *start == '"';
    const char* stop = read(quoted ? start + 1 : start);
    if (stop == nullptr || (quoted && (stop == end_ || *stop++ != '"'))) return false;
    return end_cell_at(stop);
  }

  bool end_cell_at(const char* stop) {
    if (stop != end_ && !is_delimiter(*stop)) return false;
    at_end_ = stop == end_;
    at_ = at_end_ ? stop : stop + 1;
    if (delimiter_ == blank_delimiter) skip_blanks();
    return true;
  }

  void skip_blanks() {
    while (at_ != end_ && is_blank(*at_)) ++at_;
    at_end_ = at_ == end_;
  }

  const char* closing_quote(const char* from);

  const char* at_;
  const char* end_;
  char delimiter_;
  bool at_end_ = false;
  bool in_quotes_ = false;
};

std::vector<std::string_view> split_cells(std::string_view line, char delimiter);

/// Drops blanks, no-break spaces, byte order marks and single quotes from both ends.
std::string_view trim_cell(std::string_view cell);

/// A number as people and programs write it: with a plus, a decimal comma, a typographic minus or
/// Fortran's exponent. It may be NaN or infinite.
template <class Real>
std::optional<Real> parse_number(std::string_view cell);

/// Whether the line has nothing but blanks, delimiters, quotes, the dashes of a rule, or the
/// backticks of a code fence.
bool is_filler(std::string_view line);

/// The text after the comment mark that the line begins with, if it does.
std::optional<std::string_view> comment_text(std::string_view line);

/// Such as #DIV/0!, which is no comment.
bool is_spreadsheet_error(std::string_view cell);

/// Someone's text, made short and harmless for a message.
std::string excerpt(std::string_view text);

}  // namespace gpureco::standalone
