#include "Kernels/Tpc/clusters/detail/pad_plane.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <random>

#include "Base/error.hpp"

namespace gpureco::tpc::detail::clusters {
namespace {

constexpr unsigned most_pads_in_row = 256;
constexpr std::size_t most_pads_in_sector = 65'000;  // With the empty channels, they fit 16 bits.
/// A lower gain fills a sample's 16 bits with any ADC value too.
constexpr float least_gain = 1e-6F;

/// The longer a pad, the further an inclined track spreads over it, and the deeper are the dips
/// that its uneven ionisation leaves. In cm.
constexpr float pass_length = 0.76F;
constexpr float highest_pass = 0.95F;

u32 first_channel_of(int row) { return static_cast<u32>(row) & 0xffff; }
u32 pads_of(int row) { return static_cast<u32>(row) >> 16; }

std::string problem_with(const Detector& detector) {
  std::size_t pads = 0;
  for (const PadRow& row : detector.rows) {
    if (row.pads > most_pads_in_row) {
      return fmt::format("{} pads in a row, and the limit for digits is {}", row.pads,
                         most_pads_in_row);
    }
    pads += row.pads;
  }
  if (pads <= most_pads_in_sector) return {};
  return fmt::format("{} pads in a sector, and the limit for digits is {}", pads,
                     most_pads_in_sector);
}

}  // namespace

void check_pads(const Detector& detector) {
  if (const std::string problem = problem_with(detector); !problem.empty()) {
    throw Error(ErrorKind::input, fmt::format("the detector {} has {}", detector.name, problem));
  }
}

PadPlane pad_plane_of(const Detector& detector) {
  PadPlane plane{.sectors = 2 * detector.sectors, .channels = pad_reach, .rows = {}, .passes = {}};
  if (!problem_with(detector).empty()) return plane;
  for (std::size_t row = 0; row < detector.rows.size(); ++row) {
    const unsigned pads = detector.rows[row].pads;
    plane.rows[row] = static_cast<int>(plane.channels | pads << 16);
    plane.channels += pads + pad_reach;
    plane.passes[row] = std::min(pass_length / detector.rows[row].pad_length, highest_pass);
  }
  return plane;
}

std::vector<float> scales_of(const PadPlane& plane, std::span<const float> gains) {
  std::vector<float> scales(std::size_t{plane.sectors} * plane.channels);
  std::size_t next = 0;
  for (u32 sector = 0; sector < plane.sectors; ++sector) {
    for (const int row : plane.rows) {
      for (u32 pad = 0; pad < pads_of(row); ++pad) {
        const float gain = gains.empty() ? 1 : gains[next++];
        if (gain == 0) continue;
        scales[sector * plane.channels + first_channel_of(row) + pad] =
            float{steps_of_charge} / std::max(gain, least_gain);
      }
    }
  }
  return scales;
}

Digits known_digits(const PadPlane& plane) {
  constexpr u32 bins = 12;
  constexpr u8 known_rows = 4;
  std::minstd_rand random;  // NOLINT(cert-msc*): the same digits each time
  std::vector<u8> rows, pads;
  std::vector<u32> times;
  std::vector<u16> adcs;
  for (u32 time = 0; time < bins; ++time) {
    for (u8 row = 0; row < known_rows; ++row) {
      for (u32 pad = 0; pad < std::max(pads_of(plane.rows[row]), 1U); ++pad) {
        if (!times.empty() && random() % (row + 2U) != 0) continue;
        rows.push_back(row);
        pads.push_back(static_cast<u8>(pad));
        times.push_back(time);
        adcs.push_back(static_cast<u16>(random() % (max_adc >> 2 * row)));
      }
    }
  }
  return {{},
          HostBuffer<const u8>(std::vector<u8>(rows.size())),
          HostBuffer<const u8>(std::move(rows)),
          HostBuffer<const u8>(std::move(pads)),
          HostBuffer<const u32>(std::move(times)),
          HostBuffer<const u16>(std::move(adcs))};
}

}  // namespace gpureco::tpc::detail::clusters
