// The cells of one line of a table, and the numbers in them.
#pragma once

#include <fast_float/fast_float.h>

#include <charconv>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace gpureco::io::detail {

/// As a delimiter, it stands for any run of spaces and tabs.
constexpr char blank_delimiter = ' ';

/// Walks along a line. `take` is the quick way for a cell that holds a plain number,
/// also in quotes or after spaces; where it declines, `next` gives the cell's text.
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

  /// Only one from `low` to `high`.
  template <class Number>
  bool take(Number& value, double low, double high, char decimal_mark = '.') {
    const char* start = at_;
    while (start != end_ && *start == ' ') ++start;
    const bool quoted = start != end_ && *start == '"';
    auto [stop, error] = scan(quoted ? start + 1 : start, value, decimal_mark);
    const auto number = static_cast<double>(value);
    if (error != std::errc() || !(number >= low && number <= high)) return false;
    return (!quoted || (stop != end_ && *stop++ == '"')) && end_cell_at(stop);
  }

 private:
  static bool is_blank(char c) { return c == ' ' || c == '\t'; }

  [[nodiscard]] bool is_delimiter(char c) const {
    return c == delimiter_ || (delimiter_ == blank_delimiter && c == '\t');
  }

  template <class Number>
  auto scan(const char* start, Number& value, char decimal_mark) const {
    if constexpr (std::is_integral_v<Number>) {
      return std::from_chars(start, end_, value);
    } else {
      const fast_float::parse_options format(fast_float::chars_format::general, decimal_mark);
      return fast_float::from_chars_advanced(start, end_, value, format);
    }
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

/// A cell's text with each doubled quote made single.
std::string unescaped(std::string_view cell);

/// Someone's text, made short and harmless for a message.
std::string excerpt(std::string_view text);

/// The text with every character that a file name should not hold replaced.
std::string as_file_name(std::string_view text);

/// With event2 before event10.
bool in_natural_order(const std::string& a, const std::string& b);

}  // namespace gpureco::io::detail
