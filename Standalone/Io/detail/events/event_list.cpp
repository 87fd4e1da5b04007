#include "Standalone/Io/detail/events/event_list.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <map>

#include "Standalone/Io/detail/csv/events.hpp"
#include "Standalone/Io/detail/csv/reader.hpp"
#include "Standalone/Io/detail/hdf5/stored_table.hpp"
#include "Standalone/Io/detail/text/cells.hpp"

namespace gpureco::io::detail {
namespace {

namespace fs = std::filesystem;

bool is_there(const fs::path& path) {
  std::error_code ignored;
  return fs::exists(path, ignored);
}

/// In a folder "truth" beside the event's file, or beside the folder of that file. If one table is
/// there, all are expected.
Texts find_truth(const Source& event, const Layout& layout) {
  for (const char* name : {"truth", "../truth"}) {
    const fs::path folder = fs::path(event.file).parent_path() / name;
    if (event.file == "-" || !is_there(folder)) continue;
    Texts files;
    for (const TableFormat& table : layout.truth) {
      const std::string file = folder / (event.name + "." + table.name + ".csv");
      files.push_back(!is_there(file) && is_there(file + ".gz") ? file + ".gz" : file);
    }
    if (std::ranges::any_of(files, is_there)) return files;
  }
  return {};
}

/// A small limit on the input's rows must not cut its truth short.
std::size_t max_truth_rows(const ReadOptions& options) {
  return std::max(options.max_rows, default_max_rows);
}

/// From the files around the event's own.
void add_truth_and_settings(Source& event, const SharedOptions& options) {
  event.truth_files = find_truth(event, options->layout);
  event.read_truth = [files = event.truth_files, options] {
    const ReadOptions limits{.max_rows = max_truth_rows(*options), .limit_key = options->limit_key};
    std::vector<Table> tables;
    for (std::size_t i = 0; i < files.size(); ++i) {
      tables.push_back(
          CsvReader(LineReader::open(files[i]), options->layout.truth[i], limits).read_all());
    }
    return tables;
  };
  if (event.file != "-") event.settings_file = fs::path(event.file).replace_filename(settings_file);
  event.read_settings = [path = event.settings_file] {
    std::error_code ignored;
    std::ifstream file;
    if (fs::is_regular_file(path, ignored)) file.open(path, std::ios::binary);
    return std::string(std::istreambuf_iterator<char>(file), {});
  };
}

/// The file is opened for each reading, so that a run over thousands keeps none of them open.
Source hdf5_event(const std::string& path, const std::string& name, const SharedOptions& options) {
  Source event{as_file_name(name), path};
  add_truth_and_settings(event, options);
  event.read = [=, log = FirstReading(options->log)] {
    const TableFormat& format = options->layout.input;
    Table stored = EventFile(path, options->limit_key)
                       .read_as_stored(name, format, options->max_rows, /*whole=*/false);
    check_single_event(stored, *options, log.take());
    return in_format(std::move(stored), format);
  };
  event.read_truth = [=, beside = event.read_truth] {
    const EventFile file(path, options->limit_key);
    std::vector<Table> tables;
    for (const TableFormat& format : options->layout.truth) {
      if (tables.empty() && !file.has(name, format.name)) return beside();
      tables.push_back(file.read(name, format, max_truth_rows(*options)));
    }
    return tables;
  };
  event.settings_file = path;
  event.read_settings = [path] { return EventFile(path).settings(); };
  return event;
}

/// A damaged event counts, so that it fails at its turn and spoils no other.
bool may_have_input(const EventFile& file, const std::string& event, const Layout& layout) try {
  return file.has(event, layout.input.name) || !file.has(event, layout.output.name);
} catch (const Error&) {
  return true;
}

class EventLister {
 public:
  explicit EventLister(SharedOptions options)
      : options_(std::move(options)), layout_(options_->layout) {}

  void add_path(const std::string& path) {
    std::error_code ignored;
    if (path != "-" && fs::is_directory(path, ignored)) {
      add_folder(path);
    } else {
      add_file(path, /*may_ignore=*/false);
    }
  }

  std::vector<Source> take() { return std::move(events_); }

