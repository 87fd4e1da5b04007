// Our layout within an HDF5 file. docs/hdf5.md describes it.
#pragma once

#include <functional>

#include "Standalone/hdf5/file.hpp"
#include "Standalone/input/csv_events.hpp"

namespace gpureco::standalone::hdf5 {

/// Raised when an older gpureco would misread a file; new tables and columns need no new version.
constexpr int layout_version = 1;
constexpr const char* layout_attribute = "gpureco_layout";
constexpr const char* version_attribute = "gpureco_version";

/// Whether it ends in .h5 or .hdf5, in any letter case.
bool is_hdf5_name(const std::string& path);

/// Loads the module, and throws a usage error if there is none.
void require_module(const std::string& path);
std::unique_ptr<File> open(const std::string& path, Access access);

std::string table_path(const std::string& event, const std::string& table);

/// A file of our layout, to be read. Every error names the file, and the event if there is one.
class EventFile {
 public:
  explicit EventFile(std::string path);

  /// With event2 before event10.
  [[nodiscard]] Texts events() const;
  [[nodiscard]] bool has(const std::string& table) const;
  [[nodiscard]] std::size_t rows(const std::string& table) const;
  [[nodiscard]] Table read(const std::string& table, std::size_t max_rows,
                           const Texts& columns = {}) const;
  /// As an INI file; empty if they are not known.
  [[nodiscard]] std::string settings() const;

  /// Unlike one from h5py, which may hold anything beside our tables.
  [[nodiscard]] bool is_written_by_us() const;

  /// "FILE, TABLE"
  [[nodiscard]] std::string place(const std::string& table) const;
  [[noreturn]] void fail(const std::string& table, std::string_view cause) const;

 private:
  template <class Call>
  auto guarded(const std::string& table, const Call& call) const;

  std::string path_;
  std::unique_ptr<File> file_;
};

/// Throws if a column such as `event` puts several events into one table of clusters.
void check_single_event(const EventFile& file, const std::string& path, const Table& clusters);

/// Throws a usage error unless there is no such file, or gpureco wrote it and `may_go` holds for
/// each of its events. `objection` says what is wrong with another: "has clusters".
void check_replaceable(
    const std::string& path, std::string_view objection,
    const std::function<bool(const EventFile& file, const std::string& event)>& may_go);

/// The events that have clusters, under their own names. Each is read at its turn.
std::vector<EventEntry> events_in(const std::string& path, const InputOptions& options);

}  // namespace gpureco::standalone::hdf5
