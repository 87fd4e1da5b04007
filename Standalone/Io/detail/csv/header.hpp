// Finding the header of a table, and what it says.
#pragma once

#include <optional>

#include "Base/error.hpp"
#include "Standalone/Io/detail/columns/checks.hpp"
#include "Standalone/Io/detail/text/line_reader.hpp"

namespace gpureco::io::detail {

struct CsvHeader {
  char delimiter = ',';
  Texts names = {};  ///< Without the empty ones at the end.
  Matches columns = {};

  /// One number is enough: a row with a bad cell must be reported, not skipped as a title.
  [[nodiscard]] bool is_data(std::string_view line) const;
  /// A row whose first cell is a label such as "#12", or an error such as "#DIV/0!", is none.
  [[nodiscard]] bool is_comment(std::string_view line) const;
  /// The row without a comment that follows its last cell.
  [[nodiscard]] std::string_view without_comment(std::string_view row) const;
};

/// The text holds nothing like a header, so it may be no table at all.
class NoHeader : public Error {
 public:
  explicit NoHeader(const std::string& message) : Error(ErrorKind::input, message) {}
};

/// The line as a header, with the delimiter that makes the most of it.
CsvHeader parse_header(std::string_view line, const TableFormat& format);

/// Reads past titles, comments and the header, which is the last line above the data that names all
/// that the format needs, or else the comment that suits the data best. `first_row` gets the first
/// line of data, if there is one.
CsvHeader find_header(LineReader& lines, const TableFormat& format,
                      std::optional<std::string_view>& first_row);

}  // namespace gpureco::io::detail
