#include "Standalone/hdf5/conversion.hpp"

#include <fmt/core.h>

#include <array>
#include <filesystem>
#include <set>

#include "Standalone/hdf5/event_file.hpp"
#include "Standalone/input/cells.hpp"
#include "Standalone/input/csv_header.hpp"
#include "Standalone/input/csv_tables.hpp"
#include "Standalone/input/event_list.hpp"
#include "Standalone/output/output_file.hpp"
#include "Standalone/output/receipts.hpp"

namespace gpureco::standalone::hdf5 {
namespace {

namespace fs = std::filesystem;

constexpr const char* receipts_table = "receipts";

/// A table of an event, and its file: FOLDER + NAME + ENDING + ".csv".
struct Part {
  const char* table;
  const char* folder;
  std::string_view ending;
};

/// The clusters come last, so that no event is ever there without its truth.
constexpr std::array parts = {Part{"labels", "truth/", ".labels"},
                              Part{"particles", "truth/", ".particles"},
                              Part{"tracks", "", ".tracks"}, Part{"clusters", "", ""}};
constexpr const Part& tracks_part = parts[2];
constexpr const Part& clusters_part = parts[3];

const Part& part_of(const std::string& file) {
  const std::string stem = classify(file).stem;
  const bool is_truth = fs::path(file).parent_path().filename() == "truth";
  return *std::ranges::find_if(parts, [&](const Part& part) {
    return stem.ends_with(part.ending) && (*part.folder == '\0' || is_truth);
  });
}

Texts lines_of(const std::string& path) {
  Texts lines;
  LineReader reader = LineReader::open(path);
  for (std::string_view line; reader.next(line);) lines.emplace_back(line);
  return lines;
}

/// Whether it succeeded. An error of the kind `input` goes to whoever wants it.
template <class Step>
bool attempt(const Conversion& conversion, const Step& step) try {
  if (conversion.interruption.stop_requested()) throw Error(ErrorKind::cancelled, "interrupted");
  step();
  return true;
} catch (const Error& error) {
  if (error.kind() != ErrorKind::input || !conversion.on_problem) throw;
  conversion.on_problem(error.what());
  return false;
}

/// Replaces the tracks' lists of ids by their places in the one list that it returns.
Table split_off_ids(Table& tracks, const std::string& file) {
  const auto lists = std::ranges::find(tracks, "cluster_ids", &TableColumn::name);
  std::vector<std::int32_t> ids;
  std::vector<std::int32_t> firsts;
  std::vector<std::int32_t> counts;
  for (const std::string& list : std::get<Texts>(lists->values)) {
    firsts.push_back(static_cast<std::int32_t>(ids.size()));
    for (CellCursor cells(list, blank_delimiter); !cells.at_end();) {
      unsigned id = 0;
      if (!cells.take_below(id, std::numeric_limits<std::int32_t>::max())) {
        throw Error(ErrorKind::input, fmt::format("{}: track {} has {} for a cluster id", file,
                                                  counts.size(), excerpt(cells.next())));
      }
      ids.push_back(static_cast<std::int32_t>(id));
    }
    counts.push_back(static_cast<std::int32_t>(ids.size()) - firsts.back());
  }
  tracks.erase(lists);
  tracks.push_back({"first_cluster", std::move(firsts)});
  tracks.push_back({"cluster_count", std::move(counts)});
  return {{"", std::move(ids)}};
}

/// Tracks can be made again, so other tracks may take their place.
bool survives_in(const EventFile& fresh, const EventFile& old, const std::string& event) {
  return std::ranges::all_of(parts, [&](const Part& part) {
    const std::string path = table_path(event, part.table);
    if (!old.has(path)) return true;
    if (!fresh.has("events/" + event) || !fresh.has(path)) return false;
    if (&part == &tracks_part) return true;
    const std::size_t rows = fresh.rows(path);
    return old.rows(path) == rows &&
           csv_text(old.read(path, rows)) == csv_text(fresh.read(path, rows));
  });
}

class Packer {
 public:
  explicit Packer(const Conversion& conversion) : conversion_(conversion), staged_(conversion.to) {
    require_module(conversion.to);
    writing([&] {
      file_ = open(staged_.path(), Access::create);
      file_->set_attribute(layout_attribute, layout_version);
      file_->set_attribute(version_attribute, GPURECO_VERSION);
    });
  }

