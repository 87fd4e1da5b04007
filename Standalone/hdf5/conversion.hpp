// Between a folder of CSV files and an HDF5 file.
#pragma once

#include <functional>
#include <stop_token>

#include "Base/log.hpp"
#include "Standalone/input/csv_events.hpp"
#include "Standalone/input/table.hpp"

namespace gpureco::standalone::hdf5 {

constexpr const char* settings_file = "settings.ini";

struct Conversion {
  std::string from;
  std::string to;
  InputOptions options = {};  ///< Its detector may be null.
  /// Told of each file or table that cannot be read, which is then left out. If it is empty, the
  /// conversion ends with that error.
  std::function<void(const std::string& problem)> on_problem = {};
  std::stop_token interruption = {};  ///< Ends it with an error of the kind `cancelled`.
  Logger log = {};
  /// Whether `pack` may replace a file with data that the new one lacks. If not, that is a usage
  /// error.
  bool may_lose_data = false;
};

/// The files that `pack` takes from a folder, in natural order; or the path itself if it is a file.
Texts files_to_pack(const std::string& path);

/// Writes `files` into one HDF5 file, unless none can be read. `settings` follow those of a file
/// settings.ini among them. Returns the number of events.
std::size_t pack(const Conversion& conversion, const Texts& files, const std::string& settings);

/// Returns the number of events. If it would replace any file but tracks by another content, it
/// writes nothing, and throws a usage error.
std::size_t unpack(const Conversion& conversion);

/// Where the CSV files for an HDF5 file gather until they are packed: "FILE.h5.parts".
std::string parts_folder(const std::string& path);

}  // namespace gpureco::standalone::hdf5
