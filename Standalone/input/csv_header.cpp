#include "Standalone/input/csv_header.hpp"

#include <fmt/core.h>

#include <tuple>

#include "Base/detail/util/text.hpp"
#include "Standalone/input/cells.hpp"

namespace gpureco::standalone {
namespace {

constexpr std::array<std::string_view, 7> column_names = {"x",   "y",     "z",    "sector",
                                                          "row", "event", "other"};
/// The colon is that of ROOT's headers, as in x/F:y/F:z/F.
constexpr std::array delimiters = {',', ';', '\t', '|', blank_delimiter, ':'};
constexpr std::size_t max_lines_above_data = 10'000;
constexpr std::size_t max_bytes_above_data = 4 * max_line_bytes;

bool is_unit(std::string_view cell) {
  return cell == "cm" || cell.starts_with('[') || cell.starts_with('(');
}

/// "X", "x [cm]" and "x_cm" all name x. Whether the unit is true shows in the data.
Column column_named(std::string_view cell) {
  std::string name = detail::lower_case(trim_cell(cell.substr(0, cell.find_first_of("[(/"))));
  if (name.ends_with("_cm") || name.ends_with(" cm")) name.resize(name.size() - 3);
  if (std::ranges::count(event_column_names, name) > 0) return Column::event;
  const auto found = std::ranges::find(column_names, name) - column_names.begin();
  return std::min(static_cast<Column>(found), Column::other);
}

/// Unlike "x (err)", "x/X0" and "EventID", which count only if no cell names their column plainly.
bool names_plainly(std::string_view cell, Column column) {
  const std::string name = detail::lower_case(cell);
  return name == to_string(column) || name.find("cm") != std::string::npos;
}

CsvHeader header_with(std::string_view line, char delimiter) {
  std::vector<std::string_view> cells = split_cells(line, delimiter);
  while (!cells.empty() && cells.back().empty()) cells.pop_back();
  if (delimiter == blank_delimiter) {
    std::erase_if(cells, is_unit);
    if (line.find(" in cm") != std::string_view::npos) std::erase(cells, "in");
  }
  CsvHeader header{delimiter, {}};
  std::array<bool, column_names.size()> is_named_plainly{};
  for (const std::string_view cell : cells) {
    const Column column = header.columns.emplace_back(column_named(cell));
    is_named_plainly.at(static_cast<std::size_t>(column)) |= names_plainly(cell, column);
  }
  for (std::size_t i = 0; i < cells.size(); ++i) {
    Column& column = header.columns[i];
    if (is_named_plainly.at(static_cast<std::size_t>(column)) && !names_plainly(cells[i], column)) {
      column = Column::other;
    }
    if (column == Column::other) header.other_names.emplace_back(cells[i]);
  }
  return header;
}

std::ptrdiff_t known_columns(const CsvHeader& header) {
  return std::ssize(header.columns) - std::ranges::count(header.columns, Column::other);
}

/// Those beyond the header's count, but for empty ones at the end. Negative if some are missing.
std::ptrdiff_t surplus_cells(std::string_view row, const CsvHeader& header) {
  std::vector<std::string_view> cells = split_cells(without_comment(row, header), header.delimiter);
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

bool has_three_numbers(std::string_view line) {
  const auto is_number = [](std::string_view cell) {
    return parse_number<float>(cell).has_value();
  };
  return std::ranges::any_of(delimiters, [&](char delimiter) {
    return std::ranges::count_if(split_cells(line, delimiter), is_number) >= 3;
  });
}

class HeaderSearch {
 public:
  explicit HeaderSearch(const LineReader& lines) : lines_(lines) {}

  /// False for the first line of data.
  bool take(std::string_view line) {
    if (is_filler(line)) return true;
    const std::optional<std::string_view> comment = comment_text(line);
    if (header_line_ != 0 && !is_comment_under(header_, line) && take_first_row(line)) return false;
    if (header_line_ == 0 && has_three_numbers(line)) ++rows_of_numbers_;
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
  struct Comment {
    CsvHeader header;
    std::size_t line = 0;
  };

  void consider(CsvHeader candidate, bool is_comment, std::string_view line) {
    // numpy writes its header as a comment; but a comment never displaces a plain header.
    if (candidate.is_complete() && (!is_comment || header_line_ == 0 || !comments_.empty())) {
      if (!is_comment) comments_.clear();
      if (is_comment) comments_.push_back({candidate, lines_.number()});
      header_ = std::move(candidate);
      header_line_ = lines_.number();
      odd_line_ = 0;
    } else if (header_line_ == 0 && known_columns(candidate) > known_columns(header_)) {
      header_ = std::move(candidate);
      partial_line_ = lines_.number();
    } else if (header_line_ != 0 && odd_line_ == 0 && !is_comment && !is_unit_row(line)) {
      odd_line_ = lines_.number();
      odd_text_ = excerpt(line);
    }
  }

  /// False if it is none. Else the row settles what the lines above it left open.
  bool take_first_row(std::string_view line) {
    if (comments_.size() > 1) choose_comment(line);
    if (header_.delimiter == '\t' || header_.delimiter == ':') adopt_delimiter_of(line);
    // A title such as "Clusters: x y z" passes for a header, and "Run 7" below it for a row.
    const bool is_short = header_.delimiter == blank_delimiter && surplus_cells(line, header_) < 0;
    if (is_short || !is_data(line, header_)) return false;
    if (has_row_name(line, header_)) {
      header_.columns.insert(header_.columns.begin(), Column::other);
      header_.other_names.emplace(header_.other_names.begin());
    }
    return true;
  }

  /// Prose such as "global x y z coordinates" passes for a header too.
  void choose_comment(std::string_view row) {
    if (!has_three_numbers(row)) return;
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
      const CsvHeader other{delimiter, header_.columns};
      if (surplus_cells(row, other) != 0 || !is_data(row, other)) continue;
      header_.delimiter = delimiter;
      return;
    }
  }

  [[nodiscard]] bool is_unit_row(std::string_view line) const {
    return std::ranges::count_if(split_cells(line, header_.delimiter), is_unit) >= 3;
  }

  [[noreturn]] void fail_without_header() const {
    if (lines_.number() == 0) throw NoHeader(lines_.message(0, "the file is empty"));
    if (known_columns(header_) < 2) {
      constexpr std::string_view cause =
          "there is no header; a line above the clusters must name the columns x, y and z";
      if (2 * rows_of_numbers_ > lines_.number()) lines_.fail(1, cause);  // This is no README.
      throw NoHeader(lines_.message(1, cause));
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
  std::size_t rows_of_numbers_ = 0;  // Above any header.
  std::vector<Comment> comments_;    // That could be the header, while no plain line is.
  std::size_t odd_line_ = 0;         // Below the header, and neither data nor comment.
  std::string odd_text_;
};

}  // namespace

std::string_view to_string(Column column) {
  return column_names.at(static_cast<std::size_t>(column));
}

CsvHeader parse_header(std::string_view line) {
  CsvHeader best;
  for (const char delimiter : delimiters) {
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

std::string_view without_comment(std::string_view row, const CsvHeader& header) {
  const std::size_t mark = row.find('#');
  if (mark == std::string_view::npos) return row;
  const std::vector<std::string_view> cells = split_cells(row.substr(0, mark), header.delimiter);
  // Else the mark may belong to a text, or to a spreadsheet's error.
  const bool follows_data = cells.size() >= header.columns.size() &&
                            (row[mark - 1] == ' ' || row[mark - 1] == '\t') &&
                            (header.delimiter == blank_delimiter ||
                             parse_number<float>(cells[header.columns.size() - 1]));
  return follows_data ? row.substr(0, mark) : row;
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
