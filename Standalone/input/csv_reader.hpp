// The rows of a table of clusters. docs/command-line.md lists the forms that it takes.
#pragma once

#include <optional>
#include <string>

#include "Kernels/Tpc/detector.hpp"
#include "Standalone/input/csv_header.hpp"
#include "Standalone/input/input_event.hpp"

namespace gpureco::standalone {

class CellCursor;

struct CsvRow {
  tpc::Cluster cluster{};                ///< Its sector and row may be `not_given`.
  std::string_view event;                ///< Valid until the next row is read.
  std::vector<std::string_view> others;  ///< The cells of further columns; as long valid.
  std::string problem;  ///< A message, if a cell is bad. That spoils this row's event only.
};

class CsvReader {
 public:
  /// Reads the header. `detector` must outlive the reader. If it is null, any sector and row pass.
  CsvReader(LineReader lines, const tpc::Detector* detector);

  /// False after the last row. Throws for what casts doubt on the whole file, as a cut-off line.
  bool next(CsvRow& row);

  [[nodiscard]] const CsvHeader& header() const { return header_; }
  [[nodiscard]] const LineReader& lines() const { return lines_; }

 private:
  bool next_line(std::string_view& line);
  [[nodiscard]] bool is_skipped(std::string_view line) const;
  std::string_view with_quoted_line_ends(std::string_view line);
  void parse(std::string_view line, CsvRow& row);
  void parse_cell(Column column, CellCursor& cells, CsvRow& row);
  float coordinate(Column column, CellCursor& cells, CsvRow& row);
  u16 index(Column column, unsigned count, CellCursor& cells, CsvRow& row) const;
  void complain(Column column, std::string_view cell, std::string_view cause, CsvRow& row) const;
  [[noreturn]] void fail_on_cell_count(std::string_view line) const;
  void check_last_line(const CsvRow& row) const;

  LineReader lines_;
  const tpc::Detector* detector_;
  unsigned sectors_;  // Of both sides.
  unsigned rows_;
  std::optional<std::string_view> first_row_;
  CsvHeader header_;
  char decimal_mark_ = '.';  // That of the last number, as the next one will likely have it too.
  std::string joined_;
};

}  // namespace gpureco::standalone
