// What the name of a file says about it.
#pragma once

#include "Standalone/Io/detail/hdf5/event_file.hpp"

namespace gpureco::io::detail {

constexpr const char* receipts_file = ".gpureco-receipts";
constexpr const char* settings_file = "settings.ini";

/// Those of CSV come first, and those that hold no events last.
enum class FileKind {
  table,   ///< Meant as one of the input, so it is an error if it is none.
  text,    ///< Perhaps a table, perhaps a README.
  output,  ///< NAME.TABLE.csv
  hdf5,
  hidden,
  other,
};

struct FileName {
  std::string stem;  ///< Without the endings of its kind.
  FileKind kind = FileKind::other;
};

FileName classify(const std::string& path, const Layout& layout);

/// For a file that holds one event, or that is not read.
std::string event_name_of(const std::string& path, const Layout& layout);

/// FOLDER/NAME.TABLE.csv
std::string output_path(const std::string& folder, const std::string& event, const Layout& layout);

/// All but its subfolders, in natural order.
Texts files_in(const std::string& folder);

/// Names these files of a folder: in a warning, unless they plainly hold no events.
void note_passed_over(const Texts& files, const Logger& log);

/// The warning for an event of `file` whose name is taken.
std::string renaming_note(const std::string& file, const std::string& name,
                          const std::string& new_name);

}  // namespace gpureco::io::detail
