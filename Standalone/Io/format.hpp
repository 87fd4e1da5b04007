// What a workflow's files hold. docs/input.md lists the forms of CSV that are read.
#pragma once

#include <functional>
#include <limits>

#include "Standalone/Io/table.hpp"

namespace gpureco::io {

/// A column is found by its name in any letter case, and every value is checked as it is read.
/// In HDF5, the list "hit_ids" is a dataset of that name, and the columns first_hit and hit_count.
struct ColumnFormat {
  std::string name;
  Type type = Type::f32;
  std::string unit = {};  ///< That a header may add to the name, as in "x [cm]" and "x_cm".
  /// The column may be absent, and a cell empty: that gives NaN, or the type's largest number.
  bool optional = false;
  double low = -std::numeric_limits<double>::infinity();
  double high = std::numeric_limits<double>::infinity();
  /// Ends the message on a value beyond those two, if there is more to say.
  std::function<std::string(double value)> advice = {};
};

struct TableFormat {
  std::string name;  ///< What the rows are, in the plural: "cells".
  std::vector<ColumnFormat> columns;
  /// Asked of a last line without a line end: whether its last cell, in `column`, lacks digits.
  std::function<bool(const Table& table, std::string_view column)> last_row_is_cut = {};
};

/// The tables of an event. Each is /events/NAME/TABLE in an HDF5 file.
struct Layout {
  TableFormat input;                    ///< NAME.csv
  TableFormat output;                   ///< NAME.TABLE.csv
  std::vector<TableFormat> truth = {};  ///< truth/NAME.TABLE.csv, of simulated events.
  Texts further = {};  ///< Other results, NAME.TABLE.csv, that are never taken for events.
};

/// Where an event comes from. Both functions may be called at any time, from any thread, and throw
/// errors of the kind `input` that name the file, the line and the cause.
struct Source {
  std::string name;  ///< Usable as part of a file name.
  std::string file;  ///< As the user gave it; empty for a simulated event.
  /// The columns of the layout's input.
  std::function<Table()> read = {};
  /// In the layout's order. Empty if the event has none.
  std::function<std::vector<Table>()> read_truth = {};
  /// The file that may say with which settings the event was made: its HDF5 file, or
  /// settings.ini beside it.
  std::string settings_file = {};
  /// Those settings, as the text of an INI file. Empty if there are none.
  std::function<std::string()> read_settings = {};
  Texts truth_files = {};  ///< That `read_truth` reads, if they are CSV files.
};

/// Reads a CSV file that is no event, such as a geometry.
///
///     const io::Table gains = io::read_csv("gains.csv", {"gains", {{"pad", io::Type::u32},
///     {"gain"}}});
Table read_csv(const std::string& path, const TableFormat& format);

/// The file appears whole or not at all, and reads back to the same bits.
void write_csv(const std::string& path, const Table& table);

}  // namespace gpureco::io
