// Seeded events with their truth. docs/command-line.md describes the model.
#pragma once

#include <cmath>
#include <vector>

#include "Kernels/Tpc/detector.hpp"
#include "Kernels/Tpc/event.h"

namespace gpureco::tpc::app {

enum class Species { electron, muon, pion, kaon, proton };

enum class Spectrum {
  thermal,  ///< dN/dpT ~ pT exp(-2 pT / mean_pt)
  flat,     ///< Uniform in pT; one pT if min_pt equals max_pt.
};

struct SimulationOptions {
  u32 particles = 100;  ///< In all collisions together.
  u32 collisions = 1;   ///< More than one is pile-up.
  double bz = 0.5;      ///< tesla
  Spectrum spectrum = Spectrum::thermal;
  double mean_pt = 0.6;  ///< GeV/c, before the cuts below.
  double min_pt = 0.1;
  double max_pt = 10;
  double max_eta = 0.9;
  double vertex_spread = 5;                     ///< Of a collision's z, cm.
  std::vector<Species> species{Species::pion};  ///< Each entry is equally likely.
  double secondaries = 0.1;                     ///< Of the particles, born away from the vertex.
  double noise = 0.1;                           ///< Noise clusters per cluster of a particle.
  double lost = 0.03;                           ///< Of the clusters.
  bool material = true;                         ///< Multiple scattering and ionisation loss.
  bool curlers = false;                         ///< Follow particles after they turn inward.
  std::size_t max_clusters = std::size_t{1} << 26;  ///< More are an error of the kind `settings`.
};

/// Global frame, cm and GeV/c.
struct ParticleState {
  double x = 0, y = 0, z = 0;
  double px = 0, py = 0, pz = 0;

  [[nodiscard]] double pt() const { return std::hypot(px, py); }
  [[nodiscard]] double eta() const { return std::asinh(pz / pt()); }
};

struct Particle {
  ParticleState birth;
  ParticleState first;  ///< Where it made its first cluster.
  double mass = 0;      ///< GeV/c^2
  int charge = 0;
  bool primary = true;
  u32 clusters = 0;
};

struct Truth {
  static constexpr u32 noise = 0;

  std::vector<Particle> particles;
  std::vector<u32> labels;  ///< By cluster id: `noise`, or one more than the particle's index.
  std::vector<u32> second_labels;  ///< The same for the other maker of a fused cluster, or empty.
  double bz = 0;                   ///< tesla
};

struct SimulatedEvent {
  std::vector<Cluster> clusters;  ///< By sector, row and z, as a readout gives them.
  Truth truth;
  std::vector<double> collision_z;  ///< cm
};

/// The same arguments give the same event.
///
///     const auto event = simulate(detector("alice-run3"), {.particles = 2000}, 1);
SimulatedEvent simulate(const Detector& detector, const SimulationOptions& options, u64 seed);

}  // namespace gpureco::tpc::app
