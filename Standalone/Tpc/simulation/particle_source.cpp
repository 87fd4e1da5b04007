#include "Standalone/Tpc/simulation/particle_source.hpp"

#include "Standalone/Tpc/simulation/transport.hpp"

namespace gpureco::tpc::app {
namespace {

constexpr double secondary_reach = 0.7;  // Largest radius of birth over the first row's.
constexpr double secondary_kink = 0.3;   // radians, from the radial direction
constexpr double k0s_lifetime = 2.6844;  // c tau, cm

constexpr double softest_cosmic = 1;  // GeV/c
constexpr double hardest_cosmic = 100;
constexpr double positive_cosmics = 0.56;
constexpr double widest_zenith_cosine = 0.7;
constexpr double cosmic_reach = 0.8;  // Of the first row's radius and of the drift length.

/// A pion of `parent`, given its momentum in the parent's rest frame.
Particle daughter_of(const ParticleState& parent, double px, double py, double pz, int charge) {
  const double mass = mass_of(Species::pion);
  const double parent_energy = std::hypot(parent.pt(), parent.pz, k0s_mass);
  const double along = parent.px * px + parent.py * py + parent.pz * pz;
  const double boost = along / (k0s_mass * (parent_energy + k0s_mass)) + 0.5;
  return {.birth = {parent.x, parent.y, parent.z, px + boost * parent.px, py + boost * parent.py,
                    pz + boost * parent.pz},
          .first = {},
          .mass = mass,
          .charge = charge,
          .primary = false};
}

}  // namespace

ParticleState ParticleSource::Heading::from(double vertex_z) const {
  return {0, 0, vertex_z, pt * std::cos(azimuth), pt * std::sin(azimuth), pt * tan_dip};
}

Particle ParticleSource::particle(double vertex_z) {
  Particle particle;
  particle.mass = mass_of(options_.species.at(random_.index(options_.species.size())));
  particle.charge = random_.chance(0.5) ? 1 : -1;
  particle.primary = !random_.chance(options_.secondaries);
  const Heading heading = draw_heading();
  particle.birth = heading.from(vertex_z);
  if (!particle.primary) displace(particle.birth, heading);
  return particle;
}

ParticleSource::Pair ParticleSource::decay(double vertex_z) {
  ParticleState parent = draw_heading().from(vertex_z);
  const double path_per_momentum = random_.exponential(k0s_lifetime / k0s_mass);
  parent.x += parent.px * path_per_momentum;
  parent.y += parent.py * path_per_momentum;
  parent.z += parent.pz * path_per_momentum;
  const double p = std::sqrt(std::norm(0.5 * k0s_mass) - std::norm(mass_of(Species::pion)));
  const double pz = random_.uniform(-p, p);
  const Transverse pt = std::polar(std::sqrt(p * p - pz * pz), random_.angle());
  return {parent,
          {daughter_of(parent, pt.real(), pt.imag(), pz, 1),
           daughter_of(parent, -pt.real(), -pt.imag(), -pz, -1)}};
}

// It is drawn where it passes the beam line, and then flown backward. y points up.
Particle ParticleSource::cosmic() {
  const double p = 1 / random_.uniform(1 / hardest_cosmic, 1 / softest_cosmic);  // dN/dp ~ 1/p^2
  const double down = std::cbrt(random_.uniform(std::pow(widest_zenith_cosine, 3), 1));  // ~ cos^2
  const Transverse level = std::polar(std::sqrt(1 - down * down), random_.angle());
  const Transverse pt = p * Transverse(level.real(), -down);
  const double miss = cosmic_reach * detector_.rows.front().x * random_.uniform(-1, 1);
  const double z_reach = cosmic_reach * detector_.drift_length -
                         outer_radius(detector_) * std::abs(p * level.imag() / std::abs(pt));
  Flight flight{.position = Transverse(0, miss) * pt / std::abs(pt),
                .z = std::max(z_reach, 0.0) * random_.uniform(-1, 1),
                .pt = pt,
                .pz = p * level.imag(),
                .mass = mass_of(Species::muon),
                .charge = random_.chance(positive_cosmics) ? 1 : -1};
  for (int step = 0; step < max_flight_steps; ++step) {
    Flight earlier = flight;
    earlier.advance(-flight_step, options_.bz);
    if (!is_inside(detector_, earlier)) break;
    flight = earlier;
  }
  return {.birth = flight.state(), .first = {}, .mass = flight.mass, .charge = flight.charge};
}

double ParticleSource::draw_pt() {
  constexpr int max_draws = 1000;  // The cuts may leave next to nothing of a thermal spectrum.
  for (int i = 0; options_.spectrum == Spectrum::thermal && i < max_draws; ++i) {
    const double pt = -0.5 * options_.mean_pt * std::log(random_.uniform() * random_.uniform());
    if (pt >= options_.min_pt && pt <= options_.max_pt) return pt;
  }
  return random_.uniform(options_.min_pt, options_.max_pt);
}

ParticleSource::Heading ParticleSource::draw_heading() {
  return {draw_pt(), std::sinh(random_.uniform(-options_.max_eta, options_.max_eta)),
          random_.angle()};
}

void ParticleSource::displace(ParticleState& birth, const Heading& heading) {
  const double radius = random_.uniform(0, secondary_reach * detector_.rows.front().x);
  const Transverse place = std::polar(radius, heading.azimuth + random_.normal(secondary_kink));
  birth.x = place.real();
  birth.y = place.imag();
  birth.z += radius * (heading.tan_dip + random_.normal(secondary_kink));
}

}  // namespace gpureco::tpc::app
