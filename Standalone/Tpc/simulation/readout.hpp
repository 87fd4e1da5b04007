// From the charges on the pads to what is read out of them: digits, or ideal clusters.
#pragma once

#include <span>

#include "Standalone/Tpc/simulation/frame_simulation.hpp"
#include "Standalone/Tpc/simulation/random.hpp"

namespace gpureco::tpc::app {

constexpr double adc_threshold = 3;                    ///< A sample under it is dropped.
constexpr double widest_charge = 255.0 / sigma_steps;  ///< A sigma, in pads or bins.
constexpr double charge_reach = 3.5;                   ///< In sigmas. Beyond it there is no signal.

/// ADC counts, at the centre and a gain of 1.
double peak_of(const Crossing& crossing);

/// The gain of each pad. The calibration's must outlive it.
class Gains {
 public:
  Gains(const Detector& detector, std::span<const float> gains);

  [[nodiscard]] double at(unsigned sector, unsigned row, unsigned pad) const {
    return gains_.empty() ? 1 : gains_[sector * first_pads_.back() + first_pads_[row] + pad];
  }

 private:
  std::span<const float> gains_;
  std::vector<std::size_t> first_pads_;  // By row, and then the count.
};

/// The crossings go by sector and row.
Digits digitise(std::span<const Crossing> crossings, const Detector& detector, const Gains& gains,
                const FrameOptions& options, Random& random);

/// Sets the frame's clusters and labels from its truth.
void add_ideal_clusters(SimulatedFrame& frame);

}  // namespace gpureco::tpc::app
