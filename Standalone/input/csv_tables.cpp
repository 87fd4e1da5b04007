#include "Standalone/input/csv_tables.hpp"

#include <fmt/core.h>

#include <array>
#include <map>
#include <set>

#include "Base/detail/util/text.hpp"
#include "Standalone/input/cells.hpp"
#include "Standalone/input/csv_reader.hpp"

namespace gpureco::standalone {
namespace {

template <class Number>
void append_cell(std::string& text, Number number) {
  if (std::isnan(static_cast<double>(number))) return;
  std::array<char, 32> digits;
  text.append(digits.data(), std::to_chars(digits.begin(), digits.end(), number).ptr);
}

void append_cell(std::string& text, const std::string& cell) {
  // A spreadsheet would run a cell that begins so. The readers drop the apostrophe again.
  const bool is_formula = cell.find_first_of("=+-@") == 0 && !parse_number<double>(cell);
  const bool needs_quotes = cell.find_first_of(",\"\r\n") != std::string::npos;
  if (needs_quotes) text += '"';
  if (is_formula) text += '\'';
  for (const char c : cell) text.append(c == '"' ? 2 : 1, c);
  if (needs_quotes) text += '"';
}

/// Nothing if the type would change it. A name such as 007, and a long serial number, stay text.
template <class Number>
std::optional<Number> exact_number(const std::string& cell) {
  if constexpr (std::is_same_v<Number, double>) {
    constexpr std::size_t exact_digits = 15;
    if (cell.empty()) return std::nan("");
    const bool is_whole = cell.find_first_not_of("-0123456789") == std::string::npos;
    const bool is_name =
        is_whole && cell.size() > 1 && (cell[0] == '0' || cell.size() > exact_digits);
    return is_name ? std::nullopt : parse_number<double>(cell);
  } else {
    Number number = 0;
    std::from_chars(cell.data(), cell.data() + cell.size(), number);
    std::string text;
    append_cell(text, number);
    return text == cell ? std::optional(number) : std::nullopt;
  }
}

/// Gives a column of texts the first of these types that holds all its cells, if one does.
template <class First, class... Others>
void narrow(TableColumn& column) {
  std::vector<First> numbers;
  for (const std::string& cell : std::get<Texts>(column.values)) {
    const std::optional<First> number = exact_number<First>(cell);
    if (!number) break;
    numbers.push_back(*number);
  }
  if (numbers.size() == column.size()) {
    column.values = std::move(numbers);
  } else if constexpr (sizeof...(Others) > 0) {
    narrow<Others...>(column);
  }
}

/// A cell's text with each doubled quote made single.
std::string unescaped(std::string_view cell) {
  std::string text(cell);
  for (std::size_t at = 0; (at = text.find("\"\"", at)) != text.npos; ++at) text.erase(at, 1);
  return text;
}

/// HDF5 wants a name for each column, and none twice.
void add_text_column(Table& table, std::string_view name, Texts cells) {
  std::string own = name.empty() ? fmt::format("column_{}", table.size()) : unescaped(name);
  while (find_column(table, own) != nullptr) own += '_';
  table.push_back({own, std::move(cells)});
}

/// The rows of one event, as they come.
class GatheredEvent {
 public:
  std::size_t add(const CsvRow& row) {
    others_.resize(row.others.size());
    for (std::size_t i = 0; i < others_.size(); ++i) others_[i].push_back(unescaped(row.others[i]));
    clusters_.push_back(row.cluster);
    return clusters_.size();
  }

  Table table(const CsvHeader& header) && {
    Table table = {column("x", &tpc::Cluster::x), column("y", &tpc::Cluster::y),
                   column("z", &tpc::Cluster::z)};
    if (header.has(Column::sector)) table.push_back(indices("sector", &tpc::Cluster::sector));
    if (header.has(Column::row)) table.push_back(indices("row", &tpc::Cluster::row));
    others_.resize(header.other_names.size());
    for (std::size_t i = 0; i < others_.size(); ++i) {
      add_text_column(table, header.other_names[i], std::move(others_[i]));
      narrow<std::int32_t, std::int64_t, double>(table.back());
    }
    clusters_ = std::vector<tpc::Cluster>();
    return table;
  }

 private:
  template <class Number>
  TableColumn column(const char* name, Number tpc::Cluster::*member) const {
    std::vector<Number> values(clusters_.size());
    std::ranges::transform(clusters_, values.begin(), member);
    return {name, std::move(values)};
  }

