// One charged particle on its way through a field and matter.
#pragma once

#include "Kernels/Tpc/detector.hpp"
#include "Standalone/Tpc/simulation/random.hpp"
#include "Standalone/Tpc/simulation/sector_frames.hpp"
#include "Standalone/Tpc/simulation/simulation.hpp"

namespace gpureco::tpc::app {

constexpr double curvature_per_tesla = 0.00299792458;  ///< GeV / (T cm)

/// The mean energy left on the track by collisions that transfer up to `largest_transfer` GeV each:
/// Bethe's restricted formula, with the plateau that the gas's polarisation gives. GeV/cm.
double restricted_loss(const Gas& gas, double beta_gamma, double largest_transfer);

/// Global frame, cm and GeV/c.
struct Flight {
  Transverse position;
  double z = 0;
  Transverse pt;
  double pz = 0;
  double mass = 0;
  int charge = 0;

  static Flight from_birth(const Particle& particle);

  [[nodiscard]] double momentum() const { return std::sqrt(std::norm(pt) + pz * pz); }
  [[nodiscard]] bool moves_inward() const { return (position * std::conj(pt)).real() < 0; }
  [[nodiscard]] ParticleState state() const;

  /// Along the exact helix; `path` is in space, cm.
  void advance(double path, double bz);
  /// The same through a map, for a short path.
  void advance(double path, const FieldMap& field);
  void scatter(double radiation_lengths, Random& random);
  /// Takes away the mean ionisation loss; the momentum is 0 if that stops the particle.
  void ionise(const Gas& gas, double path);
};

}  // namespace gpureco::tpc::app
