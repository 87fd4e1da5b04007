// Seeded time frames with their truth. docs/simulation.md describes the model.
#pragma once

#include "Kernels/Tpc/frame.hpp"
#include "Standalone/Tpc/simulation/imperfections.hpp"
#include "Standalone/Tpc/simulation/simulation.hpp"

namespace gpureco::tpc::app {

/// In bins. A float holds a cluster's time in steps of 1/64 up to here.
constexpr u32 longest_simulated_frame = 1U << 18;

/// 14 pions to 3 kaons, 2 protons and 1 electron.
std::vector<Species> mixed_species();

struct FrameOptions {
  /// What one collision gives. `particles` and `decays` are means, `cosmics` is for the whole
  /// frame, and `collisions`, `noise` and `lost` have no effect.
  SimulationOptions collision{.species = mixed_species()};
  double rate = 100;  ///< Of collisions, kHz.
  u32 length = 1000;  ///< bins
  u32 start = 0;      ///< The first bin.
  Readout readout{};
  bool digits = true;  ///< They take most of the time. The rest is the same without them.
};

struct Collision {
  double time = 0;  ///< In bins from the frame's start. It is negative for one before the start.
  double z = 0;     ///< cm
};

/// The charge that a particle left on one row, as the pads see it.
struct Crossing {
  u32 particle = 0;  ///< Its index.
  u8 sector = 0, row = 0;
  float pad = 0, time = 0;  ///< The centre of gravity; `time` counts from the frame's start.
  float sigma_pad = 0, sigma_time = 0;
  float charge = 0;  ///< ADC counts, at a gain of 1.
};

struct FrameTruth {
  std::int64_t start = 0;  ///< The frame's first bin.
  double bz = 0;           ///< At the origin, tesla.
  std::vector<Collision> collisions;
  std::vector<Particle> particles;
  /// By sector, row and time. Only those that can be seen: in the frame, on a live pad, and above
  /// the threshold.
  std::vector<Crossing> crossings;
};

struct SimulatedFrame {
  Digits digits;  ///< By sector, time, row and pad.
  /// What a perfect clusteriser would give, by sector, row and time. Crossings too close to tell
  /// apart are one cluster.
  FrameClusters clusters;
  std::vector<u32> labels;  ///< By cluster: one more than the index of the particle that gave most.
  FrameTruth truth;
};

/// The same arguments give the same frame. Any calibration for this detector will do, or an empty
/// one. Options out of range are an error of the kind `settings`.
///
///     const Calibration calibration = simulate_calibration(alice, {}, 1);
///     const SimulatedFrame frame = simulate_frame(alice, {.length = 2000}, 1, calibration);
SimulatedFrame simulate_frame(const Detector& detector, const FrameOptions& options, u64 seed,
                              const Calibration& calibration = {});

}  // namespace gpureco::tpc::app
