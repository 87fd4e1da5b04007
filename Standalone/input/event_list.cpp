#include "Standalone/input/event_list.hpp"

#include <fmt/core.h>

#include <cstring>
#include <filesystem>
#include <map>
#include <set>

#include "Standalone/hdf5/event_file.hpp"
#include "Standalone/input/csv_reader.hpp"
#include "Standalone/input/preparation.hpp"

namespace gpureco::standalone {
namespace {

namespace fs = std::filesystem;

bool remove_ending(std::string& name, std::string_view ending) {
  const bool found = name.size() > ending.size() &&
                     ::strcasecmp(name.c_str() + name.size() - ending.size(), ending.data()) == 0;
  if (found) name.resize(name.size() - ending.size());
  return found;
}

class EventLister {
 public:
  EventLister(const InputOptions& options, const Logger& log) : options_(options), log_(log) {}

  void add_path(const std::string& path) {
    std::error_code ignored;
    if (path != "-" && fs::is_directory(path, ignored)) {
      add_folder(path);
    } else {
      add_file(path, /*may_ignore=*/false);
    }
  }

  /// The first event of a name keeps it; the others get "-2" and so on.
  std::vector<EventEntry> with_distinct_names() {
    std::set<std::string> taken;
    std::vector<EventEntry*> clashes;
    for (EventEntry& entry : entries_) {
      if (!taken.insert(entry.name).second) clashes.push_back(&entry);
    }
    std::map<std::string, int> copies;
    for (EventEntry* entry : clashes) {
      const std::string name = entry->name;
      while (!taken.insert(entry->name).second) {
        entry->name = fmt::format("{}-{}", name, ++copies[name] + 1);
      }
      log_.warning(renaming_note(entry->file, name, entry->name));
    }
    return std::move(entries_);
  }

 private:
  void add_folder(const std::string& folder) {
    const std::size_t before = entries_.size();
    try {
      for (const std::string& file : files_in(folder)) {
        const FileKind kind = classify(file).kind;
        if (kind != FileKind::other && kind != FileKind::tracks)
          add_file(file, kind != FileKind::table);
      }
    } catch (const fs::filesystem_error& error) {
      add_failure(folder, fmt::format("{}: cannot list it: {}", folder, error.code().message()));
    }
    if (entries_.size() > before) return;
    add_failure(folder,
                folder + ": the folder holds no events, such as NAME.csv, NAME.csv.gz or NAME.h5");
  }

  void add_file(const std::string& path, bool may_ignore) {
    try {
      std::ranges::move(events_of_file(path), std::back_inserter(entries_));
    } catch (const NoHeader& error) {
      if (may_ignore) return log_.info(path + " holds no table of clusters, and is passed over");
      add_failure(path, error.what());
    } catch (const Error& error) {
      add_failure(path, error.what());
    }
  }

  /// The one place that knows which formats there are.
  [[nodiscard]] std::vector<EventEntry> events_of_file(const std::string& path) const {
    const FileName file = classify(path);
    if (file.kind == FileKind::tracks) {
      // Its columns x, y and z would pass for clusters.
      throw Error(ErrorKind::input, path + ": by its name it holds tracks, not clusters");
    }
    if (!hdf5::is_hdf5_name(path)) return csv_events(path, file.stem, options_);
    std::vector<EventEntry> entries = hdf5::events_in(path, options_);
    if (entries.empty()) throw NoHeader(path + ": it holds no clusters; is it a file of tracks?");
    return entries;
  }

  void add_failure(const std::string& path, const std::string& message) {
    const std::string stem = classify(path).stem;
    entries_.push_back({stem.empty() ? as_file_name(path) : stem, path,
                        [message]() -> InputEvent { throw Error(ErrorKind::input, message); }});
  }

  const InputOptions& options_;
  const Logger& log_;
  std::vector<EventEntry> entries_;
};

}  // namespace

FileName classify(const std::string& path) {
  if (path == "-") return {"stdin", FileKind::table};
  FileName file{as_file_name(fs::path(path).filename().string())};
  if (remove_ending(file.stem, ".h5") || remove_ending(file.stem, ".hdf5")) {
    file.kind = FileKind::hdf5;
  } else {
    remove_ending(file.stem, ".gz");
    if (remove_ending(file.stem, ".csv") || remove_ending(file.stem, ".tsv")) {
      file.kind = file.stem.ends_with(".tracks") ? FileKind::tracks : FileKind::table;
    } else if (remove_ending(file.stem, ".txt") || remove_ending(file.stem, ".dat")) {
      file.kind = FileKind::text;
    }
  }
  // Hidden files and a spreadsheet's lock files.
  if (file.stem.starts_with('.') || file.stem.starts_with("~$")) file.kind = FileKind::other;
  return file;
}

bool is_event_file(const std::string& path) try {
  std::error_code ignored;
  const FileKind kind = classify(path).kind;
  if (kind == FileKind::other || !fs::is_regular_file(path, ignored)) return false;
  return kind != FileKind::text ||
         CsvReader(LineReader::open(path), nullptr).header().is_complete();
} catch (const NoHeader&) {
  return false;
} catch (const Error&) {
  return true;
}

std::vector<std::string> files_in(const std::string& folder) {
  std::vector<std::string> files;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    std::error_code ignored;
    if (!entry.is_directory(ignored)) files.push_back(entry.path());
  }
  std::ranges::sort(files, in_natural_order);
  return files;
}

std::vector<EventEntry> list_events(std::span<const std::string> paths, const InputOptions& options,
                                    const Logger& log) {
  EventLister lister(options, log);
  for (const std::string& path : paths) lister.add_path(path);
  return lister.with_distinct_names();
}

std::string renaming_note(const std::string& file, const std::string& name,
                          const std::string& new_name) {
  return fmt::format("{}: another event is called {} too, so this one becomes {}", file, name,
                     new_name);
}

std::vector<EventEntry> simulated_events(std::size_t count, u64 first_seed,
                                         const SimulationOptions& simulation,
                                         const InputOptions& options) {
  const auto load = std::make_shared<std::function<InputEvent(u64)>>([=](u64 seed) {
    SimulatedEvent simulated = simulate(*options.detector, simulation, seed);
    InputEvent event = prepare_event(std::move(simulated.clusters), *options.detector,
                                     fmt::format("event{}", seed));
    event.truth = std::make_shared<const Truth>(std::move(simulated.truth));
    return event;
  });
  std::vector<EventEntry> entries;
  for (u64 seed = first_seed; seed < first_seed + count; ++seed) {
    entries.push_back({fmt::format("event{}", seed), "", [load, seed] { return (*load)(seed); }});
  }
  return entries;
}

}  // namespace gpureco::standalone
