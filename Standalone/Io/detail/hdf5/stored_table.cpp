#include "Standalone/Io/detail/hdf5/stored_table.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "Base/error.hpp"
#include "Standalone/Io/detail/columns/checks.hpp"
#include "Standalone/Io/detail/columns/event_columns.hpp"

namespace gpureco::io::detail {
namespace {

Matches matches_in(const Table& stored, const TableFormat& format) {
  Texts names;
  for (const Column& column : stored.columns) names.push_back(column.name);
  return match_columns(names, format);
}

/// `refuse` gets the row, the value and the objection to it.
template <class From, class To, class Refuse>
void convert(const std::vector<From>& from, std::vector<To>& to, const ColumnFormat& format,
             const Refuse& refuse) {
  const Range range(format);
  to.reserve(from.size());
  for (const From value : from) {
    const auto number = static_cast<double>(value);
    const bool is_whole = !std::is_integral_v<To> || number == std::floor(number);
    if (!(number >= range.low && number <= range.high && is_whole)) {
      const std::string objection = objection_to(number, format);
      if (!objection.empty()) refuse(to.size(), number, objection);
    }
    to.push_back(std::isnan(number) ? no_value<To> : static_cast<To>(value));
  }
}

std::string_view bytes_at(const Column& column, std::size_t row) {
  const auto bytes = [row]<class Values>(const Values& values) -> std::string_view {
    if constexpr (Numbers<Values>) {
      return {reinterpret_cast<const char*>(&values[row]), sizeof values[row]};
    } else if constexpr (std::is_same_v<Values, Texts>) {
      return values[row];
    }
    return {};
  };
  return std::visit(bytes, column.values);
}

}  // namespace

Table in_format(Table stored, const TableFormat& format) {
  const Matches matches = matches_in(stored, format);
  if (const std::string missing = missing_columns(matches, format); !missing.empty()) {
    fail_on(stored, "the table is missing the column " + missing);
  }
  if (const std::string problem = naming_problem(matches); !problem.empty())
    fail_on(stored, problem);
  Table table{{}, stored.place};
  for (const ColumnFormat& column : format.columns) {
    const auto match = std::ranges::find(matches, &column);
    if (match == matches.end()) continue;
    const auto refuse = [&](std::size_t row, double value, const std::string& objection) {
      fail_on(stored, fmt::format("{} of {} {} is {}, {}", column.name, singular(format.name), row,
                                  value, objection));
    };
    const auto take = [&]<class From, class To>(From& from, To& to) {
      if constexpr (Numbers<From> && Numbers<To>) {
        convert(std::exchange(from, {}), to, column, refuse);
      } else if constexpr (std::is_same_v<From, To>) {
        to = std::move(from);
      } else {
        fail_on(stored, fmt::format("the column '{}' holds {}", column.name,
                                    Numbers<From> ? "numbers, not texts" : "texts, not numbers"));
      }
    };
    std::visit(take, stored.columns[match - matches.begin()].values,
               table.columns.emplace_back(column_for(column)).values);
  }
  return table;
}

void check_single_event(const Table& stored, const ReadOptions& options, const Logger& log) {
  constexpr std::size_t telling_rows = 2000;
  const Matches matches = matches_in(stored, options.layout.input);
  std::vector<const Column*> others;
  Texts names;
  for (std::size_t i = 0; i < matches.size(); ++i) {
    if (matches[i] == nullptr) names.push_back(others.emplace_back(&stored.columns[i])->name);
  }
  if (others.empty()) return;
  const auto first_cells = [&](std::size_t other) {
    Cells cells(std::min(stored.rows(), telling_rows));
    for (std::size_t row = 0; row < cells.size(); ++row) cells[row] = bytes_at(*others[other], row);
    return cells;
  };
  EventColumns columns(names, first_cells, options, stored.place);
  Cells cells(others.size());
  for (std::size_t row = 0, rows = stored.rows(); row < rows; ++row) {
    for (std::size_t i = 0; i < cells.size(); ++i) cells[i] = bytes_at(*others[i], row);
    for (const std::size_t key : columns.keys()) {
      if (cells[key] == bytes_at(*others[key], 0)) continue;
      fail_on(stored,
              "its column '" + names[key] + "' names several events; give each a group of its own");
    }
    columns.watch(cells, 0);
  }
  columns.warn(log);
}

void fail_on(const Table& table, const std::string& cause) {
  throw Error(ErrorKind::input, table.place + ": " + cause);
}

}  // namespace gpureco::io::detail
