#include "Standalone/Io/detail/events/file_names.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/predicate.hpp>
#include <filesystem>

#include "Standalone/Io/detail/text/cells.hpp"

namespace gpureco::io::detail {
namespace {

namespace fs = std::filesystem;

bool remove_ending(std::string& name, std::string_view ending) {
  const bool found = name.size() > ending.size() && boost::iends_with(name, ending);
  if (found) name.resize(name.size() - ending.size());
  return found;
}

bool is_document(const fs::path& file) {
  constexpr std::string_view endings[] = {".md",  ".json", ".html", ".ini", ".log",
                                          ".pdf", ".png",  ".py",   ".sh"};
  const auto ends = [&](std::string_view ending) {
    return boost::iends_with(file.native(), ending);
  };
  return !file.has_extension() || std::ranges::any_of(endings, ends);
}

}  // namespace

FileName classify(const std::string& path, const Layout& layout) {
  if (path == "-") return {"stdin", FileKind::table};
  FileName file{as_file_name(fs::path(path).filename().string())};
  if (remove_ending(file.stem, ".h5") || remove_ending(file.stem, ".hdf5")) {
    file.kind = FileKind::hdf5;
  } else {
    remove_ending(file.stem, ".gz");
    if (remove_ending(file.stem, ".csv") || remove_ending(file.stem, ".tsv")) {
      file.kind =
          file.stem.ends_with("." + layout.output.name) ? FileKind::output : FileKind::table;
      for (const std::string& table : layout.further) {
        if (file.stem.ends_with("." + table)) file.kind = FileKind::other;
      }
    } else if (remove_ending(file.stem, ".txt") || remove_ending(file.stem, ".dat")) {
      file.kind = FileKind::text;
    }
  }
  // The second is a spreadsheet's lock file.
  if (file.stem.starts_with('.') || file.stem.starts_with("~$")) file.kind = FileKind::hidden;
  return file;
}

std::string event_name_of(const std::string& path, const Layout& layout) {
  const std::string stem = classify(path, layout).stem;
  return stem.empty() ? as_file_name(path) : stem;
}

std::string output_path(const std::string& folder, const std::string& event, const Layout& layout) {
  return fs::path(folder) / (event + "." + layout.output.name + ".csv");
}

Texts files_in(const std::string& folder) {
  Texts files;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    std::error_code ignored;
    if (!entry.is_directory(ignored)) files.push_back(entry.path());
  }
  std::ranges::sort(files, in_natural_order);
  return files;
}

void note_passed_over(const Texts& files, const Logger& log) {
  constexpr std::size_t most_named = 20;
  for (const LogLevel level : {LogLevel::info, LogLevel::warning}) {
    Texts names = files;
    std::erase_if(names, [&](const std::string& file) {
      return is_document(file) != (level == LogLevel::info) || file.ends_with(settings_file);
    });
    if (names.empty()) continue;
    if (const std::size_t count = names.size(); count > most_named) {
      names.resize(most_named);
      names.push_back(fmt::format("and {} more", count - most_named));
    }
    log.write(level,
              fmt::format("passed over {}{}", fmt::join(names, ", "),
                          level == LogLevel::info
                              ? ""
                              : "; if there are events in these, save them as .csv or .csv.gz"));
  }
}

std::string renaming_note(const std::string& file, const std::string& name,
                          const std::string& new_name) {
  return fmt::format("{}: another event is called {} too, so this one becomes {}", file, name,
                     new_name);
}

}  // namespace gpureco::io::detail
