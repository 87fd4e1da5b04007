// What a format asks of a table's names and values, be it from CSV or from HDF5.
#pragma once

#include "Standalone/Io/format.hpp"

namespace gpureco::io::detail {

/// For each name in a file the column that it stands for, or null.
using Matches = std::vector<const ColumnFormat*>;

/// "X", "x [cm]" and "x_cm" all name x. So do "x (err)" and "x/F", if no name is that plain.
Matches match_columns(const Texts& names, const TableFormat& format);

/// "'x', 'y' and 'z'": those that must be there and are not. Empty if none is missing.
std::string missing_columns(const Matches& matches, const TableFormat& format);

/// Empty, unless two names stand for one column.
std::string naming_problem(const Matches& matches);

/// Without values.
Column column_for(const ColumnFormat& format);

/// The format's range, as far as the type holds it. NaN and infinity lie outside.
struct Range {
  explicit Range(const ColumnFormat& format);
  double low;
  double high;
};

/// Why a column cannot take a value, as the end of "x is 7, ...". Empty if it can.
std::string objection_to(double value, const ColumnFormat& format);

/// What stands for an empty cell.
template <class Number>
constexpr Number no_value = std::is_integral_v<Number> ? std::numeric_limits<Number>::max()
                                                       : std::numeric_limits<Number>::quiet_NaN();

template <class Values>
concept Numbers = std::is_arithmetic_v<typename Values::value_type>;

/// For a table to be written: throws a usage error unless its columns are there and equally long.
void check_shape(const Table& table);

/// "hit" for "hits" and for "hit_ids".
std::string singular(std::string name);

/// "the limit of N", and how to raise it if `key` is not empty.
std::string limit_text(std::size_t max_rows, const std::string& key);

}  // namespace gpureco::io::detail
