#include "Standalone/input/csv_header.hpp"

#include <fmt/core.h>

#include <array>

#include "Standalone/input/cells.hpp"

namespace gpureco::standalone {
namespace {

constexpr std::array<std::string_view, 7> column_names = {"x",   "y",     "z",    "sector",
                                                          "row", "event", "other"};
constexpr std::size_t max_lines_above_data = 10'000;
constexpr std::size_t max_bytes_above_data = 4 * max_line_bytes;

bool is_unit(std::string_view cell) {
  return cell == "cm" || cell.starts_with('[') || cell.starts_with('(');
}

/// "X", "x [cm]" and "x_cm" all name x. Whether the unit is true shows in the data.
Column column_named(std::string_view cell) {
  std::string name(trim_cell(cell.substr(0, cell.find_first_of("[(/"))));
  for (char& c : name) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  if (name.ends_with("_cm") || name.ends_with(" cm")) name.resize(name.size() - 3);
  const auto found = std::ranges::find(column_names, name) - column_names.begin();
  return std::min(static_cast<Column>(found), Column::other);
}

CsvHeader header_with(std::string_view line, char delimiter) {
  std::vector<std::string_view> cells = split_cells(line, delimiter);
  while (!cells.empty() && cells.back().empty()) cells.pop_back();
  if (delimiter == blank_delimiter) std::erase_if(cells, is_unit);
  CsvHeader header{delimiter, {}};
  for (const std::string_view cell : cells) {
    header.columns.push_back(column_named(cell));
    if (header.columns.back() == Column::other) header.other_names.emplace_back(cell);
  }
  return header;
}

std::ptrdiff_t known_columns(const CsvHeader& header) {
  return std::ssize(header.columns) - std::ranges::count(header.columns, Column::other);
}

class HeaderSearch {
 public:
  explicit HeaderSearch(const LineReader& lines) : lines_(lines) {}

  /// False for the first line of data.
  bool take(std::string_view line) {
    if (is_filler(line)) return true;
    const std::optional<std::string_view> comment = comment_text(line);
    if (header_line_ != 0 && !is_comment_under(header_, line) && is_first_row(line)) return false;
    consider(parse_header(comment.value_or(line)), comment.has_value(), line);
    return true;
  }

  [[nodiscard]] CsvHeader result() const {
    if (header_line_ == 0) fail_without_header();
    for (int i = 0; i < static_cast<int>(Column::other); ++i) {
      if (std::ranges::count(header_.columns, static_cast<Column>(i)) < 2) continue;
      lines_.fail(header_line_, fmt::format("two columns are named '{}'; rename one",
                                            to_string(static_cast<Column>(i))));
    }
    if (odd_line_ != 0) {
      lines_.fail(odd_line_, fmt::format("expected numbers under the header of line {}, with the "
                                         "same delimiter, but found {}",
                                         header_line_, odd_text_));
    }
    return header_;
  }

 private:
  void consider(CsvHeader candidate, bool is_comment, std::string_view line) {
    // numpy writes its header as a comment; but a comment never displaces a plain header.
    if (candidate.is_complete() && (!is_comment || header_line_ == 0 || header_is_comment_)) {
      header_ = std::move(candidate);
      header_line_ = lines_.number();
      header_is_comment_ = is_comment;
      odd_line_ = 0;
    } else if (header_line_ == 0 && known_columns(candidate) > known_columns(header_)) {
      header_ = std::move(candidate);
      partial_line_ = lines_.number();
    } else if (header_line_ != 0 && odd_line_ == 0 && !is_comment && !is_unit_row(line)) {
      odd_line_ = lines_.number();
      odd_text_ = excerpt(line);
    }
  }

  /// A title such as "Clusters: x y z" passes for a header, and "Run 7" below it for a row.
  [[nodiscard]] bool is_first_row(std::string_view line) const {
    return is_data(line, header_) &&
           (header_.delimiter != blank_delimiter ||
            split_cells(line, blank_delimiter).size() >= header_.columns.size());
  }

  [[nodiscard]] bool is_unit_row(std::string_view line) const {
    return std::ranges::count_if(split_cells(line, header_.delimiter), is_unit) >= 3;
  }

  [[noreturn]] void fail_without_header() const {
    if (lines_.number() == 0) throw NoHeader(lines_.message(0, "the file is empty"));
    if (known_columns(header_) < 2) {
      throw NoHeader(lines_.message(
          1, "there is no header; a line above the clusters must name the columns x, y and z"));
    }
    std::string missing;
    for (const Column column : {Column::x, Column::y, Column::z}) {
      if (header_.has(column)) continue;
      missing += fmt::format("{}'{}'", missing.empty() ? "" : " and ", to_string(column));
    }
    lines_.fail(partial_line_, fmt::format("the header is missing the column {}", missing));
  }

  const LineReader& lines_;
  CsvHeader header_;  // Until `header_line_` is set, the line that came nearest to one.
  std::size_t header_line_ = 0;
  std::size_t partial_line_ = 0;
  bool header_is_comment_ = false;
  std::size_t odd_line_ = 0;  // Below the header, and neither data nor comment.
  std::string odd_text_;
};

}  // namespace

std::string_view to_string(Column column) {
  return column_names.at(static_cast<std::size_t>(column));
}

CsvHeader parse_header(std::string_view line) {
  CsvHeader best;
  for (const char delimiter : {',', ';', '\t', '|', blank_delimiter}) {
    CsvHeader header = header_with(line, delimiter);
    if (known_columns(header) > known_columns(best)) best = std::move(header);
  }
  return best;
}

bool is_data(std::string_view line, const CsvHeader& header) {
  CellCursor cells(line, header.delimiter);
  for (auto column = header.columns.begin(); column != header.columns.end() && !cells.at_end();
       ++column) {
    const std::string_view cell = cells.next();
    if (*column <= Column::z && parse_number<float>(cell)) return true;
  }
  return cells.in_quotes();
}

bool is_comment_under(const CsvHeader& header, std::string_view line) {
  const std::optional<std::string_view> text = comment_text(line);
  if (!text) return false;
  if (text->starts_with(' ') || !is_data(line, header)) return true;
  if (header.columns.front() >= Column::event) return false;
  return !is_spreadsheet_error(CellCursor(line, header.delimiter).next());
}

CsvHeader find_header(LineReader& lines, std::optional<std::string_view>& first_row) {
  HeaderSearch search(lines);
  std::size_t bytes = 0;
  for (std::string_view line; !first_row && lines.next(line); bytes += line.size()) {
    if (!search.take(line)) {
      first_row = line;
    } else if (lines.number() > max_lines_above_data || bytes > max_bytes_above_data) {
      static_cast<void>(search.result());  // What is wrong with the header comes first.
      lines.fail("no clusters within the limit of 10,000 lines or 4 MiB");
    }
  }
  return search.result();
}

}  // namespace gpureco::standalone
