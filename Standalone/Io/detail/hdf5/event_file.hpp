// Our layout within an HDF5 file. docs/hdf5.md describes it.
#pragma once

#include "Standalone/Io/detail/bytes/output_file.hpp"
#include "Standalone/Io/detail/columns/read_options.hpp"
#include "Standalone/Io/detail/hdf5/file.hpp"

namespace gpureco::io::detail {

/// Whether it ends in .h5 or .hdf5, in any letter case.
bool is_hdf5_name(const std::string& path);

/// Loads the module, and throws a usage error if there is none.
std::unique_ptr<Hdf5File> open_hdf5(const std::string& path, Access access);

/// Whether it can be read, and says that it is of some version of our layout.
bool has_event_layout(const std::string& path);

/// A file to be read. Every error names the file, and the table if there is one.
class EventFile {
 public:
  /// `limit_key` is the setting that raises a limit on the rows.
  explicit EventFile(std::string path, std::string limit_key = {});

  /// With event2 before event10.
  [[nodiscard]] Texts events() const;
  [[nodiscard]] bool has(const std::string& event, const std::string& table) const;
  /// The format's columns, with the checks that CSV gets.
  [[nodiscard]] Table read(const std::string& event, const TableFormat& format,
                           std::size_t max_rows) const;
  /// All columns under their own names, unchecked, and with the format's lists joined. One that
  /// holds neither numbers nor texts is an error if the table must be `whole`.
  [[nodiscard]] Table read_as_stored(const std::string& event, const TableFormat& format,
                                     std::size_t max_rows, bool whole) const;
  /// As an INI file; empty if they are not known.
  [[nodiscard]] std::string settings() const;
  /// Lines without their ends.
  [[nodiscard]] Texts receipts() const;
  /// Unlike one from h5py, which may hold anything beside our tables.
  [[nodiscard]] bool is_written_by_us() const;

 private:
  /// Puts the file and this path within it before an error of the call.
  template <class Call>
  auto at(const std::string& path, const Call& call) const;
  [[nodiscard]] Table dataset(const std::string& path, std::size_t max_rows, bool whole) const;
  void join_list(Table& table, const std::string& event, const std::string& name,
                 std::size_t max_values) const;

  std::string path_;
  std::string limit_key_;
  std::unique_ptr<Hdf5File> file_;
};

/// The file appears whole or not at all. Errors are runtime_errors: "cannot write PATH: cause".
class EventFileWriter {
 public:
  explicit EventFileWriter(std::string path);

  void write(const std::string& event, const TableFormat& format, const Table& table);
  void write_receipts(const Texts& lines);
  /// `inspect` gets the path of the finished file before that takes its place, and may throw.
  void commit(const std::string& settings,
              const std::function<void(const std::string& path)>& inspect = {});

 private:
  template <class Call>
  void writing(const Call& call);
  void write_list(const std::string& path, const Column& list);

  std::string path_;
  StagedFile staged_;
  std::unique_ptr<Hdf5File> file_;
};

/// Throws a usage error unless there is no such file, or gpureco wrote it and `may_go` holds for
/// each of its events. `objection` says what is wrong with another: "has truth".
void check_replaceable(
    const std::string& path, std::string_view objection,
    const std::function<bool(const EventFile& file, const std::string& event)>& may_go);

}  // namespace gpureco::io::detail
