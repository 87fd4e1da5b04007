#include "Standalone/input/csv_reader.hpp"

#include <fmt/core.h>

#include <utility>

#include "Standalone/input/cells.hpp"
#include "Standalone/input/placement.hpp"

namespace gpureco::standalone {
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

/// As R, numpy and pandas write it.
bool is_missing_value(std::string_view cell) {
  return cell == "NA" || cell == "<NA>" || cell == "NaN" || cell == "nan";
}

bool starts_like_a_number(std::string_view line) {
  while (line.starts_with(' ')) line.remove_prefix(1);
  if (line.starts_with('"')) line.remove_prefix(1);
  if (line.starts_with('-')) line.remove_prefix(1);
  return !line.empty() && is_digit(line.front());
}

}  // namespace

CsvReader::CsvReader(LineReader lines, const tpc::Detector* detector)
    : lines_(std::move(lines)),
      detector_(detector),
      sectors_(detector != nullptr ? 2 * detector->sectors : not_given),
      rows_(detector != nullptr ? static_cast<unsigned>(detector->rows.size()) : not_given),
      header_(find_header(lines_, first_row_)) {}

bool CsvReader::next(CsvRow& row) {
  std::size_t skipped_lines = 0;
  std::size_t skipped_bytes = 0;
  for (std::string_view line; next_line(line); skipped_bytes += line.size()) {
    if (starts_like_a_number(line) || !is_skipped(line)) {
      line = without_comment(line, header_);
      parse(line.find('"') == std::string_view::npos ? line : with_quoted_line_ends(line), row);
      if (lines_.is_unfinished()) check_last_line(row);
      return true;
    }
    if (++skipped_lines > max_skipped_lines || skipped_bytes > max_skipped_bytes) {
      lines_.fail("more lines without clusters than the limit of 2 million or 16 MiB");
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
  if (is_filler(line) || is_comment_under(header_, line)) return true;
  const bool may_be_header = line.find_first_of("zZ") != std::string_view::npos;
  if (!may_be_header || is_data(line, header_) || parse_header(line) != header_) return false;
  if (header_.has(Column::event)) return true;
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

void CsvReader::parse(std::string_view line, CsvRow& row) {
  row.cluster.sector = row.cluster.row = not_given;
  row.problem.clear();
  row.others.clear();
  CellCursor cells(line, header_.delimiter);
  for (const Column column : header_.columns) {
    if (cells.at_end()) fail_on_cell_count(line);
    parse_cell(column, cells, row);
  }
  while (!cells.at_end()) {
    if (!cells.next().empty()) fail_on_cell_count(line);
  }
}

void CsvReader::parse_cell(Column column, CellCursor& cells, CsvRow& row) {
  switch (column) {
    case Column::x:
      row.cluster.x = coordinate(column, cells, row);
      break;
    case Column::y:
      row.cluster.y = coordinate(column, cells, row);
      break;
    case Column::z:
      row.cluster.z = coordinate(column, cells, row);
      break;
    case Column::sector:
      row.cluster.sector = index(column, sectors_, cells, row);
      break;
    case Column::row:
      row.cluster.row = index(column, rows_, cells, row);
      break;
    case Column::event:
      row.event = cells.next();
      if (row.event.empty()) lines_.fail("the cell of the column 'event' is empty");
      break;
    case Column::other:
      row.others.push_back(cells.next());
  }
}

float CsvReader::coordinate(Column column, CellCursor& cells, CsvRow& row) {
  float value = 0;
  if (cells.take_finite(value, decimal_mark_)) return value;
  const std::string_view cell = cells.next();
  const std::optional<float> number = parse_number<float>(cell);
  if (!number || !std::isfinite(*number)) {
    complain(column, cell, number ? "not a finite number (NaN or infinite)" : "not a number", row);
  }
  if (header_.delimiter != ',') decimal_mark_ = cell.find(',') == cell.npos ? '.' : ',';
  return number.value_or(0);
}

u16 CsvReader::index(Column column, unsigned count, CellCursor& cells, CsvRow& row) const {
  unsigned value = 0;
  if (cells.take_below(value, count)) return static_cast<u16>(value);
  const std::string_view cell = cells.next();
  if (is_missing_value(cell)) return not_given;
  // In a last line without its end, an empty cell may be all that shows a cut.
  if (cell.empty() && !(lines_.is_unfinished() && cells.at_end())) return not_given;
  const double number = parse_number<double>(cell).value_or(std::nan(""));
  if (number != std::floor(number)) {
    complain(column, cell, "not a whole number", row);
  } else if (number < 0 || number >= count) {
    complain(column, cell,
             detector_ == nullptr ? "which no detector has"
                                  : why_out_of_range(to_string(column), number, *detector_),
             row);
  }
  return row.problem.empty() ? static_cast<u16>(number) : not_given;
}

void CsvReader::complain(Column column, std::string_view cell, std::string_view cause,
                         CsvRow& row) const {
  if (!row.problem.empty()) return;
  const std::string what = cell.empty() ? "empty" : fmt::format("{}, {}", excerpt(cell), cause);
  row.problem = lines_.message(lines_.number(), fmt::format("{} is {}", to_string(column), what));
}

void CsvReader::fail_on_cell_count(std::string_view line) const {
  const std::size_t cells = split_cells(line, header_.delimiter).size();
  const char* advice = cells < header_.columns.size() ? "is the line cut off?"
                       : header_.delimiter == ','     ? "decimal commas need quotes or semicolons"
                                                      : "name every column";
  lines_.fail(fmt::format("{} has {} of the header's {} columns; {}", excerpt(line), cells,
                          header_.columns.size(), advice));
}

/// A file may end without a line end. One that was cut within its last cell shows there by an
/// empty cell, or by a sector or row that lacks the last digits of the one where the cluster lies.
void CsvReader::check_last_line(const CsvRow& row) const {
  if (!row.problem.empty()) throw Error(ErrorKind::input, row.problem + "; is the file cut off?");
  if (detector_ == nullptr) return;
  const Column last = header_.columns.back();
  tpc::Cluster found = {row.cluster.x, row.cluster.y, row.cluster.z, not_given, not_given};
  const Placement placement(*detector_);
  if ((last != Column::sector && last != Column::row) || !placement.place(found)) return;
  const auto member = last == Column::row ? &tpc::Cluster::row : &tpc::Cluster::sector;
  tpc::Cluster given = row.cluster;
  if (placement.place(given)) return;
  if (std::to_string(found.*member).starts_with(std::to_string(row.cluster.*member))) {
    lines_.fail(fmt::format("the line is cut off within its {}", to_string(last)));
  }
}

}  // namespace gpureco::standalone