  void add(const std::string& path) {
    const fs::path name = fs::path(path).filename();
    if (name == settings_file) {
      for (const std::string& line : lines_of(path)) settings_ += line + "\n";
    } else if (name == receipts_file) {
      const Table receipts = {{"", lines_of(path)}};
      writing([&] { file_->write(receipts_table, receipts); });
    } else {
      add_tables(path, part_of(path));
    }
  }

  std::size_t commit(const std::string& more_settings) {
    if (events_.empty()) return 0;
    writing([&] {
      file_->set_attribute("settings", settings_ + more_settings);
      file_->close();
    });
    if (!conversion_.may_lose_data) check_nothing_is_lost();
    staged_.commit();
    return events_.size();
  }

 private:
  void check_nothing_is_lost() const {
    std::optional<EventFile> fresh;
    check_replaceable(conversion_.to, "has data that " + conversion_.from + " lacks",
                      [&](const EventFile& old, const std::string& event) {
                        if (!fresh) fresh.emplace(staged_.path());
                        return survives_in(*fresh, old, event);
                      });
  }

  /// As `run` names it.
  [[nodiscard]] std::string free_name(const std::string& source, const std::string& event) const {
    std::string name = event;
    for (int copy = 2; written_.contains(table_path(name, clusters_part.table)); ++copy) {
      name = fmt::format("{}-{}", event, copy);
    }
    if (name != event) conversion_.log.warning(renaming_note(source, event, name));
    return name;
  }

  void add_tables(const std::string& path, const Part& part) {
    const FileName file = classify(path);
    const std::string event = file.stem.substr(0, file.stem.size() - part.ending.size());
    if (&part == &tracks_part) {
      Table tracks = read_track_table(LineReader::open(path));
      const Table ids = split_off_ids(tracks, path);
      write(path, event, part.table, tracks);
      return write(path, event, "cluster_ids", ids);
    }
    if (&part != &clusters_part) {
      return write(path, event, part.table, read_truth_table(LineReader::open(path)));
    }
    try {
      for (const auto& [name, table] :
           read_cluster_tables(LineReader::open(path), event, conversion_.options)) {
        write(path, free_name(path, name), part.table, table);
      }
    } catch (const NoHeader&) {
      if (file.kind != FileKind::text || path == conversion_.from) throw;  // Else a README.
    }
  }

  void write(const std::string& source, const std::string& event, const char* name,
             const Table& table) {
    const std::string path = table_path(event, name);
    if (event.empty() || event == "." || !written_.insert(path).second) {
      throw Error(ErrorKind::input, fmt::format("{}: the name {} is not free for its {}; rename it",
                                                source, excerpt(event), name));
    }
    writing([&] { file_->write(path, table); });
    events_.insert(event);
  }

  template <class Call>
  void writing(const Call& call) const try {
    call();
  } catch (const Error& error) {
    throw std::runtime_error(fmt::format("cannot write {}: {}", conversion_.to, error.what()));
  }

  const Conversion& conversion_;
  StagedFile staged_;
  std::unique_ptr<File> file_;
  std::set<std::string> events_;
  std::set<std::string> written_;
  std::string settings_;
};

class Unpacker {
 public:
  using Write = std::function<void(const std::string& path, std::string_view text)>;

  Unpacker(Conversion conversion, Write write)
      : conversion_(std::move(conversion)), write_(std::move(write)), file_(conversion_.from) {}

  std::size_t run() {
    std::size_t events = 0;
    for (const std::string& event : file_.events()) {
      events += attempt(conversion_, [&] { write_event(event); }) ? 1 : 0;
    }
    attempt(conversion_, [&] { write_notes(); });
    return events;
  }

 private:
  void write_event(const std::string& event) {
    std::vector<std::pair<std::string, std::string>> files;
    for (const Part& part : parts) {
      const std::string path = table_path(event, part.table);
      if (!file_.has(path)) continue;
      Table table = file_.read(path, conversion_.options.max_clusters);
      if (table.front().name.empty()) file_.fail(path, "expected named columns");
      if (&part == &tracks_part) join_ids(table, event);
      if (&part == &clusters_part) check_single_event(file_, path, table);
      files.emplace_back(fmt::format("{}{}{}.csv", part.folder, as_file_name(event), part.ending),
                         csv_text(table));
    }
    if (files.empty()) file_.fail(table_path(event, "clusters"), "there is no such table");
    for (const auto& [name, text] : files) write(name, text);
  }

