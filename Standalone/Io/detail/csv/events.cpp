#include "Standalone/Io/detail/csv/events.hpp"

#include <fmt/format.h>
#include <sys/stat.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "Standalone/Io/detail/csv/reader.hpp"
#include "Standalone/Io/detail/csv/spool.hpp"
#include "Standalone/Io/detail/text/cells.hpp"

namespace gpureco::io::detail {
namespace {

constexpr std::size_t max_events_in_file = 1'000'000;
constexpr std::size_t max_label_bytes = 100;

/// A spreadsheet may have turned 7 into 7.0 or 7,0.
std::string event_label(std::string_view cell) {
  constexpr double largest_exact = 1e15;
  const std::optional<double> number = parse_number<double>(cell);
  const bool has_fraction_mark = cell.find_first_of(".,") != std::string_view::npos;
  if (has_fraction_mark && number && std::abs(*number) < largest_exact &&
      *number == std::floor(*number)) {
    return std::to_string(static_cast<long long>(*number));
  }
  return std::string(cell);
}

/// Numbers the events of a file from 0, in the order of their first rows.
class EventLabels {
 public:
  explicit EventLabels(std::vector<std::size_t> keys) : keys_(std::move(keys)) {}

  /// Of the reader's last row.
  std::size_t index_of(const CsvReader& reader) {
    const auto cell = [&](std::size_t key) { return reader.others()[key]; };
    if (std::ranges::equal(keys_, last_cells_, {}, cell)) return last_index_;
    if (cell(keys_.back()).empty()) reader.lines().fail("the cell that names the event is empty");
    last_cells_.clear();
    Texts label;
    for (const std::size_t key : keys_) {
      if (cell(key).size() > max_label_bytes)
        reader.lines().fail("the event's name is over 100 bytes");
      label.push_back(event_label(last_cells_.emplace_back(cell(key))));
    }
    last_index_ = indices_.try_emplace(std::move(label), indices_.size()).first->second;
    if (last_index_ < max_events_in_file) return last_index_;
    reader.lines().fail("the file has more events than the limit of a million; split it");
  }

  /// "EVENT" for each, or "RUN_EVENT" if that alone would not tell them apart.
  [[nodiscard]] Texts labels() const {
    std::set<std::string_view> own;
    for (const auto& [label, index] : indices_) own.insert(label.back());
    Texts all(indices_.size());
    for (const auto& [label, index] : indices_) {
      all[index] =
          own.size() == all.size() ? label.back() : fmt::format("{}", fmt::join(label, "_"));
    }
    return all;
  }

 private:
  std::vector<std::size_t> keys_;
  std::map<Texts, std::size_t> indices_;
  Texts last_cells_;
  std::size_t last_index_ = 0;
};

/// Reads all of a text, and sorts it into its events.
std::vector<Source> spooled_events(CsvReader& reader, EventColumns columns, const std::string& path,
                                   const std::string& name, const ReadOptions& options) {
  if (options.keeps_others) reader.keep_others();
  const auto spool = std::make_shared<Spool>(reader.table());
  EventLabels labels(columns.keys());
  std::map<std::size_t, std::string> problems;
  while (reader.next()) {
    const std::size_t event = labels.index_of(reader);
    if (!reader.problem().empty()) problems.try_emplace(event, reader.problem());
    if (!problems.empty() && columns.keys().empty()) break;
    reader.check_limit(spool->take(event, reader.table()));
    columns.watch(reader.others(), event);
  }
  columns.warn(options.log);
  Texts all = labels.labels();
  if (all.size() < 2) all = {""};
  std::vector<Source> events;
  for (const std::string& label : all) {
    const auto read = [spool, label, event = events.size(), problem = problems[events.size()]] {
      if (!problem.empty()) throw Error(ErrorKind::input, problem);
      Table table = spool->rows_of(event);
      if (!label.empty()) table.place += ", event " + excerpt(label);
      return table;
    };
    events.push_back({label.empty() ? name : name + "_" + as_file_name(label), path, read});
  }
  return events;
}

Table read_single_event(const std::string& path, std::size_t bytes, const ReadOptions& options,
                        const Logger& log) {
  constexpr std::size_t short_line_bytes = 20;
  CsvReader reader(LineReader::open(path), options.layout.input, options);
  EventColumns columns = reader.event_columns();
  if (options.keeps_others) reader.keep_others();
  Table table =
      reader.read_all(bytes / short_line_bytes, [&] { columns.watch(reader.others(), 0); });
  columns.warn(log);
  return table;
}

}  // namespace

std::vector<Source> csv_events(const std::string& path, const std::string& name,
                               const SharedOptions& options) {
  CsvReader reader(LineReader::open(path), options->layout.input, *options);
  EventColumns columns = reader.event_columns();
  struct stat status = {};
  const bool can_reopen =
      path != "-" && ::stat(path.c_str(), &status) == 0 && S_ISREG(status.st_mode);
  if (!can_reopen || !columns.keys().empty()) {
    return spooled_events(reader, std::move(columns), path, name, *options);
  }
  const auto bytes = static_cast<std::size_t>(status.st_size);
  return {{name, path, [=, log = FirstReading(options->log)] {
             return read_single_event(path, bytes, *options, log.take());
           }}};
}

std::vector<Source> csv_events(LineReader lines, const std::string& name,
                               const ReadOptions& options) {
  CsvReader reader(std::move(lines), options.layout.input, options);
  return spooled_events(reader, reader.event_columns(), reader.lines().name(), name, options);
}

}  // namespace gpureco::io::detail
