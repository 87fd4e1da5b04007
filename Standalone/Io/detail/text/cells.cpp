#include "Standalone/Io/detail/text/cells.hpp"

#include <algorithm>
#include <cstring>

namespace gpureco::io::detail {

const char* CellCursor::closing_quote(const char* from) {
  for (const char* at = from; (at = std::find(at, end_, '"')) != end_; at += 2) {
    if (at + 1 == end_ || at[1] != '"') return at;
  }
  in_quotes_ = true;
  return end_;
}

std::string_view CellCursor::next() {
  while (at_ != end_ && is_blank(*at_) && !is_delimiter(*at_)) ++at_;
  const char* start = at_;
  const bool quoted = start != end_ && *start == '"';
  const char* quote = quoted ? closing_quote(start + 1) : start;
  const char* stop = std::find_if(quote, end_, [this](char c) { return is_delimiter(c); });
  end_cell_at(stop);
  // Text after the closing quote spoils the cell, so that it cannot pass for a number.
  const bool whole = quoted && quote != end_ && trim_cell({quote + 1, stop}).empty();
  return trim_cell(whole ? std::string_view(start + 1, quote) : std::string_view(start, stop));
}

std::vector<std::string_view> split_cells(std::string_view line, char delimiter) {
  std::vector<std::string_view> cells;
  for (CellCursor cursor(line, delimiter); !cursor.at_end();) cells.push_back(cursor.next());
  return cells;
}

std::string_view trim_cell(std::string_view cell) {
  static constexpr std::string_view paddings[] = {" ",    "\t",           "'",           "\xC2\xA0",
                                                  "\xA0", "\xE2\x80\x8B", "\xEF\xBB\xBF"};
  const auto is_plain = [](char c) { return c > '\''; };
  for (std::size_t before = 0; before != cell.size();) {
    if (cell.empty() || (is_plain(cell.front()) && is_plain(cell.back()))) break;
    before = cell.size();
    for (const std::string_view padding : paddings) {
      if (cell.starts_with(padding)) cell.remove_prefix(padding.size());
      // A lone 0xA0 is Latin-1's no-break space, but it also ends UTF-8 letters.
      const bool ends_letter = padding == "\xA0" && cell.size() > 1 &&
                               static_cast<unsigned char>(cell[cell.size() - 2]) >= 0x80;
      if (cell.ends_with(padding) && !ends_letter) cell.remove_suffix(padding.size());
    }
  }
  return cell;
}

template <class Real>
std::optional<Real> parse_number(std::string_view cell) {
  constexpr std::string_view typographic_minus = "\xE2\x88\x92";
  std::string text(cell.starts_with('+') && !cell.starts_with("+-") ? cell.substr(1) : cell);
  if (text.starts_with(typographic_minus)) text.replace(0, typographic_minus.size(), 1, '-');
  for (char& c : text) {
    if (c == ',') c = '.';
    if (c == 'D' || c == 'd') c = 'e';
  }
  Real value = 0;
  const auto [stop, error] = fast_float::from_chars(text.data(), text.data() + text.size(), value);
  if (error == std::errc::invalid_argument || stop != text.data() + text.size()) return {};
  return value;
}

template std::optional<float> parse_number(std::string_view);
template std::optional<double> parse_number(std::string_view);

bool is_filler(std::string_view line) {
  return trim_cell(line).find_first_not_of(" \t,;|\"-=`\f\x1A") == std::string_view::npos;
}

std::optional<std::string_view> comment_text(std::string_view line) {
  line = trim_cell(line);
  if (line.starts_with("\"#")) line.remove_prefix(1);  // A spreadsheet quoted the comment.
  if (!line.starts_with('#') && !line.starts_with('%') && !line.starts_with("//")) return {};
  return line.substr(std::min(line.find_first_not_of("#%/"), line.size()));
}

bool is_spreadsheet_error(std::string_view cell) {
  const bool is_named = cell.ends_with('!') || cell.ends_with('?') || cell == "#N/A";
  return cell.starts_with('#') && is_named && cell.find(' ') == cell.npos;
}

std::string unescaped(std::string_view cell) {
  std::string text(cell);
  for (std::size_t at = 0; (at = text.find("\"\"", at)) != text.npos; ++at) text.erase(at, 1);
  return text;
}

std::string excerpt(std::string_view text) {
  constexpr std::size_t longest = 40;
  std::string shown(text.substr(0, longest));
  std::ranges::replace_if(
      shown, [](unsigned char c) { return c < ' ' || c > '~'; }, '?');
  return "'" + shown + (text.size() > longest ? "...'" : "'");
}

std::string as_file_name(std::string_view text) {
  std::string name(text);
  std::ranges::replace_if(
      name, [](unsigned char c) { return c < ' ' || c == '/' || c == '\\'; }, '_');
  return name;
}

bool in_natural_order(const std::string& a, const std::string& b) {
  return ::strverscmp(a.c_str(), b.c_str()) < 0;
}

}  // namespace gpureco::io::detail
