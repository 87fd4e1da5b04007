// A time frame of continuous readout, as columns. docs/frames.md gives the conventions.
#pragma once

#include <cstdint>

#include "Base/buffer.hpp"
#include "Kernels/Tpc/event.h"

namespace gpureco::tpc {

/// How time turns into drift distance.
struct Readout {
  double time_bin = 0.2;         ///< us
  double drift_velocity = 2.58;  ///< cm/us

  /// cm
  [[nodiscard]] double bin_length() const { return time_bin * drift_velocity; }
  bool operator==(const Readout&) const = default;
};

constexpr u16 max_adc = 1023;

/// The samples above threshold, with the pedestal removed and the gain not corrected.
struct Digits {
  Readout readout;
  HostBuffer<const u8> sector, row, pad;
  HostBuffer<const u32> time;  ///< In bins.
  HostBuffer<const u16> adc;

  [[nodiscard]] std::size_t size() const { return adc.size(); }
};

/// The clusteriser's positions and widths are multiples of one over these.
constexpr int position_steps = 64;
constexpr int sigma_steps = 32;

/// Clusters as the pads see them. A cluster's id is its place, from 0.
struct FrameClusters {
  Readout readout;
  std::int64_t time_origin = 0;  ///< The bin from which `time` counts, so that a float holds it.
  HostBuffer<const u8> sector, row;
  HostBuffer<const float> pad, time;              ///< Centres of gravity, in pads and bins.
  HostBuffer<const float> sigma_pad, sigma_time;  ///< Widths, likewise.
  HostBuffer<const u16> q_max, q_total;           ///< With the gain corrected.

  [[nodiscard]] std::size_t size() const { return row.size(); }
};

}  // namespace gpureco::tpc
