// Finding the header of a table of clusters, and what it says.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "Base/error.hpp"
#include "Standalone/input/line_reader.hpp"

namespace gpureco::standalone {

enum class Column : std::uint8_t { x, y, z, sector, row, event, other };

std::string_view to_string(Column column);

/// What people call the column `event`, in lower case.
inline constexpr std::array<std::string_view, 14> event_column_names = {
    "event",   "eventid",  "event_id", "event id", "eventnumber", "event_number", "event number",
    "eventno", "event_no", "event_nr", "ievent",   "evt",         "evtid",        "evt_id"};

struct CsvHeader {
  char delimiter = ',';
  std::vector<Column> columns;                ///< Without the unnamed ones at the end.
  std::vector<std::string> other_names = {};  ///< Of the columns that are `other`.

  [[nodiscard]] bool has(Column column) const { return std::ranges::count(columns, column) > 0; }
  [[nodiscard]] bool is_complete() const {
    return has(Column::x) && has(Column::y) && has(Column::z);
  }
  bool operator==(const CsvHeader& other) const {
    return delimiter == other.delimiter && columns == other.columns;
  }
};

/// The text holds nothing like a header, so it may be no table of clusters at all.
class NoHeader : public Error {
 public:
  explicit NoHeader(const std::string& message) : Error(ErrorKind::input, message) {}
};

/// The line as a header, with the delimiter that makes the most of it.
CsvHeader parse_header(std::string_view line);

/// One coordinate is enough: a row with a bad cell must be reported, not skipped as a title.
bool is_data(std::string_view line, const CsvHeader& header);

/// A row whose first cell is a label such as "#12", or an error such as "#DIV/0!", is no comment.
bool is_comment_under(const CsvHeader& header, std::string_view line);

/// The row without a comment that follows its last cell.
std::string_view without_comment(std::string_view row, const CsvHeader& header);

/// Reads past titles, comments and the header, which is the last line above the data that names x,
/// y and z, or else the comment that suits the data best. `first_row` gets the first line of data,
/// if there is one.
CsvHeader find_header(LineReader& lines, std::optional<std::string_view>& first_row);

}  // namespace gpureco::standalone
