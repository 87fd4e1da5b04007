#pragma once

#include "Standalone/Io/format.hpp"

namespace gpureco::io::detail {

/// For a table from CSV that is to be stored: a column that the format lacks becomes the first of
/// int32, int64 and float64 that changes none of its texts, if one does. Whole numbers with empty
/// cells among them become floats with NaN there.
void choose_types(Table& table, const TableFormat& format);

}  // namespace gpureco::io::detail
