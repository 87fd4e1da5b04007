#include "Standalone/Io/detail/csv/writer.hpp"

#include <array>
#include <cmath>

#include "Standalone/Io/detail/bytes/output_file.hpp"
#include "Standalone/Io/detail/columns/checks.hpp"
#include "Standalone/Io/detail/text/cells.hpp"

namespace gpureco::io::detail {
namespace {

template <class Number>
void add_cell(std::string& text, const std::vector<Number>& numbers, std::size_t row) {
  if (std::isnan(static_cast<double>(numbers[row]))) return;
  std::array<char, 32> digits;
  text.append(digits.data(), std::to_chars(digits.begin(), digits.end(), numbers[row]).ptr);
}

void add_cell(std::string& text, const Texts& texts, std::size_t row) {
  const std::string& cell = texts[row];
  // A spreadsheet would run a cell that begins so. The reader drops the apostrophe again.
  const bool is_formula = cell.find_first_of("=+-@") == 0 && !parse_number<double>(cell);
  const bool needs_quotes = cell.find_first_of(",\"\r\n") != std::string::npos;
  if (needs_quotes) text += '"';
  if (is_formula) text += '\'';
  for (const char c : cell) text.append(c == '"' ? 2 : 1, c);
  if (needs_quotes) text += '"';
}

void add_cell(std::string& text, const Lists& lists, std::size_t row) {
  const std::int32_t first = row == 0 ? 0 : lists.ends[row - 1];
  for (std::int32_t i = first; i < lists.ends[row]; ++i) {
    if (i > first) text += ' ';
    add_cell(text, lists.values, static_cast<std::size_t>(i));
  }
}

/// Hands the text to `take` in pieces.
Fingerprint print(const Table& table, const std::function<void(std::string_view)>& take) {
  constexpr std::size_t piece_bytes = std::size_t{1} << 16;
  check_shape(table);
  const bool starts_real = static_cast<Type>(table.columns[0].values.index()) <= Type::f64;
  Fingerprinter sum;
  std::string text;
  const auto hand_over = [&] {
    sum.add_all(text);
    take(text);
    text.clear();
  };
  for (const Column& column : table.columns) {
    add_cell(text, Texts{column.name}, 0);
    text += ',';
  }
  text.back() = '\n';
  for (std::size_t row = 0, rows = table.rows(); row < rows; ++row) {
    const std::size_t start = text.size();
    for (const Column& column : table.columns) {
      std::visit([&](const auto& values) { add_cell(text, values, row); }, column.values);
      text += ',';
    }
    text.back() = '\n';
    // A row of empty cells would pass for a blank line.
    if (text.size() - start == table.columns.size())
      text.insert(start, starts_real ? "nan" : "\"\"");
    if (text.size() >= piece_bytes) hand_over();
  }
  hand_over();
  return sum.result();
}

}  // namespace

Fingerprint write_csv_file(const std::string& path, const Table& table) {
  OutputFile file(path);
  const Fingerprint sum = print(table, [&](std::string_view text) { file.write(text); });
  file.commit();
  return sum;
}

Fingerprint csv_fingerprint(const Table& table) {
  return print(table, [](std::string_view) {});
}

std::string csv_text(const Table& table) {
  std::string all;
  print(table, [&](std::string_view text) { all += text; });
  return all;
}

}  // namespace gpureco::io::detail

void gpureco::io::write_csv(const std::string& path, const Table& table) {
  detail::write_csv_file(path, table);
}
