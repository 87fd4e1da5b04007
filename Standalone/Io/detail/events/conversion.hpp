// Between a folder of CSV files and an HDF5 file.
#pragma once

#include <functional>
#include <stop_token>

#include "Standalone/Io/detail/events/file_names.hpp"

namespace gpureco::io::detail {

struct Conversion {
  std::string from;
  std::string to;
  ReadOptions options = {};
  /// Told of each file or table that cannot be read, which is then left out. If it is empty, the
  /// conversion ends with that error.
  std::function<void(const std::string& problem)> on_problem = {};
  std::stop_token interruption = {};  ///< Ends it with an error of the kind `cancelled`.
  Logger log = {};
};

/// The files that `pack` takes from a folder, in natural order; or the path itself if it is a file.
Texts files_to_pack(const std::string& path, const Layout& layout);

/// Writes `files` into one HDF5 file, unless none can be read. `settings` follow those of a file
/// settings.ini among them. Returns the number of events. If it would replace a file with data that
/// the new one lacks, it throws a usage error.
std::size_t pack(const Conversion& conversion, const Texts& files, const std::string& settings);

/// Returns the number of events. If it would replace any file but output by another content, it
/// writes nothing, and throws a usage error.
std::size_t unpack(const Conversion& conversion);

}  // namespace gpureco::io::detail
