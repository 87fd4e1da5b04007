#include "Kernels/Tpc/compression/layout.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <numbers>

#include "Base/error.hpp"
#include "Kernels/Tpc/compression/container.hpp"

namespace gpureco::tpc::detail::ctf {
namespace {

/// Those of a Kalman filter on evenly spaced clusters. In units of a cluster's error and of the
/// spacing, it begins with errors of 10 in both slopes and 0.1 in the bend, and each step adds
/// 0.004 to the slope's, 0.0008 to the bend's and 0.016 to the rate's, in quadrature.
constexpr std::array<Gains, memory_length> frozen_gains{{
    {64894, 64253, 3, 64893, 64251},   {54470, 32718, 112, 54451, 32606},
    {45982, 20114, 327, 45819, 19626}, {39934, 14367, 636, 39301, 13104},
    {35987, 11861, 1001, 34328, 9373}, {33813, 11087, 1355, 30444, 7044},
    {32962, 11117, 1615, 27342, 5494}, {32823, 11281, 1727, 24817, 4415},
    {32809, 11201, 1694, 22728, 3634}, {32573, 10792, 1562, 20977, 3053},
    {32022, 10139, 1385, 19495, 2612}, {31210, 9364, 1200, 18228, 2270},
    {30229, 8562, 1029, 17140, 2002},  {29165, 7791, 879, 16200, 1790},
    {28078, 7079, 751, 15386, 1619},   {27004, 6435, 644, 14679, 1483},
    {25968, 5861, 554, 14066, 1372},   {24979, 5351, 480, 13534, 1283},
    {24045, 4899, 417, 13073, 1212},   {23164, 4499, 365, 12676, 1154},
    {22338, 4144, 321, 12334, 1108},   {21563, 3829, 284, 12042, 1071},
    {20837, 3548, 252, 11795, 1042},   {20156, 3297, 225, 11586, 1019},
    {19518, 3072, 202, 11411, 1001},   {18919, 2870, 182, 11267, 988},
    {18358, 2689, 165, 11149, 978},    {17830, 2525, 150, 11053, 971},
    {17335, 2377, 137, 10976, 966},    {16870, 2243, 125, 10916, 963},
    {16432, 2122, 115, 10869, 961},    {16021, 2012, 106, 10834, 959},
}};

constexpr int last_row_x = 1 << 20;
constexpr long smallest_pad = 64;
constexpr long largest_pad = 1 << 16;

/// The numbers in a row, as 32-bit words.
class Fingerprinter {
 public:
  void add(u32 value) { words_.push_back(value); }
  /// The sum makes -0 into 0.
  void add(float value) { add(std::bit_cast<u32>(value + 0.0F)); }
  void add(const Axis& axis) { add_all(axis.first, axis.last, axis.nodes); }
  void add(const std::vector<float>& values) {
    for (const float value : values) add(value);
  }
  void add_all(const auto&... values) { (add(values), ...); }

  [[nodiscard]] u64 result() const {
    return words_.empty() ? 0 : checksum(std::as_bytes(std::span(words_)));
  }

 private:
  std::vector<u32> words_;
};

/// Both are in 64ths of a pad. However narrow a cluster is, a pad has no more than all of it.
u16 height_of(int sigma, int offset) {
  const double width = std::max(sigma, 20);
  const double share = 64 / (std::sqrt(2 * std::numbers::pi) * width) *
                       std::exp(-0.5 * offset * offset / (width * width));
  return static_cast<u16>(std::min(std::lround(65536 * share), 65535L));
}

Row row_of(const PadRow& row, double unit) {
  const auto pad_size = [&](double length) {
    return static_cast<int>(std::clamp(std::lround(length / unit), smallest_pad, largest_pad));
  };
  return {
      .x = static_cast<int>(std::lround(double{row.x} / unit)),
      .pad_length = pad_size(row.pad_length),
      .log_pad_length = static_cast<int>(std::lround(256 * std::log2(pad_size(row.pad_length)))),
      .pad_width = pad_size(row.pad_width),
      .per_pad_width = (1 << 30) / pad_size(row.pad_width),
      .pads = static_cast<int>(row.pads)};
}

}  // namespace

Layout layout_of(const Detector& detector) {
  const double angle = 2 * std::numbers::pi / detector.sectors;
  Layout layout{};
  layout.sectors = static_cast<int>(detector.sectors);
  layout.cos_sector = static_cast<int>(std::lround(65536 * std::cos(angle)));
  layout.sin_sector = static_cast<int>(std::lround(65536 * std::sin(angle)));
  for (const PadRow& row : detector.rows) {
    if (row.pads > most_pads) {
      throw Error(ErrorKind::settings,
                  fmt::format("row {} of the detector {} has {} pads, and compression takes {}",
                              layout.row_count, detector.name, row.pads, int{most_pads}));
    }
    layout.rows[layout.row_count++] = row_of(row, double{detector.rows.back().x} / last_row_x);
  }
  std::ranges::copy(frozen_gains, layout.gains);
  for (int n = 1; n < memory_length + 2; ++n) layout.reciprocals[n] = 65536 / n;
  for (int sigma = 0; sigma <= widest_peak; ++sigma) {
    for (int offset = 0; offset <= steps_per_pad / 2; ++offset) {
      layout.heights[sigma][offset] = height_of(sigma, offset);
    }
  }
  return layout;
}

u64 fingerprint(const Detector& detector) {
  Fingerprinter sum;
  sum.add(detector.sectors);
  for (const PadRow& row : detector.rows) {
    sum.add_all(row.x, row.pad_length, row.pad_width, row.pads);
  }
  return sum.result();
}

u64 fingerprint(const Calibration& calibration) {
  const auto& [field, shift, gains] = calibration;
  Fingerprinter sum;
  if (!field.empty()) sum.add_all(1U, field.r, field.z, field.br, field.bz);
  if (!shift.empty()) sum.add_all(2U, shift.pad, shift.drift, shift.dx, shift.dy, shift.dz);
  if (!gains.empty()) sum.add_all(3U, gains);
  return sum.result();
}

}  // namespace gpureco::tpc::detail::ctf
