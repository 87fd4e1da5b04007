#include "Standalone/Io/detail/hdf5/event_file.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <boost/algorithm/string/predicate.hpp>
#include <deque>
#include <filesystem>

#include "Base/error.hpp"
#include "Standalone/Io/detail/columns/checks.hpp"
#include "Standalone/Io/detail/hdf5/stored_table.hpp"
#include "Standalone/Io/detail/text/cells.hpp"

namespace gpureco::io::detail {
namespace {

/// Raised when an older gpureco would misread a file; new tables and columns need no new version.
constexpr int layout_version = 1;
constexpr const char* layout_attribute = "gpureco_layout";
constexpr const char* version_attribute = "gpureco_version";
constexpr const char* receipts_path = "receipts";

/// Loads the module, and throws a usage error if there is none.
auto* opener(const std::string& path) {
  static void* const function =
      module_function("hdf5", "gpureco_hdf5_open", path + " needs the HDF5 module");
  return reinterpret_cast<decltype(&gpureco_hdf5_open)>(function);
}

std::string table_path(const std::string& event, const std::string& table) {
  return "events/" + event + "/" + table;
}

void check_version(const std::optional<std::string>& version) {
  if (!version) {
    throw Error(ErrorKind::input, fmt::format("this HDF5 file lacks the attribute {}, so it is not "
                                              "of our layout; see docs/hdf5.md",
                                              layout_attribute));
  }
  const double number = parse_number<double>(*version).value_or(0);
  if (number == layout_version) return;
  throw Error(
      ErrorKind::input,
      fmt::format("its layout is of version {}, and gpureco " GPURECO_VERSION " reads version {}{}",
                  excerpt(*version), layout_version,
                  number > layout_version ? "; use a newer gpureco" : ""));
}

/// Removes the column from the table. A plain list is the column without a name.
template <class Values>
Values take_column(Table& table, const std::string& name) {
  const auto column = std::ranges::find(table.columns, name, &Column::name);
  if (column == table.columns.end() || !std::holds_alternative<Values>(column->values)) {
    fail_on(table, (name.empty() ? "the list" : "the column " + name) +
                       " is missing or of the wrong type");
  }
  Values values = std::get<Values>(std::move(column->values));
  table.columns.erase(column);
  return values;
}

}  // namespace

bool is_hdf5_name(const std::string& path) {
  const std::string ending = std::filesystem::path(path).extension();
  return boost::iequals(ending, ".h5") || boost::iequals(ending, ".hdf5");
}

std::unique_ptr<Hdf5File> open_hdf5(const std::string& path, Access access) {
  std::unique_ptr<Hdf5File> file;
  opener(path)(path, access, file);
  return file;
}

bool has_event_layout(const std::string& path) try {
  return open_hdf5(path, Access::read)->attribute(layout_attribute).has_value();
} catch (const Error&) {
  return false;
}

template <class Call>
auto EventFile::at(const std::string& path, const Call& call) const try {
  return call();
} catch (const Error& error) {
  if (error.kind() != ErrorKind::input) throw;
  throw Error(ErrorKind::input,
              fmt::format("{}{}{}: {}", path_, path.empty() ? "" : ", ", path, error.what()));
}

EventFile::EventFile(std::string path, std::string limit_key)
    : path_(std::move(path)), limit_key_(std::move(limit_key)) {
  at("", [&] {
    file_ = open_hdf5(path_, Access::read);
    check_version(file_->attribute(layout_attribute));
  });
}

Texts EventFile::events() const {
  Texts names = at("events", [&] { return file_->members("events"); });
  std::ranges::sort(names, in_natural_order);
  return names;
}

bool EventFile::has(const std::string& event, const std::string& table) const {
  const std::string path = table_path(event, table);
  return at(path, [&] { return file_->has(path); });
}

Table EventFile::dataset(const std::string& path, std::size_t max_rows, bool whole) const {
  const auto read = [&] {
    if (!file_->has(path)) throw Error(ErrorKind::input, "there is no such table");
    const std::size_t rows = file_->rows(path);
    if (rows <= max_rows) return file_->read(path, whole);
    throw Error(ErrorKind::input, fmt::format("it has {} rows, more than {}", rows,
                                              limit_text(max_rows, limit_key_)));
  };
  return {at(path, read), path_ + ", " + path};
}

Table EventFile::read(const std::string& event, const TableFormat& format,
                      std::size_t max_rows) const {
  return in_format(read_as_stored(event, format, max_rows, /*whole=*/false), format);
}

Table EventFile::read_as_stored(const std::string& event, const TableFormat& format,
                                std::size_t max_rows, bool whole) const {
  Table table = dataset(table_path(event, format.name), max_rows, whole);
  if (table.columns.empty() || table.find("")) fail_on(table, "expected named columns");
  for (const ColumnFormat& column : format.columns) {
    if (column.type != Type::list || (column.optional && !has(event, column.name))) continue;
    constexpr std::size_t most_values = std::numeric_limits<std::int32_t>::max();
    join_list(table, event, column.name, std::min(2 * max_rows, most_values));
  }
  return table;
}

void EventFile::join_list(Table& table, const std::string& event, const std::string& name,
                          std::size_t max_values) const {
  using Wholes = std::vector<std::int64_t>;
  Table plain = dataset(table_path(event, name), max_values, /*whole=*/true);
  const auto values = take_column<Wholes>(plain, "");
  const auto firsts = take_column<Wholes>(table, "first_" + singular(name));
  const auto counts = take_column<Wholes>(table, singular(name) + "_count");
  Lists lists;
  for (std::size_t i = 0; i < firsts.size(); ++i) {
    if (firsts[i] < 0 || counts[i] < 0 || counts[i] > std::ssize(values) - firsts[i] ||
        lists.values.size() + counts[i] > max_values) {
      table.fail(i, fmt::format("its {}s lie outside {}", singular(name), name));
    }
    for (const std::int64_t value : std::span(values.begin() + firsts[i], counts[i])) {
      if (!std::in_range<std::int32_t>(value)) table.fail(i, name + " has a number beyond int32");
      lists.values.push_back(static_cast<std::int32_t>(value));
    }
    lists.ends.push_back(static_cast<std::int32_t>(lists.values.size()));
  }
  table.columns.push_back({name, std::move(lists)});
}

std::string EventFile::settings() const {
  return at("", [&] { return file_->attribute("settings").value_or(""); });
}

Texts EventFile::receipts() const {
  if (!at(receipts_path, [&] { return file_->has(receipts_path); })) return {};
  Table plain = dataset(receipts_path, default_max_rows, /*whole=*/true);
  return take_column<Texts>(plain, "");
}

bool EventFile::is_written_by_us() const {
  return at("", [&] { return file_->attribute(version_attribute).has_value(); });
}

template <class Call>
void EventFileWriter::writing(const Call& call) try {
  call();
} catch (const Error& error) {
  throw std::runtime_error(fmt::format("cannot write {}: {}", path_, error.what()));
}

EventFileWriter::EventFileWriter(std::string path) : path_(std::move(path)), staged_(path_) {
  writing([&, open = opener(path_)] {
    open(staged_.path(), Access::create, file_);
    file_->set_attribute(layout_attribute, number_type<int>, &layout_version);
    file_->set_attribute(version_attribute, GPURECO_VERSION);
  });
}

void EventFileWriter::write(const std::string& event, const TableFormat& format,
                            const Table& table) {
  check_shape(table);
  std::vector<const Column*> columns;
  std::deque<Column> places;
  for (const Column& column : table.columns) {
    const auto* lists = std::get_if<Lists>(&column.values);
    if (lists == nullptr) {
      columns.push_back(&column);
      continue;
    }
    std::vector<std::int32_t> firsts;
    std::vector<std::int32_t> counts;
    for (const std::int32_t end : lists->ends) {
      firsts.push_back(firsts.empty() ? 0 : firsts.back() + counts.back());
      counts.push_back(end - firsts.back());
    }
    const std::string item = singular(column.name);
    columns.push_back(&places.emplace_back(Column{"first_" + item, std::move(firsts)}));
    columns.push_back(&places.emplace_back(Column{item + "_count", std::move(counts)}));
  }
  writing([&] { file_->write(table_path(event, format.name), columns); });
  for (const Column& column : table.columns) {
    if (const auto* lists = std::get_if<Lists>(&column.values)) {
      write_list(table_path(event, column.name), {"", lists->values});
    }
  }
}

void EventFileWriter::write_receipts(const Texts& lines) { write_list(receipts_path, {"", lines}); }

void EventFileWriter::write_list(const std::string& path, const Column& list) {
  writing([&] { file_->write(path, std::array{&list}); });
}

void EventFileWriter::commit(const std::string& settings,
                             const std::function<void(const std::string&)>& inspect) {
  writing([&] {
    file_->set_attribute("settings", settings);
    file_->close();
  });
  if (inspect) inspect(staged_.path());
  staged_.commit();
}

void check_replaceable(
    const std::string& path, std::string_view objection,
    const std::function<bool(const EventFile& file, const std::string& event)>& may_go) {
  opener(path);
  std::error_code ignored;
  if (!std::filesystem::is_regular_file(path, ignored) || std::filesystem::is_empty(path)) return;
  try {
    const EventFile file(path);
    if (!file.is_written_by_us())
      throw Error(ErrorKind::input, path + ": gpureco did not write it");
    for (const std::string& event : file.events()) {
      if (may_go(file, event)) continue;
      throw Error(ErrorKind::input,
                  fmt::format("{}: its event {} {}", path, excerpt(event), objection));
    }
  } catch (const Error& error) {
    throw Error(ErrorKind::usage,
                fmt::format("will not overwrite {}. Give another name, or remove the file first",
                            error.what()));
  }
}

}  // namespace gpureco::io::detail
