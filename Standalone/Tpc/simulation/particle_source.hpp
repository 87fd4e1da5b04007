// Where simulated particles come from: collisions, decays and the sky.
#pragma once

#include "Standalone/Tpc/simulation/random.hpp"
#include "Standalone/Tpc/simulation/simulation.hpp"

namespace gpureco::tpc::app {

/// Its arguments must outlive it.
class ParticleSource {
 public:
  struct Pair {
    ParticleState parent;  ///< Where it decays.
    std::array<Particle, 2> daughters;
  };

  ParticleSource(const Detector& detector, const SimulationOptions& options, Random& random)
      : detector_(detector), options_(options), random_(random) {}

  /// A primary, or a secondary from near the collision.
  Particle particle(double vertex_z);
  /// The pions of a K0s from the collision.
  Pair decay(double vertex_z);
  /// A muon where it enters the detector, on its way through the inner wall.
  Particle cosmic();

 private:
  struct Heading {
    double pt, tan_dip, azimuth;

    [[nodiscard]] ParticleState from(double vertex_z) const;
  };

  double draw_pt();
  Heading draw_heading();
  void displace(ParticleState& birth, const Heading& heading);

  const Detector& detector_;
  const SimulationOptions& options_;
  Random& random_;
};

}  // namespace gpureco::tpc::app
