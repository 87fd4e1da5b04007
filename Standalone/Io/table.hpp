// Typed columns: the form in which data moves between files and a workflow.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace gpureco::io {

using Texts = std::vector<std::string>;

/// A list of whole numbers for each row. In CSV, spaces separate them.
struct Lists {
  std::vector<std::int32_t> values;
  std::vector<std::int32_t> ends;  ///< For each row, the count of values up to its last.

  [[nodiscard]] std::size_t size() const { return ends.size(); }
  bool operator==(const Lists&) const = default;
};

/// In the order of the alternatives of `Column::values`.
enum class Type { f32, f64, u16, i32, u32, i64, text, list };

struct Column {
  std::string name;
  std::variant<std::vector<float>, std::vector<double>, std::vector<std::uint16_t>,
               std::vector<std::int32_t>, std::vector<std::uint32_t>, std::vector<std::int64_t>,
               Texts, Lists>
      values;

  [[nodiscard]] std::size_t size() const {
    return std::visit([](const auto& all) { return all.size(); }, values);
  }
};

/// Columns of equal length.
///
///     io::Table table{{{"x", std::vector{1.5F, 2.5F}}, {"layer", std::vector{3, 4}}}};
///     for (float x : table.get<float>("x")) use(x);
struct Table {
  std::vector<Column> columns;
  std::string place = {};  ///< Where it was read, for messages.
  /// {row, line} of the first row, and of each that is not on the line after the one before.
  std::vector<std::pair<std::size_t, std::size_t>> lines = {};

  [[nodiscard]] std::size_t rows() const;
  /// Null if there is none.
  [[nodiscard]] const Column* find(std::string_view name) const;
  /// Throws a usage error if the column is missing, or of another type.
  template <class T>
  [[nodiscard]] std::span<const T> get(std::string_view name) const {
    const Column* column = find(name);
    const auto* values = column ? std::get_if<std::vector<T>>(&column->values) : nullptr;
    if (values == nullptr) refuse(name);
    return *values;
  }
  /// Throws an error of the kind `input` that names the place, and the line or else the row.
  [[noreturn]] void fail(std::size_t row, std::string_view cause) const;

 private:
  [[noreturn]] void refuse(std::string_view name) const;
};

}  // namespace gpureco::io