  /// Only a float can say that a cell was empty.
  [[nodiscard]] TableColumn indices(const char* name, u16 tpc::Cluster::*member) const {
    if (std::ranges::count(clusters_, not_given, member) == 0) return column(name, member);
    std::vector<float> values;
    for (const tpc::Cluster& cluster : clusters_) {
      values.push_back(cluster.*member == not_given ? std::nanf("") : cluster.*member);
    }
    return {name, std::move(values)};
  }

  std::vector<tpc::Cluster> clusters_;
  std::vector<Texts> others_;
};

/// The header is the first line that names `key`. Returns its delimiter.
char read_names(LineReader& lines, const std::string& key, Table& table) {
  constexpr std::size_t max_lines_above_header = 10'000;
  for (std::string_view line; lines.next(line) && lines.number() < max_lines_above_header;) {
    for (const char delimiter : {';', ',', '\t', '|', blank_delimiter}) {
      auto names = split_cells(comment_text(line).value_or(line), delimiter);
      const auto is_key = [&](std::string_view name) { return detail::lower_case(name) == key; };
      if (std::ranges::none_of(names, is_key)) continue;
      while (names.back().empty()) names.pop_back();
      for (const std::string_view name : names)
        add_text_column(table, is_key(name) ? key : name, {});
      return delimiter;
    }
  }
  lines.fail(1, fmt::format("there is no header that names the column '{}'", key));
}

/// Columns that are not known to count something get the first of `Reals` that holds them, so that
/// their type does not depend on whether their values happen to be whole.
template <class... Reals>
Table read_table(LineReader& lines, const std::string& key) {
  static const std::set<std::string> counts = {"charge",  "ndf",      "particle",
                                               "primary", "clusters", "second"};
  Table table;
  const char delimiter = read_names(lines, key, table);
  std::size_t skipped = 0;
  for (std::string_view line; lines.next(line); skipped += line.size() + 1) {
    if (skipped > 16 * max_line_bytes) lines.fail("more than 16 MiB of lines without data");
    std::vector<std::string_view> cells = split_cells(line, delimiter);
    if (is_filler(line) || (comment_text(line) && !is_spreadsheet_error(cells.front()))) continue;
    skipped = 0;
    while (cells.size() > table.size() && cells.back().empty()) cells.pop_back();
    if (cells.size() != table.size()) {
      lines.fail(fmt::format("{} has {} of the header's {} columns; is the line cut off?",
                             excerpt(line), cells.size(), table.size()));
    }
    if (table.front().size() == default_max_clusters) {
      lines.fail("more rows than the limit of 20 million");
    }
    for (std::size_t i = 0; i < cells.size(); ++i) {
      std::get<Texts>(table[i].values).push_back(unescaped(cells[i]));
    }
  }
  for (TableColumn& column : table) {
    if (counts.contains(column.name)) {
      narrow<std::int32_t, double>(column);
    } else if (column.name != "cluster_ids") {
      narrow<Reals...>(column);
    }
  }
  return table;
}

}  // namespace

std::vector<ClusterTable> read_cluster_tables(LineReader lines, const std::string& name,
                                              const InputOptions& options) {
  CsvReader reader(std::move(lines), options.detector.get());
  EventLabels labels;
  std::vector<GatheredEvent> events(1);
  for (CsvRow row; reader.next(row);) {
    if (!row.problem.empty()) throw Error(ErrorKind::input, row.problem);
    const std::size_t event = labels.index_of(row.event, reader.lines());
    if (event == events.size()) events.emplace_back();
    check_cluster_limit(events[event].add(row), reader.lines(), options);
  }
  std::vector<ClusterTable> tables;
  for (std::size_t event = 0; event < events.size(); ++event) {
    tables.push_back(
        {labels.name_of(event, name), std::move(events[event]).table(reader.header())});
  }
  return tables;
}

Table read_track_table(LineReader lines) {
  Table table = read_table<float, double>(lines, "cluster_ids");
  // Nothing else would show that the last list of ids is incomplete.
  if (lines.is_unfinished()) lines.fail("the last line has no end; is the file cut off?");
  return table;
}

Table read_truth_table(LineReader lines) { return read_table<double>(lines, "particle"); }

std::string csv_text(const Table& table) {
  std::string text;
  for (const TableColumn& column : table) {
    append_cell(text, column.name);
    text += &column == &table.back() ? '\n' : ',';
  }
  for (std::size_t row = 0, rows = table.front().size(); row < rows; ++row) {
    for (const TableColumn& column : table) {
      std::visit([&](const auto& values) { append_cell(text, values[row]); }, column.values);
      text += &column == &table.back() ? '\n' : ',';
    }
  }
  return text;
}

}  // namespace gpureco::standalone
