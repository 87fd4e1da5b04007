// The rows of any table. docs/input.md lists the forms that it takes.
#pragma once

#include "Standalone/Io/detail/columns/event_columns.hpp"
#include "Standalone/Io/detail/csv/header.hpp"

namespace gpureco::io::detail {

class CellCursor;

class CsvReader {
 public:
  /// Reads the header. `format` and `options` must outlive the reader.
  CsvReader(LineReader lines, const TableFormat& format, const ReadOptions& options);

  /// Before the first row: finds those that tell events apart among the columns the format lacks.
  [[nodiscard]] EventColumns event_columns();
  /// Before the first row: adds the columns that the format lacks, but the event's own, as text.
  void keep_others();

  /// Adds a row to `table`; false after the last one. Throws for what casts doubt on the whole
  /// file, such as a cut-off line.
  bool next();
  /// All rows that are left. `on_row` is called after each. `expected_rows` only saves copies.
  Table read_all(std::size_t expected_rows = 0, const std::function<void()>& on_row = {});
  /// Throws if an event of so many rows is over the limit.
  void check_limit(std::size_t rows) const;

  /// The format's columns in its order, then any others that are kept.
  [[nodiscard]] Table& table() { return table_; }
  /// A message, if a cell of the last row is bad. That spoils this row's event only.
  [[nodiscard]] const std::string& problem() const { return problem_; }
  /// The last row's cells of the columns that the format lacks, until the next is read.
  [[nodiscard]] const Cells& others() const { return others_; }
  [[nodiscard]] const LineReader& lines() const { return lines_; }

 private:
  /// Where the cells of one of the file's columns go.
  struct Target {
    const ColumnFormat* format;
    Range range;
    Column* column = nullptr;
  };

  bool next_line(std::string_view& line);
  [[nodiscard]] bool is_skipped(std::string_view line) const;
  std::string_view with_quoted_line_ends(std::string_view line);
  void parse(std::string_view line);
  template <class Number>
  void parse_cell(CellCursor& cells, const Target& target, std::vector<Number>& values);
  void parse_cell(CellCursor& cells, const Target& target, Texts& texts);
  void parse_cell(CellCursor& cells, const Target& target, Lists& lists);
  double unusual_number(CellCursor& cells, const ColumnFormat& format);
  void complain(const ColumnFormat& format, std::string_view cell, std::string_view cause);
  [[noreturn]] void fail_on_cell_count(std::string_view line) const;
  void check_last_line() const;

  LineReader lines_;
  const TableFormat& format_;
  const ReadOptions& options_;
  std::optional<std::string_view> first_row_;
  CsvHeader header_;
  Table table_;
  std::vector<Target> targets_;
  Cells others_;
  std::string problem_;
  std::optional<std::size_t> event_cell_;
  char decimal_mark_ = '.';  // That of the last number, as the next one will likely have it too.
  std::string joined_;
};

}  // namespace gpureco::io::detail
