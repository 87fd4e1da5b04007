// CSV files as a source of events.
#pragma once

#include <cstring>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "Kernels/Tpc/detector.hpp"
#include "Standalone/input/input_event.hpp"
#include "Standalone/input/line_reader.hpp"

namespace gpureco::standalone {

constexpr std::size_t default_max_clusters = 20'000'000;

/// What every source needs to know.
struct InputOptions {
  std::shared_ptr<const tpc::Detector> detector;
  std::size_t max_clusters = default_max_clusters;  ///< In one event.
};

/// Throws if an event with so many clusters is over the limit.
void check_cluster_limit(std::size_t clusters, const LineReader& lines,
                         const InputOptions& options);

/// Numbers the events of a file from 0, in the order of their first rows.
class EventLabels {
 public:
  /// `cell` is that of the column `event`, or empty if there is none.
  std::size_t index_of(std::string_view cell, const LineReader& lines);
  [[nodiscard]] const std::string& label(std::size_t event) const { return labels_[event]; }
  /// `file_name` alone, unless there are several.
  [[nodiscard]] std::string name_of(std::size_t event, const std::string& file_name) const;

 private:
  std::vector<std::string> labels_;
  std::map<std::string, std::size_t> indices_;
  std::string last_cell_;
  std::size_t last_index_ = 0;
};

/// The events of a file: one called `name`, or "name_EVENT" for each of several values in its
/// column `event`. A file of one event is read when that is loaded; a file with the column, or one
/// that can be read only once, is read now. Throws if the file as a whole is unusable.
std::vector<EventEntry> csv_events(const std::string& path, const std::string& name,
                                   const InputOptions& options);

/// The same for a text that is read now.
std::vector<EventEntry> csv_events(LineReader lines, const std::string& name,
                                   const InputOptions& options);

/// A text without the column `event`. `expected_clusters` only saves copies.
InputEvent read_csv_event(LineReader lines, const InputOptions& options,
                          std::size_t expected_clusters = 0);

/// With event2 before event10.
inline bool in_natural_order(const std::string& a, const std::string& b) {
  return ::strverscmp(a.c_str(), b.c_str()) < 0;
}

/// The text with every character that a file name should not hold replaced.
std::string as_file_name(std::string_view text);

}  // namespace gpureco::standalone
