// Seeded events with their truth. docs/simulation.md describes the model.
#pragma once

#include <array>
#include <cmath>
#include <vector>

#include "Kernels/Tpc/calibration.hpp"
#include "Kernels/Tpc/detector.hpp"
#include "Kernels/Tpc/event.h"

namespace gpureco::tpc::app {

enum class Species { electron, muon, pion, kaon, proton };

/// GeV/c^2
constexpr double mass_of(Species species) {
  constexpr std::array masses = {0.000511, 0.105658, 0.139570, 0.493677, 0.938272};
  return masses.at(static_cast<std::size_t>(species));
}
constexpr double k0s_mass = 0.497611;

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
  u32 decays = 0;   ///< K0s that decay to two charged pions, beside `particles`.
  u32 cosmics = 0;  ///< Muons from above that cross the whole detector, likewise.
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
  ParticleState first;  ///< Where it made its first cluster; a cosmic's is at the top.
  double mass = 0;      ///< GeV/c^2
  int charge = 0;
  bool primary = true;
  u32 clusters = 0;
  double time = 0;    ///< In a frame: of its collision, in bins from the frame's start.
  bool whole = true;  ///< In a frame: none of its charge arrives before the start or after the end.
};

/// A K0s that decayed.
struct Decay {
  ParticleState state;             ///< Where it decayed, and its momentum.
  std::array<u32, 2> daughters{};  ///< Indices of particles: the positive pion, then the negative.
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
  std::vector<Decay> decays;
};

/// The same arguments give the same event. Particles follow the calibration's field map, if it has
/// one, in place of `options.bz`, and clusters are displaced by what its correction undoes.
///
///     const auto event = simulate(detector("alice-run3"), {.particles = 2000}, 1);
SimulatedEvent simulate(const Detector& detector, const SimulationOptions& options, u64 seed,
                        const Calibration& calibration = {});

}  // namespace gpureco::tpc::app
