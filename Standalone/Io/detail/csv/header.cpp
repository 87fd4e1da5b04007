#include "Standalone/Io/detail/csv/header.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <tuple>

#include "Standalone/Io/detail/text/cells.hpp"

namespace gpureco::io::detail {
namespace {

/// The colon is that of ROOT's headers, as in x/F:y/F:z/F.
constexpr std::array delimiters = {',', ';', '\t', '|', blank_delimiter, ':'};
constexpr std::size_t max_lines_above_data = 10'000;
constexpr std::size_t max_bytes_above_data = 4 * max_line_bytes;

bool is_number(std::string_view cell) { return parse_number<float>(cell).has_value(); }
bool holds_numbers(const ColumnFormat* column) { return column && column->type != Type::text; }

bool is_unit(std::string_view cell, const TableFormat& format) {
  return cell.starts_with('[') || cell.starts_with('(') ||
         (!cell.empty() && std::ranges::count(format.columns, cell, &ColumnFormat::unit) > 0);
}

CsvHeader header_with(std::string_view line, char delimiter, const TableFormat& format) {
  Texts names;
  for (const std::string_view cell : split_cells(line, delimiter)) {
    if (delimiter != blank_delimiter || !is_unit(cell, format)) {
      names.emplace_back(cell);
    } else if (!names.empty() && names.back() == "in") {  // As in "x y z in cm".
      names.pop_back();
    }
  }
  while (!names.empty() && names.back().empty()) names.pop_back();
  return {delimiter, names, match_columns(names, format)};
}

std::ptrdiff_t known_columns(const CsvHeader& header) {
  return std::ssize(header.columns) - std::ranges::count(header.columns, nullptr);
}

/// Those beyond the header's count, but for empty ones at the end. Negative if some are missing.
std::ptrdiff_t surplus_cells(std::string_view row, const CsvHeader& header) {
  std::vector<std::string_view> cells = split_cells(header.without_comment(row), header.delimiter);
  while (cells.size() > header.columns.size() && cells.back().empty()) cells.pop_back();
  return std::ssize(cells) - std::ssize(header.columns);
}

/// R and pandas begin a row with its number, and give that column no cell in the header.
bool has_row_name(std::string_view row, const CsvHeader& header) {
  const std::string_view first = CellCursor(row, header.delimiter).next();
  const bool may_be_half_a_number = header.delimiter == ',' && !row.starts_with('"');
  return surplus_cells(row, header) == 1 && !may_be_half_a_number &&
         first.find_first_not_of("0123456789") == std::string_view::npos;
}

class HeaderSearch {
 public:
  HeaderSearch(const LineReader& lines, const TableFormat& format)
      : lines_(lines),
        format_(format),
        telling_cells_(std::clamp<std::ptrdiff_t>(
            std::ranges::count(format.columns, false, &ColumnFormat::optional), 1, 3)) {}

  /// False for the first line of data.
  bool take(std::string_view line) {
    if (is_filler(line)) return true;
    const std::optional<std::string_view> comment = comment_text(line);
    if (header_line_ != 0 && !header_.is_comment(line) && take_first_row(line)) return false;
    if (header_line_ == 0 && is_row_of_numbers(line)) ++rows_of_numbers_;
    consider(parse_header(comment.value_or(line), format_), comment.has_value(), line);
    return true;
  }

  [[nodiscard]] CsvHeader result() const {
    if (header_line_ == 0) fail_without_header();
    if (const std::string problem = naming_problem(header_.columns); !problem.empty()) {
      lines_.fail(header_line_, problem);
    }
    if (odd_line_ != 0) {
      lines_.fail(odd_line_, fmt::format("expected numbers under the header of line {}, with the "
                                         "same delimiter, but found {}",
                                         header_line_, odd_text_));
    }
    return header_;
  }

 private:
  struct Comment {
    CsvHeader header;
    std::size_t line = 0;
  };

  void consider(CsvHeader candidate, bool is_comment, std::string_view line) {
    const bool is_complete =
        known_columns(candidate) > 0 && missing_columns(candidate.columns, format_).empty();
    // numpy writes its header as a comment; but a comment never displaces a plain header.
    if (is_complete && (!is_comment || header_line_ == 0 || !comments_.empty())) {
      if (!is_comment) comments_.clear();
      if (is_comment) comments_.push_back({candidate, lines_.number()});
      header_ = std::move(candidate);
      header_line_ = lines_.number();
      odd_line_ = 0;
    } else if (header_line_ == 0 && known_columns(candidate) > known_columns(header_)) {
      header_ = std::move(candidate);
      partial_line_ = lines_.number();
    } else if (header_line_ != 0 && odd_line_ == 0 && !is_comment && !is_row_of_units(line)) {
      odd_line_ = lines_.number();
      odd_text_ = excerpt(line);
    }
  }

  /// False if it is none. Else the row settles what the lines above it left open.
  bool take_first_row(std::string_view line) {
    if (comments_.size() > 1) choose_comment(line);
    if (header_.delimiter == '\t' || header_.delimiter == ':') adopt_delimiter_of(line);
    // A title such as "Hits: x y z" passes for a header, and "Run 7" below it for a row.
    const bool is_short = header_.delimiter == blank_delimiter && surplus_cells(line, header_) < 0;
    if (is_short || !header_.is_data(line)) return false;
    if (has_row_name(line, header_)) {
      header_.columns.insert(header_.columns.begin(), nullptr);
      header_.names.emplace(header_.names.begin());
    }
    return true;
  }

