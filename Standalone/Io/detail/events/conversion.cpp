#include "Standalone/Io/detail/events/conversion.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "Standalone/Io/detail/csv/events.hpp"
#include "Standalone/Io/detail/csv/narrowing.hpp"
#include "Standalone/Io/detail/csv/reader.hpp"
#include "Standalone/Io/detail/csv/writer.hpp"
#include "Standalone/Io/detail/hdf5/stored_table.hpp"
#include "Standalone/Io/detail/text/cells.hpp"

namespace gpureco::io::detail {
namespace {

namespace fs = std::filesystem;

/// A table of an event, and its file: FOLDER + NAME + ENDING + ".csv".
struct Part {
  const TableFormat* format;
  std::string folder;
  std::string ending;
};

/// The input comes last, so that no event is ever there without its truth.
std::vector<Part> parts_of(const Layout& layout) {
  std::vector<Part> parts;
  for (const TableFormat& truth : layout.truth)
    parts.push_back({&truth, "truth/", "." + truth.name});
  parts.push_back({&layout.output, "", "." + layout.output.name});
  parts.push_back({&layout.input, "", ""});
  return parts;
}

Part part_of(const std::string& file, const Layout& layout) {
  const std::string stem = classify(file, layout).stem;
  const bool is_truth = fs::path(file).parent_path().filename() == "truth";
  const std::vector<Part> parts = parts_of(layout);
  return *std::ranges::find_if(parts, [&](const Part& part) {
    return stem.ends_with(part.ending) && (part.folder.empty() || is_truth);
  });
}

Texts lines_of(const std::string& path) {
  Texts lines;
  LineReader reader = LineReader::open(path);
  for (std::string_view line; reader.next(line);) lines.emplace_back(line);
  return lines;
}

std::string text_of(const Texts& lines) {
  std::string text;
  for (const std::string& line : lines) text += line + "\n";
  return text;
}

/// Whether it succeeded. An error of the kind `input` goes to whoever wants it.
bool attempt(const Conversion& conversion, const std::function<void()>& step) try {
  if (conversion.interruption.stop_requested()) throw Error(ErrorKind::cancelled, "interrupted");
  step();
  return true;
} catch (const Error& error) {
  if (error.kind() != ErrorKind::input || !conversion.on_problem) throw;
  conversion.on_problem(error.what());
  return false;
}

SharedOptions options_to_pack(const Conversion& conversion) {
  const auto options = std::make_shared<ReadOptions>(conversion.options);
  options->log = conversion.log;
  options->keeps_others = true;
  return options;
}

class Packer {
 public:
  explicit Packer(const Conversion& conversion)
      : conversion_(conversion),
        options_(options_to_pack(conversion)),
        layout_(options_->layout),
        file_(conversion.to) {}

  void add(const std::string& path) {
    const fs::path name = fs::path(path).filename();
    if (name == receipts_file) return file_.write_receipts(lines_of(path));
    if (name == settings_file) {
      settings_ += text_of(lines_of(path));
      return;
    }
    const Part part = part_of(path, layout_);
    const FileName file = classify(path, layout_);
    if (part.format == &layout_.input) return add_input(path, file);
    CsvReader reader(LineReader::open(path), *part.format, *options_);
    reader.keep_others();
    write(path, file.stem.substr(0, file.stem.size() - part.ending.size()), *part.format,
          reader.read_all());
  }

  std::size_t commit(const std::string& more_settings) {
    if (events_.empty()) return 0;
    file_.commit(settings_ + more_settings, [&](const std::string& path) {
      const EventFile fresh(path);
      check_replaceable(conversion_.to, "has data that " + conversion_.from + " lacks",
                        [&](const EventFile& old, const std::string& event) {
                          return survives_in(fresh, old, event);
                        });
    });
    return events_.size();
  }

 private:
  void add_input(const std::string& path, const FileName& file) try {
    for (const Source& event : csv_events(path, file.stem, options_)) {
      attempt(conversion_, [&] {
        Table table = event.read();
        write(path, free_name(path, event.name), layout_.input, std::move(table));
      });
    }
  } catch (const NoHeader&) {
    if (file.kind != FileKind::text || path == conversion_.from) throw;
    conversion_.log.info(path + " holds no table of " + layout_.input.name +
                         ", and is passed over");
  }

  /// As `run` names it.
  [[nodiscard]] std::string free_name(const std::string& source, const std::string& event) const {
    std::string name = event;
    for (int copy = 2; written_.contains({name, layout_.input.name}); ++copy) {
      name = fmt::format("{}-{}", event, copy);
    }
    if (name != event) conversion_.log.warning(renaming_note(source, event, name));
    return name;
  }

  void write(const std::string& source, const std::string& event, const TableFormat& format,
             Table table) {
    if (event.empty() || event == "." || !written_.emplace(event, format.name).second) {
      throw Error(ErrorKind::input, fmt::format("{}: the name {} is not free for its {}; rename it",
                                                source, excerpt(event), format.name));
    }
    choose_types(table, format);
    file_.write(event, format, table);
    events_.insert(event);
  }

