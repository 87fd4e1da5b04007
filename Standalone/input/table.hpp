// A table in memory, between a CSV file and an HDF5 file.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <variant>
#include <vector>

namespace gpureco::standalone {

using Texts = std::vector<std::string>;

struct TableColumn {
  std::string name;
  std::variant<std::vector<float>, std::vector<double>, std::vector<std::uint16_t>,
               std::vector<std::int32_t>, std::vector<std::int64_t>, Texts>
      values;

  [[nodiscard]] std::size_t size() const {
    return std::visit([](const auto& all) { return all.size(); }, values);
  }
};

/// Its columns are equally long. One column without a name is a plain list.
using Table = std::vector<TableColumn>;

inline const TableColumn* find_column(const Table& table, std::string_view name) {
  const auto found = std::ranges::find(table, name, &TableColumn::name);
  return found == table.end() ? nullptr : &*found;
}

}  // namespace gpureco::standalone