  /// Prose such as "global x y z coordinates" passes for a header too.
  void choose_comment(std::string_view row) {
    if (!is_row_of_numbers(row)) return;
    const auto merit = [&](const Comment& comment) {
      return std::tuple(surplus_cells(row, comment.header) == 0, known_columns(comment.header));
    };
    const Comment& best = *std::ranges::max_element(comments_, {}, merit);
    for (const Comment& rival : comments_) {
      if (merit(rival) != merit(best) || rival.header.columns == best.header.columns) continue;
      lines_.fail(rival.line, fmt::format("both this comment and that of line {} could be the "
                                          "header; take the # off the one that is",
                                          best.line));
    }
    header_ = best.header;
    header_line_ = best.line;
    comments_.clear();
  }

  void adopt_delimiter_of(std::string_view row) {
    if (row.find(header_.delimiter) != std::string_view::npos) return;
    for (const char delimiter : delimiters) {
      const CsvHeader other{delimiter, {}, header_.columns};
      if (surplus_cells(row, other) != 0 || !other.is_data(row)) continue;
      header_.delimiter = delimiter;
      return;
    }
  }

  [[nodiscard]] bool is_row_of_numbers(std::string_view line) const {
    return std::ranges::any_of(delimiters, [&](char delimiter) {
      return std::ranges::count_if(split_cells(line, delimiter), is_number) >= telling_cells_;
    });
  }

  [[nodiscard]] bool is_row_of_units(std::string_view line) const {
    const auto is_one = [&](std::string_view cell) { return is_unit(cell, format_); };
    return std::ranges::count_if(split_cells(line, header_.delimiter), is_one) >= telling_cells_;
  }

  [[noreturn]] void fail_without_header() const {
    if (lines_.number() == 0) throw NoHeader(lines_.message(0, "the file is empty"));
    if (known_columns(header_) >= std::min<std::ptrdiff_t>(telling_cells_, 2)) {
      lines_.fail(partial_line_,
                  "the header is missing the column " + missing_columns(header_.columns, format_));
    }
    const std::string cause = fmt::format("there is no header; a line above the {} must name {}",
                                          format_.name, missing_columns({}, format_));
    if (2 * rows_of_numbers_ > lines_.number()) lines_.fail(1, cause);  // This is no README.
    throw NoHeader(lines_.message(1, cause));
  }

  const LineReader& lines_;
  const TableFormat& format_;
  const std::ptrdiff_t telling_cells_;  // So many numbers or units make a row of them.
  CsvHeader header_;  // Until `header_line_` is set, the line that came nearest to one.
  std::size_t header_line_ = 0;
  std::size_t partial_line_ = 0;
  std::size_t rows_of_numbers_ = 0;  // Above any header.
  std::vector<Comment> comments_;    // That could be the header, while no plain line is.
  std::size_t odd_line_ = 0;         // Below the header, and neither data nor comment.
  std::string odd_text_;
};

}  // namespace

bool CsvHeader::is_data(std::string_view line) const {
  CellCursor cells(line, delimiter);
  for (auto column = columns.begin(); column != columns.end() && !cells.at_end(); ++column) {
    const std::string_view cell = cells.next();
    if (!holds_numbers(*column)) continue;
    if (is_number((*column)->type == Type::list ? cell.substr(0, 1) : cell)) return true;
  }
  return cells.in_quotes() || std::ranges::none_of(columns, holds_numbers);
}

bool CsvHeader::is_comment(std::string_view line) const {
  const std::optional<std::string_view> text = comment_text(line);
  if (!text) return false;
  if (text->starts_with(' ') || (columns.size() > 1 && !is_data(line))) return true;
  return holds_numbers(columns.front()) &&
         !is_spreadsheet_error(CellCursor(line, delimiter).next());
}

std::string_view CsvHeader::without_comment(std::string_view row) const {
  const std::size_t mark = row.find('#');
  if (mark == std::string_view::npos || mark == 0) return row;
  const std::vector<std::string_view> cells = split_cells(row.substr(0, mark), delimiter);
  // Else the mark may belong to a text, or to a spreadsheet's error.
  const bool follows_data = cells.size() >= columns.size() &&
                            (row[mark - 1] == ' ' || row[mark - 1] == '\t') &&
                            (delimiter == blank_delimiter || is_number(cells[columns.size() - 1]));
  return follows_data ? row.substr(0, mark) : row;
}

CsvHeader parse_header(std::string_view line, const TableFormat& format) {
  CsvHeader best;
  for (const char delimiter : delimiters) {
    CsvHeader header = header_with(line, delimiter, format);
    if (known_columns(header) > known_columns(best)) best = std::move(header);
  }
  return best;
}

CsvHeader find_header(LineReader& lines, const TableFormat& format,
                      std::optional<std::string_view>& first_row) {
  HeaderSearch search(lines, format);
  std::size_t bytes = 0;
  for (std::string_view line; !first_row && lines.next(line); bytes += line.size()) {
    if (!search.take(line)) {
      first_row = line;
    } else if (lines.number() > max_lines_above_data || bytes > max_bytes_above_data) {
      static_cast<void>(search.result());  // What is wrong with the header comes first.
      lines.fail("no " + format.name + " within the limit of 10,000 lines or 4 MiB");
    }
  }
  return search.result();
}

}  // namespace gpureco::io::detail
