// From a table as anyone stored it, with any names and number types, to the one that a format asks.
#pragma once

#include "Standalone/Io/detail/columns/read_options.hpp"

namespace gpureco::io::detail {

/// With the checks that CSV gets.
Table in_format(Table stored, const TableFormat& format);

/// Of the layout's input: throws if its columns name several events, and warns if they seem to.
void check_single_event(const Table& stored, const ReadOptions& options, const Logger& log);

/// Throws an error of the kind `input` that names the table's place.
[[noreturn]] void fail_on(const Table& table, const std::string& cause);

}  // namespace gpureco::io::detail