  /// Output can be made again, so other output may take its place.
  [[nodiscard]] bool survives_in(const EventFile& fresh, const EventFile& old,
                                 const std::string& event) const {
    return std::ranges::all_of(parts_of(layout_), [&](const Part& part) {
      const auto text_in = [&](const EventFile& file) {
        return csv_text(file.read_as_stored(event, *part.format, options_->max_rows, true));
      };
      if (!old.has(event, part.format->name)) return true;
      if (!fresh.has(event, part.format->name)) return false;
      return part.format == &layout_.output || text_in(old) == text_in(fresh);
    });
  }

  const Conversion& conversion_;
  const SharedOptions options_;
  const Layout& layout_;
  EventFileWriter file_;
  std::set<std::string> events_;
  std::set<std::pair<std::string, std::string>> written_;  // Events and their tables.
  std::string settings_;
};

class Unpacker {
 public:
  using Write = std::function<void(const std::string& path, std::string_view text)>;

  Unpacker(const Conversion& conversion, Write write)
      : conversion_(conversion),
        write_(std::move(write)),
        file_(conversion.from, conversion.options.limit_key) {}

  std::size_t run() {
    std::size_t events = 0;
    for (const std::string& event : file_.events()) {
      events += attempt(conversion_, [&] { write_event(event); }) ? 1 : 0;
    }
    attempt(conversion_, [&] {
      if (const std::string text = file_.settings(); !text.empty()) write(settings_file, text);
      if (const Texts lines = file_.receipts(); !lines.empty())
        write(receipts_file, text_of(lines));
    });
    return events;
  }

 private:
  void write_event(const std::string& event) {
    const ReadOptions& options = conversion_.options;
    std::vector<std::pair<std::string, std::string>> files;
    for (const Part& part : parts_of(options.layout)) {
      const bool is_input = part.format == &options.layout.input;
      // An event without any table fails for want of its input.
      if (!file_.has(event, part.format->name) && !(is_input && files.empty())) continue;
      const Table table = file_.read_as_stored(event, *part.format, options.max_rows, true);
      if (is_input) check_single_event(table, options, conversion_.log);
      files.emplace_back(part.folder + as_file_name(event) + part.ending + ".csv", csv_text(table));
    }
    for (const auto& [name, text] : files) write(name, text);
  }

  void write(const std::string& name, const std::string& text) {
    const std::string path = fs::path(conversion_.to) / name;
    if (written_.insert(name).second) return write_(path, text);
    throw Error(ErrorKind::input,
                fmt::format("{}: two of its tables would become {}; rename an event",
                            conversion_.from, path));
  }

  const Conversion& conversion_;
  const Write write_;
  const EventFile file_;
  std::set<std::string> written_;
};

/// Goes through the conversion, only to see that it would change no file but output and receipts.
void rehearse_unpacking(Conversion conversion) {
  conversion.on_problem = [](const std::string&) {};
  conversion.log = {};
  const auto check = [&](const std::string& path, std::string_view text) {
    const bool is_output = classify(path, conversion.options.layout).kind == FileKind::output;
    if (is_output || path.ends_with(receipts_file) || !fs::is_regular_file(path)) return;
    if (file_fingerprint(path) == fingerprint_of(text)) return;
    throw Error(ErrorKind::usage, fmt::format("will not overwrite {}, which has another content. "
                                              "Give another folder, or remove the file first",
                                              path));
  };
  Unpacker(conversion, check).run();
}

void note_what_is_left(const Conversion& conversion, const Texts& files) {
  if (conversion.from == "-" || !fs::is_directory(conversion.from)) return;
  const std::set taken(files.begin(), files.end());
  Texts left = files_in(conversion.from);
  std::erase_if(left, [&](const std::string& file) {
    std::error_code ignored;
    return taken.contains(file) || fs::equivalent(file, conversion.to, ignored) ||
           classify(file, conversion.options.layout).kind == FileKind::hidden;
  });
  note_passed_over(left, conversion.log);
}

}  // namespace

Texts files_to_pack(const std::string& path, const Layout& layout) {
  if (path == "-" || !fs::is_directory(path)) return {path};
  Texts files = files_in(path);
  std::erase_if(files, [&](const std::string& file) {
    const fs::path name = fs::path(file).filename();
    return name != settings_file && name != receipts_file &&
           classify(file, layout).kind >= FileKind::hdf5;
  });
  if (const fs::path truth = fs::path(path) / "truth"; fs::is_directory(truth)) {
    std::ranges::copy_if(files_in(truth), std::back_inserter(files), [&](const std::string& file) {
      return classify(file, layout).kind == FileKind::table &&
             !part_of(file, layout).folder.empty();
    });
  }
  return files;
}

std::size_t pack(const Conversion& conversion, const Texts& files, const std::string& settings) {
  note_what_is_left(conversion, files);
  Packer packer(conversion);
  for (const std::string& file : files) attempt(conversion, [&] { packer.add(file); });
  return packer.commit(settings);
}

std::size_t unpack(const Conversion& conversion) {
  if (fs::is_directory(conversion.to) && !fs::is_empty(conversion.to))
    rehearse_unpacking(conversion);
  const auto write = [&](const std::string& path, std::string_view text) {
    prepare_outputs(std::array{path}, std::array{conversion.from});
    write_file(path, text);
  };
  return Unpacker(conversion, write).run();
}

}  // namespace gpureco::io::detail
