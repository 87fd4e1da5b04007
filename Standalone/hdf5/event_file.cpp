#include "Standalone/hdf5/event_file.hpp"

#include <fmt/core.h>

#include <cmath>
#include <filesystem>

#include "Base/detail/util/text.hpp"
#include "Base/error.hpp"
#include "Standalone/input/cells.hpp"
#include "Standalone/input/csv_header.hpp"
#include "Standalone/input/placement.hpp"
#include "Standalone/input/preparation.hpp"

namespace gpureco::standalone::hdf5 {
namespace {

auto* opener(const std::string& path) {
  static void* const function =
      module_function("hdf5", "gpureco_hdf5_open", path + " needs the HDF5 module");
  return reinterpret_cast<decltype(&gpureco_hdf5_open)>(function);
}

Texts known_cluster_columns() {
  Texts names = {"x", "y", "z", "sector", "row"};
  names.insert(names.end(), event_column_names.begin(), event_column_names.end());
  return names;
}

/// Turns a table of any number types into clusters, with the checks that CSV gets.
class ClusterColumns {
 public:
  ClusterColumns(const EventFile& file, std::string path, const InputOptions& options)
      : file_(file),
        path_(std::move(path)),
        detector_(*options.detector),
        table_(file.read(path_, options.max_clusters, known_cluster_columns())),
        clusters_(table_.empty() ? 0 : table_.front().size(), {0, 0, 0, not_given, not_given}) {}

  std::vector<tpc::Cluster> clusters() && {
    check_single_event(file_, path_, table_);
    take_coordinate("x", &tpc::Cluster::x);
    take_coordinate("y", &tpc::Cluster::y);
    take_coordinate("z", &tpc::Cluster::z);
    take_index("sector", &tpc::Cluster::sector, 2 * std::size_t{detector_.sectors});
    take_index("row", &tpc::Cluster::row, detector_.rows.size());
    return std::move(clusters_);
  }

 private:
  /// False if there is no such column.
  template <class Take>
  bool for_each_number(const std::string& name, const Take& take) const {
    const TableColumn* column = find_column(table_, name);
    if (column == nullptr) return false;
    const auto take_all = [&]<class Value>(const std::vector<Value>& values) {
      if constexpr (std::is_arithmetic_v<Value>) {
        for (std::size_t id = 0; id < values.size(); ++id)
          take(id, static_cast<double>(values[id]));
      } else {
        file_.fail(path_, fmt::format("the column '{}' holds texts, not numbers", name));
      }
    };
    std::visit(take_all, column->values);
    return true;
  }

  void take_coordinate(const std::string& name, float tpc::Cluster::*member) {
    const bool found = for_each_number(name, [&](std::size_t id, double value) {
      if (!(std::abs(value) <= std::numeric_limits<float>::max())) {
        complain(name, id, value, "not a finite number (NaN or infinite)");
      }
      clusters_[id].*member = static_cast<float>(value);
    });
    if (!found) file_.fail(path_, fmt::format("the table is missing the column '{}'", name));
  }

  void take_index(const std::string& name, u16 tpc::Cluster::*member, std::size_t count) {
    for_each_number(name, [&](std::size_t id, double value) {
      if (std::isnan(value)) return;  // An empty cell.
      if (value != std::floor(value)) complain(name, id, value, "not a whole number");
      if (value < 0 || value >= static_cast<double>(count)) {
        complain(name, id, value, why_out_of_range(name, value, detector_));
      }
      clusters_[id].*member = static_cast<u16>(value);
    });
  }

  [[noreturn]] void complain(const std::string& name, std::size_t id, double value,
                             std::string_view cause) const {
    file_.fail(path_, fmt::format("{} of cluster {} is {}, {}", name, id, value, cause));
  }

  const EventFile& file_;
  std::string path_;
  const tpc::Detector& detector_;
  Table table_;
  std::vector<tpc::Cluster> clusters_;
};

InputEvent load_event(const std::string& path, const std::string& event,
                      const InputOptions& options) {
  // Opened anew, so that a run over thousands of files keeps none of them open.
  const EventFile file(path);
  const std::string table = table_path(event, "clusters");
  std::vector<tpc::Cluster> clusters = ClusterColumns(file, table, options).clusters();
  return prepare_event(std::move(clusters), *options.detector, file.place(table));
}

/// A damaged event counts, so that it fails at its turn and spoils no other.
bool may_have_clusters(const EventFile& file, const std::string& event) try {
  return file.has(table_path(event, "clusters")) || !file.has(table_path(event, "tracks"));
} catch (const Error&) {
  return true;
}

}  // namespace

bool is_hdf5_name(const std::string& path) {
  const std::string ending = detail::lower_case(std::filesystem::path(path).extension().string());
  return ending == ".h5" || ending == ".hdf5";
}

void require_module(const std::string& path) { opener(path); }

std::unique_ptr<File> open(const std::string& path, Access access) {
  std::unique_ptr<File> file;
  opener(path)(path, access, file);
  return file;
}

std::string table_path(const std::string& event, const std::string& table) {
  return "events/" + event + "/" + table;
}

template <class Call>
auto EventFile::guarded(const std::string& table, const Call& call) const {
  try {
    return call();
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::input) throw;
    fail(table, error.what());
  }
}

