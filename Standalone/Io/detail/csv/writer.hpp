// The CSV files that we write. A float gets the shortest text that reads back to the same bits, in
// any locale, so equal results are equal files. NaN is an empty cell.
#pragma once

#include "Standalone/Io/detail/bytes/fingerprint.hpp"
#include "Standalone/Io/table.hpp"

namespace gpureco::io::detail {

/// Returns the fingerprint of the file.
Fingerprint write_csv_file(const std::string& path, const Table& table);

/// The same, but it writes nothing.
Fingerprint csv_fingerprint(const Table& table);

std::string csv_text(const Table& table);

}  // namespace gpureco::io::detail
