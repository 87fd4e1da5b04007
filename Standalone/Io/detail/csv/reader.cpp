#include "Standalone/Io/detail/csv/reader.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <boost/algorithm/string/predicate.hpp>
#include <cmath>
#include <utility>

#include "Standalone/Io/detail/text/cells.hpp"

namespace gpureco::io::detail {
namespace {

// Of lines without data, in a row. Else a small gzip file could keep the reader busy for hours.
constexpr std::size_t max_skipped_lines = std::size_t{1} << 21;
constexpr std::size_t max_skipped_bytes = 16 * max_line_bytes;

bool is_digit(char c) { return c >= '0' && c <= '9'; }

bool ends_in_quotes(std::string_view line, char delimiter) {
  // A last quote that follows a digit neither opens a cell nor is doubled.
  const std::size_t quote = line.rfind('"');
  if (quote != line.npos && quote > 0 && is_digit(line[quote - 1])) return false;
  CellCursor cells(line, delimiter);
  while (!cells.at_end()) cells.next();
  return cells.in_quotes();
}

bool starts_like_a_number(std::string_view line) {
  while (line.starts_with(' ')) line.remove_prefix(1);
  if (line.starts_with('"')) line.remove_prefix(1);
  if (line.starts_with('-')) line.remove_prefix(1);
  return !line.empty() && is_digit(line.front());
}

/// HDF5 wants a name for each column, and none twice.
std::string free_name(std::string_view name, const Table& table) {
  std::string own = name.empty() ? fmt::format("column_{}", table.columns.size()) : unescaped(name);
  while (table.find(own) != nullptr) own += '_';
  return own;
}

}  // namespace

CsvReader::CsvReader(LineReader lines, const TableFormat& format, const ReadOptions& options)
    : lines_(std::move(lines)),
      format_(format),
      options_(options),
      header_(find_header(lines_, format, first_row_)),
      table_{{}, lines_.name()} {
  for (const ColumnFormat* column : header_.columns) {
    targets_.push_back({column, Range(column != nullptr ? *column : ColumnFormat())});
  }
  table_.columns.reserve(targets_.size());  // The targets point into it.
  for (const ColumnFormat& column : format.columns) {
    const auto target = std::ranges::find(targets_, &column, &Target::format);
    if (target != targets_.end()) target->column = &table_.columns.emplace_back(column_for(column));
  }
}

EventColumns CsvReader::event_columns() {
  Texts names;
  std::vector<std::size_t> places;
  for (std::size_t i = 0; i < targets_.size(); ++i) {
    if (targets_[i].format != nullptr) continue;
    names.push_back(header_.names[i]);
    places.push_back(i);
  }
  const auto first_cells = [&](std::size_t other) {
    Cells cells;
    std::string_view rest = lines_.ahead();
    for (std::string_view line = first_row_.value_or("");;) {
      const Cells row = split_cells(line, header_.delimiter);
      if (places[other] < row.size() && !header_.is_comment(line))
        cells.push_back(row[places[other]]);
      const std::size_t end = rest.find('\n');
      if (end == std::string_view::npos) return cells;
      line = rest.substr(0, end - (end > 0 && rest[end - 1] == '\r' ? 1 : 0));
      rest.remove_prefix(end + 1);
    }
  };
  EventColumns columns(names, first_cells, options_, lines_.name());
  if (!columns.keys().empty()) event_cell_ = places[columns.keys().back()];
  return columns;
}

void CsvReader::keep_others() {
  for (std::size_t i = 0; i < targets_.size(); ++i) {
    if (targets_[i].format != nullptr || i == event_cell_) continue;
    const std::string name = free_name(header_.names[i], table_);
    targets_[i].column = &table_.columns.emplace_back(Column{name, Texts()});
  }
}

Table CsvReader::read_all(std::size_t expected_rows, const std::function<void()>& on_row) {
  const auto reserve = [&]<class Values>(Values& values) {
    if constexpr (Numbers<Values>) values.reserve(std::min(expected_rows, options_.max_rows));
  };
  for (Column& column : table_.columns) std::visit(reserve, column.values);
  for (std::size_t row = 0, last_line = 0; next(); ++row, last_line = lines_.number()) {
    if (!problem_.empty()) throw Error(ErrorKind::input, problem_);
    check_limit(row + 1);
    if (lines_.number() != last_line + 1) table_.lines.emplace_back(row, lines_.number());
    if (on_row) on_row();
  }
  return std::move(table_);
}

void CsvReader::check_limit(std::size_t rows) const {
  if (rows <= options_.max_rows) return;
  lines_.fail(fmt::format("there are more {} than {}", format_.name,
                          limit_text(options_.max_rows, options_.limit_key)));
}

bool CsvReader::next() {
  std::size_t skipped_lines = 0;
  std::size_t skipped_bytes = 0;
  for (std::string_view line; next_line(line); skipped_bytes += line.size()) {
    if (starts_like_a_number(line) || !is_skipped(line)) {
      line = header_.without_comment(line);
      parse(line.find('"') == std::string_view::npos ? line : with_quoted_line_ends(line));
      if (lines_.is_unfinished()) check_last_line();
      return true;
    }
    if (++skipped_lines > max_skipped_lines || skipped_bytes > max_skipped_bytes) {
      lines_.fail("more lines without " + format_.name + " than the limit of 2 million or 16 MiB");
    }
  }
  return false;
}

bool CsvReader::next_line(std::string_view& line) {
  if (!first_row_) return lines_.next(line);
  line = *std::exchange(first_row_, std::nullopt);
  return true;
}

bool CsvReader::is_skipped(std::string_view line) const {
  if (is_filler(line) || header_.is_comment(line)) return true;
  if (header_.is_data(line)) return false;
  const CsvHeader again = parse_header(line, format_);
  if (again.delimiter != header_.delimiter || again.columns != header_.columns) return false;
  if (event_cell_ && boost::iequals(again.names[*event_cell_], header_.names[*event_cell_])) {
    return true;
  }
  lines_.fail(
      "the header stands here again. If files were joined, give them one by one, or add a column "
      "'event'");
}

std::string_view CsvReader::with_quoted_line_ends(std::string_view line) {
  if (!ends_in_quotes(line, header_.delimiter)) return line;
  const std::size_t first_line = lines_.number();
  joined_ = line;
  while (joined_.size() <= max_line_bytes && lines_.next(line)) {
    joined_.append("\n").append(line);
    if (!ends_in_quotes(std::string("\"").append(line), header_.delimiter)) return joined_;
  }
  lines_.fail(first_line, "a quote opens here and never closes; is the file cut off?");
}

template <class Number>
void CsvReader::parse_cell(CellCursor& cells, const Target& target, std::vector<Number>& values) {
  Number value = 0;
  if (!cells.take(value, target.range.low, target.range.high, decimal_mark_)) [[unlikely]] {
    const double number = unusual_number(cells, *target.format);
    value = std::isnan(number) ? no_value<Number> : static_cast<Number>(number);
  }
  values.push_back(value);
}

void CsvReader::parse_cell(CellCursor& cells, const Target&, Texts& texts) {
  texts.push_back(unescaped(cells.next()));
}

void CsvReader::parse_cell(CellCursor& cells, const Target& target, Lists& lists) {
  for (CellCursor items(cells.next(), blank_delimiter); !items.at_end();) {
    if (items.take(lists.values.emplace_back(), target.range.low, target.range.high)) continue;
    complain(*target.format, items.next(), "not a list of whole numbers within its range");
  }
  lists.ends.push_back(static_cast<std::int32_t>(lists.values.size()));
}

void CsvReader::parse(std::string_view line) {
  problem_.clear();
  others_.clear();
  CellCursor cells(line, header_.delimiter);
  for (const Target& target : targets_) {
    if (cells.at_end()) fail_on_cell_count(line);
    if (target.format != nullptr) {
      std::visit([&](auto& values) { parse_cell(cells, target, values); }, target.column->values);
    } else if (others_.push_back(cells.next()); target.column != nullptr) {
      std::get<Texts>(target.column->values).push_back(unescaped(others_.back()));
    }
  }
  while (!cells.at_end()) {
    if (!cells.next().empty()) fail_on_cell_count(line);
  }
}

/// NaN if the cell is empty or bad.
double CsvReader::unusual_number(CellCursor& cells, const ColumnFormat& format) {
  const std::string_view cell = cells.next();
  // In a last line without its end, an empty cell may be all that shows a cut.
  const bool is_empty = cell.empty() && !(lines_.is_unfinished() && cells.at_end());
  if (format.optional && (is_empty || cell == "NA" || cell == "<NA>")) return no_value<double>;
  const std::optional<double> number = format.type == Type::f32
                                           ? std::optional<double>(parse_number<float>(cell))
                                           : parse_number<double>(cell);
  if (header_.delimiter != ',') decimal_mark_ = cell.find(',') == cell.npos ? '.' : ',';
  const std::string objection = number ? objection_to(*number, format) : "not a number";
  if (objection.empty()) return *number;
  complain(format, cell, objection);
  return no_value<double>;
}

void CsvReader::complain(const ColumnFormat& format, std::string_view cell,
                         std::string_view cause) {
  if (!problem_.empty()) return;
  const std::string what = cell.empty() ? "empty" : fmt::format("{}, {}", excerpt(cell), cause);
  problem_ = lines_.message(lines_.number(), fmt::format("{} is {}", format.name, what));
}

void CsvReader::fail_on_cell_count(std::string_view line) const {
  const std::size_t cells = split_cells(line, header_.delimiter).size();
  const char* advice = cells < targets_.size()    ? "is the line cut off?"
                       : header_.delimiter == ',' ? "decimal commas need quotes or semicolons"
                                                  : "name every column";
  lines_.fail(fmt::format("{} has {} of the header's {} columns; {}", excerpt(line), cells,
                          targets_.size(), advice));
}

/// A file may end without a line end, unless its last cell may have been cut.
void CsvReader::check_last_line() const {
  if (!problem_.empty()) throw Error(ErrorKind::input, problem_ + "; is the file cut off?");
  const ColumnFormat* last = header_.columns.back();
  if (last == nullptr) return;
  if (last->type == Type::list) lines_.fail("the last line has no end; is the file cut off?");
  if (format_.last_row_is_cut && format_.last_row_is_cut(table_, last->name)) {
    lines_.fail("the line is cut off within its " + last->name);
  }
}

}  // namespace gpureco::io::detail

gpureco::io::Table gpureco::io::read_csv(const std::string& path, const TableFormat& format) {
  return detail::CsvReader(detail::LineReader::open(path), format, {}).read_all();
}
