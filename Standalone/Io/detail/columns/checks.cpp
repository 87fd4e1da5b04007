#include "Standalone/Io/detail/columns/checks.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/predicate.hpp>
#include <boost/mp11/algorithm.hpp>
#include <cmath>

#include "Base/error.hpp"
#include "Standalone/Io/detail/text/cells.hpp"

namespace gpureco::io::detail {
namespace {

enum class Likeness { none, loose, plain };

Likeness likeness(std::string_view name, const ColumnFormat& column) {
  if (boost::iequals(name, column.name)) return Likeness::plain;
  std::string bare(trim_cell(name.substr(0, name.find_first_of("[(/"))));
  std::ranges::replace(bare, ' ', '_');
  const bool has_unit = !column.unit.empty() && boost::icontains(name, column.unit);
  if (has_unit && boost::iequals(bare, column.name + "_" + column.unit)) return Likeness::plain;
  if (!boost::iequals(bare, column.name)) return Likeness::none;
  return has_unit ? Likeness::plain : Likeness::loose;
}

}  // namespace

Matches match_columns(const Texts& names, const TableFormat& format) {
  Matches matches(names.size());
  for (const Likeness wanted : {Likeness::plain, Likeness::loose}) {
    for (const ColumnFormat& column : format.columns) {
      if (std::ranges::count(matches, &column) > 0) continue;
      for (std::size_t i = 0; i < names.size(); ++i) {
        if (matches[i] == nullptr && likeness(names[i], column) == wanted) matches[i] = &column;
      }
    }
  }
  return matches;
}

std::string missing_columns(const Matches& matches, const TableFormat& format) {
  Texts names;
  for (const ColumnFormat& column : format.columns) {
    if (column.optional || std::ranges::count(matches, &column) > 0) continue;
    names.push_back("'" + column.name + "'");
  }
  if (names.size() < 2) return names.empty() ? "" : names.front();
  return fmt::format("{} and {}", fmt::join(names.begin(), names.end() - 1, ", "), names.back());
}

std::string naming_problem(const Matches& matches) {
  for (const ColumnFormat* column : matches) {
    if (column == nullptr || std::ranges::count(matches, column) < 2) continue;
    return fmt::format("two columns are named '{}'; rename one", column->name);
  }
  return {};
}

Column column_for(const ColumnFormat& format) {
  Column column{format.name, {}};
  boost::mp11::mp_with_index<std::variant_size_v<decltype(column.values)>>(
      static_cast<std::size_t>(format.type), [&](auto type) { column.values.emplace<type>(); });
  return column;
}

Range::Range(const ColumnFormat& format) : low(format.low), high(format.high) {
  const auto narrow = [&]<class Values>(const Values&) {
    if constexpr (Numbers<Values>) {
      using Limits = std::numeric_limits<typename Values::value_type>;
      const auto largest = Limits::max() - (Limits::is_integer && format.optional ? 1 : 0);
      low = std::max(low, static_cast<double>(Limits::lowest()));
      high = std::min(high, static_cast<double>(largest));
    }
  };
  std::visit(narrow, column_for(format).values);
}

std::string objection_to(double value, const ColumnFormat& format) {
  constexpr double largest_exact = 0x1p53;
  const bool is_real = format.type == Type::f32 || format.type == Type::f64;
  if (format.optional && (is_real ? !std::isfinite(value) : std::isnan(value))) return {};
  if (is_real && !std::isfinite(value)) return "not a finite number (NaN or infinite)";
  if (!is_real && value != std::floor(value)) return "not a whole number";
  if (const Range range(format); value < range.low || value > range.high) {
    return format.advice ? format.advice(value)
                         : fmt::format("not from {} to {}", range.low, range.high);
  }
  return is_real || std::abs(value) < largest_exact ? "" : "too large to be exact in this form";
}

void check_shape(const Table& table) {
  if (table.columns.empty()) throw Error(ErrorKind::usage, "a table to be written has no columns");
  for (const Column& column : table.columns) {
    if (column.size() == table.rows()) continue;
    throw Error(ErrorKind::usage, fmt::format("the column '{}' has {} rows, but its table has {}",
                                              column.name, column.size(), table.rows()));
  }
}

std::string singular(std::string name) {
  const std::size_t ending = name.ends_with("_ids") ? 4 : name.ends_with('s') ? 1 : 0;
  return name.erase(name.size() - ending);
}

std::string limit_text(std::size_t max_rows, const std::string& key) {
  return fmt::format("the limit of {}{}", max_rows,
                     key.empty() ? "" : "; raise it with --set " + key + "=N");
}

}  // namespace gpureco::io::detail