 private:
  void add_folder(const std::string& folder) {
    const std::size_t before = events_.size();
    Texts others;
    try {
      for (const std::string& file : files_in(folder)) {
        const FileKind kind = classify(file, layout_).kind;
        if (kind == FileKind::other) {
          others.push_back(file);
        } else if (kind != FileKind::hidden && kind != FileKind::output) {
          add_file(file, kind != FileKind::table);
        }
      }
    } catch (const fs::filesystem_error& error) {
      add_failure(folder, fmt::format("{}: cannot list it: {}", folder, error.code().message()));
    }
    note_passed_over(others, options_->log);
    if (events_.size() > before) return;
    add_failure(folder,
                folder + ": the folder holds no events, such as NAME.csv, NAME.csv.gz or NAME.h5");
  }

  void add_file(const std::string& path, bool may_ignore) try {
    const FileName file = classify(path, layout_);
    if (file.kind == FileKind::output) {  // Its columns may well pass for those of the input.
      return add_failure(path, fmt::format("{}: by its name it holds {}, not {}", path,
                                           layout_.output.name, layout_.input.name));
    }
    if (is_hdf5_name(path)) return add_hdf5_file(path);
    for (Source& event : csv_events(path, file.stem, options_)) {
      add_truth_and_settings(events_.emplace_back(std::move(event)), options_);
    }
  } catch (const NoHeader& error) {
    if (!may_ignore) return add_failure(path, error.what());
    options_->log.info(path + " holds no table of " + layout_.input.name + ", and is passed over");
  } catch (const Error& error) {
    add_failure(path, error.what());
  }

  void add_hdf5_file(const std::string& path) {
    const std::size_t before = events_.size();
    const EventFile file(path);
    for (const std::string& name : file.events()) {
      if (may_have_input(file, name, layout_)) events_.push_back(hdf5_event(path, name, options_));
    }
    if (events_.size() > before) return;
    throw NoHeader(fmt::format("{}: it holds no {}; is it a file of {}?", path, layout_.input.name,
                               layout_.output.name));
  }

  void add_failure(const std::string& path, const std::string& message) {
    events_.push_back({event_name_of(path, layout_), path,
                       [message]() -> Table { throw Error(ErrorKind::input, message); },
                       [] { return std::vector<Table>(); }, "", [] { return std::string(); }});
  }

  const SharedOptions options_;
  const Layout& layout_;
  std::vector<Source> events_;
};

/// Whether there is a file of input, output or truth at this path, be it readable or not.
bool is_event_file(const std::string& path, const Layout& layout) try {
  std::error_code ignored;
  const FileKind kind = classify(path, layout).kind;
  if (kind >= FileKind::hidden || !fs::is_regular_file(path, ignored)) return false;
  if (kind == FileKind::text) CsvReader(LineReader::open(path), layout.input, {});
  return true;
} catch (const NoHeader&) {
  return false;
} catch (const Error&) {
  return true;
}

}  // namespace

std::vector<Source> list_events(std::span<const std::string> paths, const ReadOptions& options,
                                const Logger& log) {
  const auto shared = std::make_shared<ReadOptions>(options);
  shared->log = log;
  EventLister lister(shared);
  for (const std::string& path : paths) lister.add_path(path);
  std::vector<Source> events = lister.take();
  make_names_distinct(events, log);
  return events;
}

void make_names_distinct(std::span<Source> events, const Logger& log) {
  std::set<std::string> taken;
  std::vector<Source*> clashes;
  for (Source& event : events) {
    if (!taken.insert(event.name).second) clashes.push_back(&event);
  }
  std::map<std::string, int> copies;
  for (Source* event : clashes) {
    const std::string name = event->name;
    while (!taken.insert(event->name).second) {
      event->name = fmt::format("{}-{}", name, ++copies[name] + 1);
    }
    log.warning(renaming_note(event->file, name, event->name));
  }
}

void protect_event_file(const std::string& output, const Layout& layout) {
  if (!is_event_file(output, layout)) return;
  throw Error(ErrorKind::usage,
              fmt::format("cannot write {}: it would overwrite a file of events; is the output's "
                          "own name missing?",
                          output));
}

}  // namespace gpureco::io::detail
