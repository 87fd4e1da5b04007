#include "Standalone/input/csv_events.hpp"

#include <fmt/core.h>
#include <sys/stat.h>

#include "Standalone/input/cells.hpp"
#include "Standalone/input/cluster_spool.hpp"
#include "Standalone/input/csv_reader.hpp"
#include "Standalone/input/preparation.hpp"

namespace gpureco::standalone {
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

/// All of a text, sorted into its events, which come in the order of their first rows.
class EventTable {
 public:
  EventTable(CsvReader& reader, const InputOptions& options)
      : place_(reader.lines().name()), detector_(options.detector) {
    for (CsvRow row; reader.next(row);) {
      if (!row.problem.empty() && row.event.empty()) throw Error(ErrorKind::input, row.problem);
      const std::size_t event = labels_.index_of(row.event, reader.lines());
      if (event == problems_.size()) problems_.emplace_back();
      if (problems_[event].empty()) problems_[event] = row.problem;
      check_cluster_limit(spool_.add(event, row.cluster), reader.lines(), options);
    }
  }

  [[nodiscard]] std::size_t size() const { return problems_.size(); }
  [[nodiscard]] const EventLabels& labels() const { return labels_; }

  [[nodiscard]] InputEvent load(std::size_t event) const {
    if (!problems_[event].empty()) throw Error(ErrorKind::input, problems_[event]);
    const std::string place =
        size() == 1 ? place_ : fmt::format("{}, event {}", place_, excerpt(labels_.label(event)));
    return prepare_event(spool_.clusters_of(event), *detector_, place);
  }

 private:
  std::string place_;
  std::shared_ptr<const tpc::Detector> detector_;
  EventLabels labels_;
  std::vector<std::string> problems_ = {""};  // For each event. A file without rows has one.
  ClusterSpool spool_;
};

std::vector<EventEntry> tabled_events(CsvReader& reader, const std::string& path,
                                      const std::string& name, const InputOptions& options) {
  const auto table = std::make_shared<const EventTable>(reader, options);
  std::vector<EventEntry> entries;
  for (std::size_t event = 0; event < table->size(); ++event) {
    entries.push_back({table->labels().name_of(event, name), path,
                       [table, event] { return table->load(event); }});
  }
  return entries;
}

}  // namespace

void check_cluster_limit(std::size_t clusters, const LineReader& lines,
                         const InputOptions& options) {
  if (clusters <= options.max_clusters) return;
  lines.fail(fmt::format(
      "the event has more clusters than the limit of {}; raise it with --set input.max_clusters=N",
      options.max_clusters));
}

std::size_t EventLabels::index_of(std::string_view cell, const LineReader& lines) {
  if (!labels_.empty() && cell == last_cell_) return last_index_;
  if (cell.size() > max_label_bytes) lines.fail("the event's name is over 100 bytes");
  const auto [entry, is_new] = indices_.try_emplace(event_label(cell), labels_.size());
  if (is_new) labels_.push_back(entry->first);
  if (labels_.size() > max_events_in_file) {
    lines.fail("the file has more events than the limit of a million; split it");
  }
  last_cell_ = cell;
  return last_index_ = entry->second;
}

std::string EventLabels::name_of(std::size_t event, const std::string& file_name) const {
  return labels_.size() < 2 ? file_name : file_name + "_" + as_file_name(labels_[event]);
}

std::vector<EventEntry> csv_events(const std::string& path, const std::string& name,
                                   const InputOptions& options) {
  constexpr std::size_t short_line_bytes = 20;
  CsvReader reader(LineReader::open(path), options.detector.get());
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
  CsvReader reader(std::move(lines), options.detector.get());
  return tabled_events(reader, reader.lines().name(), name, options);
}

InputEvent read_csv_event(LineReader lines, const InputOptions& options,
                          std::size_t expected_clusters) {
  CsvReader reader(std::move(lines), options.detector.get());
  std::vector<tpc::Cluster> clusters;
  clusters.reserve(std::min(expected_clusters, options.max_clusters));
  for (CsvRow row; reader.next(row);) {
    if (!row.problem.empty()) throw Error(ErrorKind::input, row.problem);
    check_cluster_limit(clusters.size() + 1, reader.lines(), options);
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