EventFile::EventFile(std::string path) : path_(std::move(path)) {
  file_ = guarded("", [&] { return open(path_, Access::read); });
  const auto version = guarded("", [&] { return file_->attribute(layout_attribute); });
  if (!version) {
    fail("", fmt::format("this HDF5 file lacks the attribute {}, so it is not of our layout; see "
                         "docs/hdf5.md",
                         layout_attribute));
  }
  const double number = parse_number<double>(*version).value_or(0);
  if (number == layout_version) return;
  fail("", fmt::format("its layout is of version {}, and gpureco " GPURECO_VERSION
                       " reads version {}{}",
                       excerpt(*version), layout_version,
                       number > layout_version ? "; use a newer gpureco" : ""));
}

Texts EventFile::events() const {
  if (!has("events")) return {};
  Texts names = guarded("events", [&] { return file_->members("events"); });
  std::ranges::sort(names, in_natural_order);
  return names;
}

bool EventFile::has(const std::string& table) const {
  return guarded(table, [&] { return file_->has(table); });
}

std::size_t EventFile::rows(const std::string& table) const {
  if (!has(table)) fail(table, "there is no such table");
  return guarded(table, [&] { return file_->rows(table); });
}

Table EventFile::read(const std::string& table, std::size_t max_rows, const Texts& columns) const {
  if (const std::size_t count = rows(table); count > max_rows) {
    fail(table, fmt::format("it has {} rows, more than the limit of {}; raise it with --set "
                            "input.max_clusters=N",
                            count, max_rows));
  }
  Table result = guarded(table, [&] { return file_->read(table, columns); });
  if (result.empty() && columns.empty()) fail(table, "it has no columns");
  return result;
}

std::string EventFile::settings() const {
  return guarded("", [&] { return file_->attribute("settings").value_or(""); });
}

bool EventFile::is_written_by_us() const {
  return guarded("", [&] { return file_->attribute(version_attribute).has_value(); });
}

std::string EventFile::place(const std::string& table) const {
  return table.empty() ? path_ : path_ + ", " + table;
}

void EventFile::fail(const std::string& table, std::string_view cause) const {
  throw Error(ErrorKind::input, fmt::format("{}: {}", place(table), cause));
}

void check_single_event(const EventFile& file, const std::string& path, const Table& clusters) {
  const auto varies = [](const auto& values) {
    return std::ranges::adjacent_find(values, std::not_equal_to()) != values.end();
  };
  for (const TableColumn& column : clusters) {
    const bool names_events =
        std::ranges::count(event_column_names, detail::lower_case(column.name)) > 0;
    if (!names_events || !std::visit(varies, column.values)) continue;
    file.fail(path,
              fmt::format("its column '{}' names several events; give each a group of its own",
                          column.name));
  }
}

void check_replaceable(
    const std::string& path, std::string_view objection,
    const std::function<bool(const EventFile& file, const std::string& event)>& may_go) {
  require_module(path);
  std::error_code ignored;
  if (!std::filesystem::is_regular_file(path, ignored) || std::filesystem::is_empty(path)) return;
  try {
    const EventFile file(path);
    if (!file.is_written_by_us()) file.fail("", "gpureco did not write it");
    for (const std::string& event : file.events()) {
      if (may_go(file, event)) continue;
      file.fail("", fmt::format("its event {} {}", excerpt(event), objection));
    }
  } catch (const Error& error) {
    throw Error(ErrorKind::usage,
                fmt::format("will not overwrite {}. Give another name, or remove the file first",
                            error.what()));
  }
}

std::vector<EventEntry> events_in(const std::string& path, const InputOptions& options) {
  const EventFile file(path);
  std::vector<EventEntry> entries;
  for (const std::string& event : file.events()) {
    if (!may_have_clusters(file, event)) continue;
    entries.push_back(
        {as_file_name(event), path, [=] { return load_event(path, event, options); }, event});
  }
  return entries;
}

}  // namespace gpureco::standalone::hdf5
