#include "Kernels/Tpc/detector_text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <boost/algorithm/string/split.hpp>
#include <charconv>
#include <set>
#include <vector>

#include "Base/detail/util/ini.hpp"
#include "Base/detail/util/text.hpp"

namespace gpureco::tpc::detail {
namespace {

using Cells = std::vector<std::string>;
using gpureco::detail::lower_case;
using gpureco::detail::trimmed;

/// Here a # begins a comment even where no blank precedes it.
std::string_view before_hash(std::string_view text) {
  return trimmed(text.substr(0, text.find('#')));
}

Cells cells_of(std::string_view line, std::string_view separators) {
  Cells cells;
  boost::split(cells, line, [&](char c) { return separators.find(c) != separators.npos; });
  std::erase(cells, "");
  for (std::string& cell : cells) std::erase(cell, '"');
  return cells;
}

/// Takes `key = value` lines, and under [rows] a table.
class DetectorParser {
 public:
  DetectorParser(std::string_view bytes, const std::string& file) : ini_(bytes, file) {
    detector_.name = file;
  }

  Detector read() {
    while (ini_.next()) {
      if (lower_case(ini_.section()) != "rows") {
        take_assignment();
        continue;
      }
      // In the table, a semicolon separates cells until they are all there.
      const std::string_view whole = before_hash(ini_.line());
      const std::string_view bare = gpureco::detail::without_comment(whole);
      if (columns_.empty()) {
        if (!take_header(bare).empty()) check(take_header(whole));
      } else {
        const Cells cells = cells_of(bare, separators_);
        take_row(cells.size() == columns_.size() ? cells : cells_of(whole, separators_));
      }
    }
    require("sectors");
    for (const DetectorNumber& number : detector_numbers()) {
      if (!number.is_optional()) require(number.key);
    }
    if (columns_.empty()) fail("the table of pad rows, under [rows], is missing");
    check(row_count_problem(detector_.rows.size()));
    return detector_;
  }

 private:
  [[noreturn]] void fail(const std::string& cause) const { ini_.fail(cause); }

  void check(const std::string& problem) const {
    if (!problem.empty()) fail(problem);
  }

  void require(std::string_view key) const {
    if (!seen_.contains(key)) fail(fmt::format("the key '{}' is missing", key));
  }

  template <class T>
  [[nodiscard]] T parse(std::string_view what, std::string_view text) const {
    std::string digits(text.starts_with('+') ? text.substr(1) : text);
    std::ranges::replace(digits, ',', '.');
    T value{};
    const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), value);
    if (error == std::errc() && end == digits.data() + digits.size()) return value;
    fail(fmt::format("{} is '{}', which is not a {}", what, text,
                     std::is_integral_v<T> ? "whole number" : "number"));
  }

  void take_assignment() {
    const auto [name, value] = ini_.assignment();
    const std::string key = lower_case(name);
    if (!seen_.insert(key).second) fail(fmt::format("the key '{}' is given twice", key));
    assign(key, before_hash(value));
  }

  void assign(const std::string& key, std::string_view value) {
    if (key == "name") {
      detector_.name = value;
    } else if (key == "sectors") {
      detector_.sectors = parse<unsigned>(key, value);
      check(sectors_problem(detector_.sectors));
    } else {
      const DetectorNumber& number = find_number(key);
      // 28,800 could be either; no other number here is large enough for a thousands separator.
      if (value.find(',') != std::string_view::npos) {
        fail(fmt::format("{} is '{}'; write it with a decimal point and no comma", key, value));
      }
      number.field(detector_) = parse<float>(key, value);
      check(number_problem(number, number.field(detector_)));
    }
  }

  [[nodiscard]] const DetectorNumber& find_number(const std::string& key) const {
    std::string keys = "name, sectors";
    for (const DetectorNumber& number : detector_numbers()) {
      if (number.key == key) return number;
      keys.append(", ").append(number.key);
    }
    fail(fmt::format("unknown key '{}'; the keys are {}", key, keys));
  }

  /// Returns what is wrong with it.
  std::string take_header(std::string_view line) {
    // Where the header needs no comma, a comma in a row is a decimal comma.
    separators_ = line.find(',') == std::string_view::npos ? "; \t" : ", \t";
    columns_ = cells_of(lower_case(line), separators_);
    for (const std::string_view name : {"x", "pad_length", "pad_width", "pads"}) {
      if (std::ranges::count(columns_, name) == 1) continue;
      return fmt::format("the first line under [rows] must name the column '{}' once", name);
    }
    return {};
  }

  void take_row(const Cells& cells) {
    if (cells.empty()) return;
    if (cells.size() != columns_.size()) {
      fail(fmt::format("{} values, but the header has {} columns", cells.size(), columns_.size()));
    }
    PadRow row;
    for (std::size_t i = 0; i < cells.size(); ++i) take_cell(columns_[i], cells[i], row);
    detector_.rows.push_back(row);
    check(last_row_problem(detector_.rows));
  }

  void take_cell(const std::string& column, std::string_view cell, PadRow& row) const {
    if (column == "x") row.x = parse<float>(column, cell);
    if (column == "pad_length") row.pad_length = parse<float>(column, cell);
    if (column == "pad_width") row.pad_width = parse<float>(column, cell);
    if (column == "pads") row.pads = parse<unsigned>(column, cell);
    if (column == "row" && parse<std::size_t>(column, cell) != detector_.rows.size()) {
      fail(fmt::format("this is row {}, counted from 0, not row {}", detector_.rows.size(), cell));
    }
  }

  gpureco::detail::IniReader ini_;
  std::set<std::string, std::less<>> seen_;
  Cells columns_;
  std::string_view separators_;
  Detector detector_;
};

}  // namespace

Detector parse_detector(std::string_view text, const std::string& file) {
  return DetectorParser(text, file).read();
}

}  // namespace gpureco::tpc::detail
