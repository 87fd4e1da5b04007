#include "Standalone/input/csv_events.hpp"

#include <fmt/core.h>
#include <sys/stat.h>

#include <map>

#include "Standalone/input/cells.hpp"
#include "Standalone/input/cluster_spool.hpp"
#include "Standalone/input/csv_reader.hpp"
#include "Standalone/input/preparation.hpp"

namespace gpureco::standalone {
namespace {

constexpr std::size_t max_events_in_file = 1'000'000;
constexpr std::size_t max_label_bytes = 100;

[[noreturn]] void fail_on_cluster_limit(const CsvReader& reader, const InputOptions& options) {
  reader.lines().fail(fmt::format(
      "the event has more clusters than the limit of {}; raise it with --set input.max_clusters=N",
      options.max_clusters));
}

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

/// All of a text, sorted into its events, which come in the order of their first rows.
class EventTable {
 public:
  EventTable(CsvReader& reader, const InputOptions& options)
      : place_(reader.lines().name()), detector_(options.detector) {
    std::string cell;
    std::size_t event = 0;
    for (CsvRow row; reader.next(row);) {
      if (events_.empty() || row.event != cell) event = find_event(cell = row.event, reader);
      if (!row.problem.empty() && cell.empty()) throw Error(ErrorKind::input, row.problem);
      if (events_[event].problem.empty()) events_[event].problem = row.problem;
      if (spool_.add(event, row.cluster) > options.max_clusters) {
        fail_on_cluster_limit(reader, options);
      }
    }
    if (events_.empty()) events_.emplace_back();
  }

  [[nodiscard]] std::size_t size() const { return events_.size(); }
  [[nodiscard]] const std::string& label(std::size_t event) const { return events_[event].label; }

  [[nodiscard]] InputEvent load(std::size_t event) const {
    if (!events_[event].problem.empty()) throw Error(ErrorKind::input, events_[event].problem);
    const std::string place =
        size() == 1 ? place_ : fmt::format("{}, event {}", place_, excerpt(label(event)));
    return prepare_event(spool_.clusters_of(event), *detector_, place);
  }

 private:
  struct Item {
    std::string label;
    std::string problem;
  };

  std::size_t find_event(std::string_view cell, const CsvReader& reader) {
    if (cell.size() > max_label_bytes) reader.lines().fail("the event's name is over 100 bytes");
    const auto [entry, is_new] = indices_.try_emplace(event_label(cell), events_.size());
    if (is_new) events_.push_back({entry->first, ""});
    if (events_.size() > max_events_in_file) {
      reader.lines().fail("the file has more events than the limit of a million; split it");
    }
    return entry->second;
  }

  std::string place_;
  std::shared_ptr<const tpc::Detector> detector_;
  std::vector<Item> events_;
  std::map<std::string, std::size_t> indices_;
  ClusterSpool spool_;
};

std::vector<EventEntry> tabled_events(CsvReader& reader, const std::string& path,
                                      const std::string& name, const InputOptions& options) {
  const auto table = std::make_shared<const EventTable>(reader, options);
  std::vector<EventEntry> entries;
  for (std::size_t event = 0; event < table->size(); ++event) {
    entries.push_back({table->size() == 1 ? name : name + "_" + as_file_name(table->label(event)),
                       path, [table, event] { return table->load(event); }});
  }
  return entries;
}

}  // namespace

std::vector<EventEntry> csv_events(const std::string& path, const std::string& name,
                                   const InputOptions& options) {
  constexpr std::size_t short_line_bytes = 20;
  CsvReader reader(LineReader::open(path), *options.detector);
  struct stat status = {};
  const bool can_reopen =
      path != "-" && ::stat(path.c_str(), &status) == 0 && S_ISREG(status.st_mode);
  if (!can_reopen || reader.header().has(Column::event)) {
    return tabled_events(reader, path, name, options);
  }
  const std::size_t expected = static_cast<std::size_t>(status.st_size) / short_line_bytes;
  return {{name, path, [=] { return read_csv_event(LineReader::open(path), options, expected); }}};
}

std::vector<EventEntry> csv_events(LineReader lines, const std::string& name,
                                   const InputOptions& options) {
  CsvReader reader(std::move(lines), *options.detector);
  return tabled_events(reader, reader.lines().name(), name, options);
}

InputEvent read_csv_event(LineReader lines, const InputOptions& options,
                          std::size_t expected_clusters) {
  CsvReader reader(std::move(lines), *options.detector);
  std::vector<tpc::Cluster> clusters;
  clusters.reserve(std::min(expected_clusters, options.max_clusters));
  for (CsvRow row; reader.next(row);) {
    if (!row.problem.empty()) throw Error(ErrorKind::input, row.problem);
    if (clusters.size() == options.max_clusters) fail_on_cluster_limit(reader, options);
    clusters.push_back(row.cluster);
  }
  return prepare_event(std::move(clusters), *options.detector, reader.lines().name());
}

std::string as_file_name(std::string_view text) {
  std::string name(text);
  std::ranges::replace_if(
      name, [](unsigned char c) { return c < ' ' || c == '/' || c == '\\'; }, '_');
  return name;
}

}  // namespace gpureco::standalone
