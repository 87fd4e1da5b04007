// The text form of a detector. docs/detectors.md describes it.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "Kernels/Tpc/detector.hpp"

namespace gpureco::tpc::detail {

/// A file of config/detectors/, embedded at build time.
struct DetectorPreset {
  std::string_view name;
  std::string_view text;
};

std::span<const DetectorPreset> detector_presets();

/// One number of a detector, outside its table of rows.
struct DetectorNumber {
  std::string_view key;
  float& (*field)(Detector&);
  float lowest;
  float highest;

  [[nodiscard]] bool is_optional() const { return key.starts_with("frame_"); }
};

std::span<const DetectorNumber> detector_numbers();

// Each of these says what is wrong, or nothing. The file reader and validate() share them, so that
// the reader can name the line.
std::string number_problem(const DetectorNumber& number, float value);
std::string sectors_problem(unsigned sectors);
std::string row_count_problem(std::size_t rows);
/// Of the last of `rows`, given those before it.
std::string last_row_problem(std::span<const PadRow> rows);

/// Throws an error that names `file`, the line and the cause.
Detector parse_detector(std::string_view text, const std::string& file);

}  // namespace gpureco::tpc::detail
