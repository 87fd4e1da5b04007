#include "Standalone/Io/table.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "Base/error.hpp"

namespace gpureco::io {

std::size_t Table::rows() const { return columns.empty() ? 0 : columns.front().size(); }

const Column* Table::find(std::string_view name) const {
  const auto found = std::ranges::find(columns, name, &Column::name);
  return found == columns.end() ? nullptr : &*found;
}

void Table::fail(std::size_t row, std::string_view cause) const {
  std::string where = fmt::format("{}, row {}", place, row);
  for (const auto& [first, line] : lines) {
    if (first <= row) where = fmt::format("{}:{}", place, line + row - first);
  }
  throw Error(ErrorKind::input, fmt::format("{}: {}", where, cause));
}

void Table::refuse(std::string_view name) const {
  throw Error(ErrorKind::usage,
              fmt::format("the table's column '{}' {}", name,
                          find(name) == nullptr ? "is missing" : "is of another type"));
}

}  // namespace gpureco::io
