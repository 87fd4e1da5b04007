#include "Standalone/Io/detail/csv/narrowing.hpp"

#include <algorithm>

#include "Standalone/Io/detail/columns/checks.hpp"
#include "Standalone/Io/detail/text/cells.hpp"

namespace gpureco::io::detail {
namespace {

/// Nothing if the type would change it. A name such as 007, and a long serial number, stay text.
template <class Number>
std::optional<Number> exact_number(const std::string& cell) {
  if constexpr (std::is_same_v<Number, double>) {
    constexpr std::size_t exact_digits = 15;
    if (cell.empty()) return no_value<double>;
    const bool is_whole = cell.find_first_not_of("-0123456789") == std::string::npos;
    const bool is_name =
        is_whole && cell.size() > 1 && (cell[0] == '0' || cell.size() > exact_digits);
    return is_name ? std::nullopt : parse_number<double>(cell);
  } else {
    Number number = 0;
    std::from_chars(cell.data(), cell.data() + cell.size(), number);
    return std::to_string(number) == cell ? std::optional(number) : std::nullopt;
  }
}

template <class Number>
bool narrow(Column& column) {
  std::vector<Number> numbers;
  for (const std::string& cell : std::get<Texts>(column.values)) {
    const std::optional<Number> number = exact_number<Number>(cell);
    if (!number) return false;
    numbers.push_back(*number);
  }
  column.values = std::move(numbers);
  return true;
}

template <class Whole, class Real>
void show_empty_cells(Column& column) {
  const auto* wholes = std::get_if<std::vector<Whole>>(&column.values);
  if (wholes == nullptr || std::ranges::count(*wholes, no_value<Whole>) == 0) return;
  std::vector<Real> reals;
  for (const Whole whole : *wholes) {
    reals.push_back(whole == no_value<Whole> ? no_value<Real> : static_cast<Real>(whole));
  }
  column.values = std::move(reals);
}

}  // namespace

void choose_types(Table& table, const TableFormat& format) {
  for (Column& column : table.columns) {
    const auto known = std::ranges::find(format.columns, column.name, &ColumnFormat::name);
    if (known == format.columns.end()) {
      if (!narrow<std::int32_t>(column) && !narrow<std::int64_t>(column)) narrow<double>(column);
    } else if (known->optional) {
      show_empty_cells<std::uint16_t, float>(column);
      show_empty_cells<std::int32_t, double>(column);
      show_empty_cells<std::uint32_t, double>(column);
      show_empty_cells<std::int64_t, double>(column);
    }
  }
}

}  // namespace gpureco::io::detail