  void write_notes() {
    if (const std::string text = file_.settings(); !text.empty()) write(settings_file, text);
    if (!file_.has(receipts_table)) return;
    std::string text;
    const Table receipts = file_.read(receipts_table, conversion_.options.max_clusters);
    for (const std::string& line : list<std::string>(receipts, "", receipts_table)) {
      text += line + "\n";
    }
    write(receipts_file, text);
  }

  template <class Value>
  [[nodiscard]] const std::vector<Value>& list(const Table& table, const std::string& column,
                                               const std::string& path) const {
    const TableColumn* found = find_column(table, column);
    const auto* values =
        found != nullptr ? std::get_if<std::vector<Value>>(&found->values) : nullptr;
    if (values != nullptr) return *values;
    file_.fail(path, fmt::format("{} is missing or of the wrong type",
                                 column.empty() ? "the list" : "the column " + column));
  }

  void join_ids(Table& tracks, const std::string& event) const {
    const std::string path = table_path(event, "tracks");
    const std::string ids_path = table_path(event, "cluster_ids");
    const Table id_table = file_.read(ids_path, 2 * conversion_.options.max_clusters);
    const auto& ids = list<std::int64_t>(id_table, "", ids_path);
    const auto& firsts = list<std::int64_t>(tracks, "first_cluster", path);
    const auto& counts = list<std::int64_t>(tracks, "cluster_count", path);
    Texts lists(firsts.size());
    for (std::size_t i = 0; i < lists.size(); ++i) {
      if (firsts[i] < 0 || counts[i] < 0 || counts[i] > std::ssize(ids) - firsts[i]) {
        file_.fail(path, fmt::format("the clusters of track {} lie outside cluster_ids", i));
      }
      for (const std::int64_t id : std::span(ids.begin() + firsts[i], counts[i])) {
        lists[i].append(lists[i].empty() ? "" : " ").append(std::to_string(id));
      }
    }
    std::erase_if(tracks, [](const TableColumn& column) {
      return column.name == "first_cluster" || column.name == "cluster_count";
    });
    tracks.push_back({"cluster_ids", std::move(lists)});
  }

  void write(const std::string& name, const std::string& text) {
    const std::string path = fs::path(conversion_.to) / name;
    if (!written_.insert(name).second) {
      file_.fail("", fmt::format("two of its tables would become {}; rename an event", path));
    }
    write_(path, text);
  }

  const Conversion conversion_;
  const Write write_;
  const EventFile file_;
  std::set<std::string> written_;
};

void refuse_to_change(const std::string& path, std::string_view text) {
  const bool is_result = classify(path).kind == FileKind::tracks || path.ends_with(receipts_file);
  if (is_result || !fs::is_regular_file(path) || file_fingerprint(path) == fingerprint_of(text))
    return;
  throw Error(ErrorKind::usage, fmt::format("will not overwrite {}, which has another content. "
                                            "Give another folder, or remove the file first",
                                            path));
}

}  // namespace

Texts files_to_pack(const std::string& path) {
  if (path == "-" || !fs::is_directory(path)) return {path};
  Texts files;
  for (const std::string& file : files_in(path)) {
    const FileKind kind = classify(file).kind;
    const fs::path name = fs::path(file).filename();
    const bool is_note = name == settings_file || name == receipts_file;
    if (is_note || (kind != FileKind::other && kind != FileKind::hdf5)) files.push_back(file);
  }
  if (const fs::path truth = fs::path(path) / "truth"; fs::is_directory(truth)) {
    std::ranges::copy_if(files_in(truth), std::back_inserter(files), [](const std::string& file) {
      return classify(file).kind == FileKind::table && *part_of(file).folder != '\0';
    });
  }
  return files;
}

std::size_t pack(const Conversion& conversion, const Texts& files, const std::string& settings) {
  Packer packer(conversion);
  for (const std::string& file : files) attempt(conversion, [&] { packer.add(file); });
  return packer.commit(settings);
}

std::size_t unpack(const Conversion& conversion) {
  if (fs::is_directory(conversion.to) && !fs::is_empty(conversion.to)) {
    Conversion rehearsal = conversion;
    rehearsal.on_problem = [](const std::string&) {};
    Unpacker(rehearsal, refuse_to_change).run();
  }
  const auto write = [&](const std::string& path, std::string_view text) {
    prepare_outputs(std::array{path}, std::array{conversion.from});
    write_file(path, text);
  };
  return Unpacker(conversion, write).run();
}

std::string parts_folder(const std::string& path) { return path + ".parts"; }

}  // namespace gpureco::standalone::hdf5
