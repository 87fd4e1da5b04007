// Where a detector comes from, and what the tracker asks of it.
#include "Kernels/Tpc/detector.hpp"

#include <fmt/core.h>

#include <array>
#include <cerrno>
#include <system_error>

#include "Base/detail/util/ini.hpp"
#include "Base/error.hpp"
#include "Kernels/Tpc/detector_text.hpp"

namespace gpureco::tpc {
namespace detail {
namespace {

constexpr unsigned min_sectors = 3;
constexpr unsigned max_sectors = 64;
constexpr std::size_t fewest_rows = 16;
constexpr std::size_t most_rows = 255;
constexpr unsigned min_pads = 2;
constexpr unsigned max_pads = 100'000;
constexpr float min_length = 1e-4F;  // cm
constexpr float max_length = 2000;   // cm

#define GPURECO_NUMBER(member, lowest, highest)                               \
  DetectorNumber {                                                            \
#member, [](Detector & d) -> float& { return d.member; }, lowest, highest \
  }

constexpr std::array numbers = {
    GPURECO_NUMBER(first_sector_angle, -360, 360),
    GPURECO_NUMBER(drift_length, 1, max_length),
    GPURECO_NUMBER(inner_material, 0, 1),
    GPURECO_NUMBER(error_y.base, min_length, 10),
    GPURECO_NUMBER(error_y.diffusion, 0, 1),
    GPURECO_NUMBER(error_y.angular, 0, 10),
    GPURECO_NUMBER(error_z.base, min_length, 10),
    GPURECO_NUMBER(error_z.diffusion, 0, 1),
    GPURECO_NUMBER(error_z.angular, 0, 10),
    GPURECO_NUMBER(frame_error_y.base, 0, 10),
    GPURECO_NUMBER(frame_error_y.charge, 0, 100),
    GPURECO_NUMBER(frame_error_y.angular, 0, 10),
    GPURECO_NUMBER(frame_error_y.width, 0, 10),
    GPURECO_NUMBER(frame_error_z.base, 0, 10),
    GPURECO_NUMBER(frame_error_z.charge, 0, 100),
    GPURECO_NUMBER(frame_error_z.angular, 0, 10),
    GPURECO_NUMBER(frame_error_z.width, 0, 10),
    GPURECO_NUMBER(gas.radiation_length, 1, 1e12F),
    GPURECO_NUMBER(gas.density, 0, 10),
    GPURECO_NUMBER(gas.z_over_a, 0.1F, 1),
    GPURECO_NUMBER(gas.mean_excitation, 10, 1000),
};

#undef GPURECO_NUMBER

template <class T>
std::string range_problem(std::string_view what, T value, T lowest, T highest) {
  if (value >= lowest && value <= highest) return {};  // NaN fails both.
  return fmt::format("{} is {}, but must be from {} to {}", what, value, lowest, highest);
}

std::string preset_names() {
  std::string names;
  for (const DetectorPreset& preset : detector_presets()) {
    names.append(names.empty() ? "" : ", ").append(preset.name);
  }
  return names;
}

std::string read_detector_file(const std::string& file) {
  if (const auto bytes = gpureco::detail::read_ini_file(file)) return *bytes;
  throw Error(ErrorKind::settings,
              fmt::format("the detector '{}' is neither a preset ({}) nor a readable file ({})",
                          file, preset_names(), std::generic_category().message(errno)));
}

}  // namespace

std::span<const DetectorNumber> detector_numbers() { return numbers; }

std::string number_problem(const DetectorNumber& number, float value) {
  return range_problem(number.key, value, number.lowest, number.highest);
}

std::string sectors_problem(unsigned sectors) {
  return range_problem("the number of sectors on a side", sectors, min_sectors, max_sectors);
}

std::string row_count_problem(std::size_t rows) {
  return range_problem("the number of rows", rows, fewest_rows, most_rows);
}

std::string last_row_problem(std::span<const PadRow> rows) {
  const std::size_t index = rows.size() - 1;
  const PadRow& row = rows.back();
  for (const std::string& problem :
       {range_problem("x", row.x, min_length, max_length),
        range_problem("pad_length", row.pad_length, min_length, max_length),
        range_problem("pad_width", row.pad_width, min_length, max_length),
        range_problem("pads", row.pads, min_pads, max_pads)}) {
    if (!problem.empty()) return fmt::format("in row {}, {}", index, problem);
  }
  if (index == 0 || row.x > rows[index - 1].x) return {};
  return fmt::format("row {} has x = {} after x = {}; list the rows from the inside outward", index,
                     row.x, rows[index - 1].x);
}

}  // namespace detail

Detector detector(const std::string& preset_or_file) {
  for (const detail::DetectorPreset& preset : detail::detector_presets()) {
    if (preset.name == preset_or_file) return detail::parse_detector(preset.text, preset_or_file);
  }
  return detail::parse_detector(detail::read_detector_file(preset_or_file), preset_or_file);
}

void validate(const Detector& detector) {
  const auto check = [&](const std::string& problem) {
    if (problem.empty()) return;
    throw Error(ErrorKind::settings, fmt::format("detector '{}': {}", detector.name, problem));
  };
  check(detail::sectors_problem(detector.sectors));
  check(detail::row_count_problem(detector.rows.size()));
  for (std::size_t count = 1; count <= detector.rows.size(); ++count) {
    check(detail::last_row_problem(std::span(detector.rows).first(count)));
  }
  Detector copy = detector;  // The table's accessors are those that the reader writes through.
  for (const detail::DetectorNumber& number : detail::detector_numbers()) {
    check(detail::number_problem(number, number.field(copy)));
  }
}

}  // namespace gpureco::tpc
