#include "Kernels/Tpc/detector_text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <set>
#include <vector>

#include "Base/error.hpp"

namespace gpureco::tpc::detail {
namespace {

constexpr std::string_view blanks = " \t\r";
constexpr std::string_view rows_section = "rows";

std::string_view trimmed(std::string_view text, std::string_view drop = blanks) {
  const std::size_t first = text.find_first_not_of(drop);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(drop) - first + 1);
}

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  return lower;
}

std::vector<std::string_view> cells_of(std::string_view line, std::string_view separators) {
  std::vector<std::string_view> cells;
  while (!(line = trimmed(line, separators)).empty()) {
    const std::size_t end = std::min(line.find_first_of(separators), line.size());
    cells.push_back(trimmed(line.substr(0, end), "\""));
    line.remove_prefix(end);
  }
  return cells;
}

/// Takes a file line by line. A line is a section, a `key = value`, or part of the table of rows.
class DetectorParser {
 public:
  explicit DetectorParser(const std::string& file) : file_(file) { detector_.name = file; }

  void take(std::string_view line) {
    ++line_;
    if (line.find('\0') != std::string_view::npos) fail("this is not UTF-8 text; save it as such");
    line = trimmed(line.substr(0, line.find('#')));
    if (line.empty() || line.front() == ';') return;
    if (line.front() == '[' && line.back() == ']') {
      section_ = lower_case(trimmed(line.substr(1, line.size() - 2)));
    } else if (section_ != rows_section) {
      take_assignment(line);
    } else if (columns_.empty()) {
      take_header(line);
    } else {
      take_row(cells_of(line, separators_));
    }
  }

  Detector finish() {
    line_ = 0;
    require("sectors");
    for (const DetectorNumber& number : detector_numbers()) require(number.key);
    if (columns_.empty()) fail("the table of pad rows, under [rows], is missing");
    check(row_count_problem(detector_.rows.size()));
    return detector_;
  }

 private:
  [[noreturn]] void fail(const std::string& cause) const {
    throw Error(ErrorKind::settings, line_ == 0 ? fmt::format("{}: {}", file_, cause)
                                                : fmt::format("{}:{}: {}", file_, line_, cause));
  }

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

  void take_assignment(std::string_view line) {
    const std::size_t equals = line.find('=');
    if (equals == std::string_view::npos) fail("expected 'key = value' or '[section]'");
    const std::string name = lower_case(trimmed(line.substr(0, equals)));
    const std::string key = section_.empty() ? name : section_ + "." + name;
    if (!seen_.insert(key).second) fail(fmt::format("the key '{}' is given twice", key));
    assign(key, trimmed(trimmed(line.substr(equals + 1)), "\""));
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

  void take_header(std::string_view line) {
    // Where the header needs no comma, a comma in a row is a decimal comma.
    separators_ = line.find(',') == std::string_view::npos ? "; \t" : ", \t";
    for (const std::string_view cell : cells_of(line, separators_)) {
      columns_.push_back(lower_case(cell));
    }
    for (const std::string_view name : {"x", "pad_length", "pad_width", "pads"}) {
      if (std::ranges::count(columns_, name) == 1) continue;
      fail(fmt::format("the first line under [rows] must name the column '{}' once", name));
    }
  }

  void take_row(const std::vector<std::string_view>& cells) {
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

  std::string file_;
  std::size_t line_ = 0;  // From 1; 0 for the file as a whole.
  std::string section_;
  std::set<std::string, std::less<>> seen_;
  std::vector<std::string> columns_;
  std::string_view separators_;
  Detector detector_;
};

}  // namespace

Detector parse_detector(std::string_view text, const std::string& file) {
  constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
  if (text.starts_with(byte_order_mark)) text.remove_prefix(byte_order_mark.size());
  const char line_end = text.find('\n') == std::string_view::npos ? '\r' : '\n';
  DetectorParser parser(file);
  while (!text.empty()) {
    const std::size_t length = std::min(text.find(line_end), text.size());
    parser.take(text.substr(0, length));
    text.remove_prefix(std::min(length + 1, text.size()));
  }
  return parser.finish();
}

}  // namespace gpureco::tpc::detail
