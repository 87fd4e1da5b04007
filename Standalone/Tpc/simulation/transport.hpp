// A particle's flight through the gas, and the pad rows that see it. Events and frames share it.
#pragma once

#include <functional>

#include "Standalone/Tpc/simulation/flight.hpp"
#include "Standalone/Tpc/simulation/maps.hpp"

namespace gpureco::tpc::app {

constexpr double flight_step = 1;       ///< cm
constexpr int max_flight_steps = 2000;  ///< Ends a curler that never drifts out.

/// Of the corners of the last row, cm.
double outer_radius(const Detector& detector);
bool is_inside(const Detector& detector, const Flight& flight);

/// A particle's passage over a row.
struct Passage {
  const Flight& flight;  ///< The truth.
  unsigned sector, row;
  double y, z;              ///< As measured: distorted and smeared. In the sector's frame, cm.
  double slope_y, slope_z;  ///< Per x.
  double drift;             ///< The true distance, cm.
};

/// Its arguments must outlive it.
class Transport {
 public:
  /// Says whether the passage left a cluster.
  using Recorder = std::function<bool(const Passage&)>;

  /// Without `curlers`, a particle is followed until it moves inward, or only until it turns so.
  enum class Until { moves_inward, turns_inward };

  Transport(const Detector& detector, const SimulationOptions& options,
            const Calibration& calibration, Random& random);

  /// Sets the particle's `first` and `clusters`. Passages beside the pads are not recorded.
  void fly(Particle& particle, Until until, const Recorder& record);

  [[nodiscard]] const DriftVolume& volume() const { return volume_; }
  /// At the origin, tesla.
  [[nodiscard]] double bz() const { return field_.empty() ? options_.bz : central_field(field_); }

 private:
  void advance(Flight& flight, double path) const;
  void cross_rows(const Flight& from, Transverse seen_from, Transverse seen_to, Particle& particle,
                  const Recorder& record);
  bool measure(const Flight& crossing, unsigned row, const Recorder& record);
  double smear(const ClusterError& error, double drift, const PadRow& row, double slope);

  const Detector& detector_;
  const SimulationOptions& options_;
  const FieldMap& field_;
  DriftVolume volume_;
  Random& random_;
};

}  // namespace gpureco::tpc::app
