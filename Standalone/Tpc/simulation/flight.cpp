#include "Standalone/Tpc/simulation/flight.hpp"

#include <algorithm>

#include "Standalone/Tpc/simulation/maps.hpp"

namespace gpureco::tpc::app {
namespace {

constexpr double scattering_momentum = 0.0136;   // GeV/c
constexpr double electron_mass = 0.51099895e-3;  // GeV/c^2
constexpr double bethe_constant = 0.307075e-3;   // GeV cm^2 / mol
constexpr double gev_per_ev = 1e-9;

/// Bethe's formula for a heavy particle, without the density effect. GeV/cm.
double stopping_power(const Gas& gas, double beta_gamma) {
  const double beta2 = beta_gamma * beta_gamma / (1 + beta_gamma * beta_gamma);
  const double largest_transfer = 2 * electron_mass * beta_gamma * beta_gamma;
  const double logarithm = std::log(largest_transfer / (gas.mean_excitation * gev_per_ev));
  return bethe_constant * gas.z_over_a * gas.density * std::max(logarithm - beta2, 0.0) / beta2;
}

}  // namespace

double restricted_loss(const Gas& gas, double beta_gamma, double largest_transfer) {
  constexpr double plasma_constant = 28.816;  // eV / sqrt(mol/cm^3)
  const double squared = beta_gamma * beta_gamma;
  const double beta2 = squared / (1 + squared);
  const double excitation = gas.mean_excitation * gev_per_ev;
  const double plasma = plasma_constant * std::sqrt(gas.density * gas.z_over_a) * gev_per_ev;
  const double possible = 2 * electron_mass * squared;
  const double logarithm =
      std::log(possible * std::min(possible, largest_transfer) / (excitation * excitation));
  const double screening =
      std::log1p(squared * plasma * plasma / (excitation * excitation) / std::numbers::e);
  return 0.5 * bethe_constant * gas.z_over_a * gas.density *
         std::max(logarithm - beta2 - screening, 0.0) / beta2;
}

Flight Flight::from_birth(const Particle& particle) {
  const ParticleState& at = particle.birth;
  return {{at.x, at.y}, at.z, {at.px, at.py}, at.pz, particle.mass, particle.charge};
}

ParticleState Flight::state() const {
  return {position.real(), position.imag(), z, pt.real(), pt.imag(), pz};
}

void Flight::advance(double path, double bz) {
  const double path_per_momentum = path / momentum();
  // For Bz > 0 a positive particle turns clockwise. The chord heads half a turn along the arc.
  const double half_turn = -0.5 * charge * curvature_per_tesla * bz * path_per_momentum;
  const Transverse rotation = std::polar(1.0, half_turn);
  const double chord_per_arc = half_turn == 0 ? 1 : rotation.imag() / half_turn;
  position += pt * rotation * (path_per_momentum * chord_per_arc);
  z += pz * path_per_momentum;
  pt *= rotation * rotation;
}

// Bz turns it along a helix. Br, which is small, turns it in one kick halfway.
void Flight::advance(double path, const FieldMap& field) {
  const double path_per_momentum = path / momentum();
  const Transverse halfway = position + pt * (0.5 * path_per_momentum);
  const double radius = std::sqrt(std::norm(halfway));
  const auto [br, bz] = field_at(field, radius, z + pz * 0.5 * path_per_momentum);
  advance(0.5 * path, bz);
  const Transverse outward = radius > 0 ? halfway / radius : 1;
  const Transverse local = pt * std::conj(outward);
  const Transverse turned = Transverse(local.imag(), pz) *
                            std::polar(1.0, -charge * curvature_per_tesla * br * path_per_momentum);
  pt = Transverse(local.real(), turned.real()) * outward;
  pz = turned.imag();
  advance(0.5 * path, bz);
}

void Flight::scatter(double radiation_lengths, Random& random) {
  const double p = momentum();
  const double beta = p / std::sqrt(p * p + mass * mass);
  const double sigma = scattering_momentum / (beta * p) * std::sqrt(radiation_lengths);
  const double transverse = std::sqrt(std::norm(pt));
  const double azimuth_kick = random.normal(sigma) * p / transverse;
  const Transverse dipped = Transverse(transverse, pz) * std::polar(1.0, random.normal(sigma));
  pt *= std::polar(1.0, azimuth_kick) * (dipped.real() / transverse);
  pz = dipped.imag();
}

void Flight::ionise(const Gas& gas, double path) {
  const double p = momentum();
  const double energy = std::sqrt(p * p + mass * mass) - path * stopping_power(gas, p / mass);
  const double scale = energy > mass ? std::sqrt(energy * energy - mass * mass) / p : 0;
  pt *= scale;
  pz *= scale;
}

}  // namespace gpureco::tpc::app
