#include "Standalone/Tpc/simulation/simulation.hpp"

#include <algorithm>
#include <array>
#include <tuple>

#include "Base/error.hpp"
#include "Standalone/Tpc/simulation/flight.hpp"
#include "Standalone/Tpc/simulation/random.hpp"
#include "Standalone/Tpc/simulation/sector_frames.hpp"

namespace gpureco::tpc::app {
namespace {

constexpr std::array species_masses = {0.000511, 0.105658, 0.139570, 0.493677, 0.938272};
constexpr double flight_step = 1;         // cm
constexpr int max_flight_steps = 2000;    // Ends a curler that never drifts out.
constexpr double min_momentum = 0.01;     // GeV/c
constexpr double max_crossing_slope = 3;  // dy/dx; flatter crossings leave no usable cluster.
constexpr double inner_wall = 0.9;        // Radius of the inner material over the first row's.
constexpr double secondary_reach = 0.7;   // Largest radius of birth over the first row's.
constexpr double secondary_kink = 0.3;    // radians, from the radial direction

struct LabelledCluster {
  Cluster cluster;
  u32 label;
};

class Simulator {
 public:
  Simulator(const Detector& detector, const SimulationOptions& options, u64 seed)
      : detector_(detector), options_(options), frames_(detector), random_(seed) {}

  SimulatedEvent run() {
    for (u32 i = 0; i < std::max(options_.collisions, 1U); ++i) {
      event_.collision_z.push_back(random_.normal(options_.vertex_spread));
    }
    for (u32 i = 0; i < options_.particles; ++i) {
      const double vertex_z = event_.collision_z[i % event_.collision_z.size()];
      fly(event_.truth.particles.emplace_back(make_particle(vertex_z)));
      check_room(0);
    }
    const long noise = std::lround(options_.noise * static_cast<double>(clusters_.size()));
    check_room(static_cast<std::size_t>(noise));
    for (long i = 0; i < noise; ++i) add_noise_cluster();
    read_out();
    event_.truth.bz = options_.bz;
    return std::move(event_);
  }

 private:
  void check_room(std::size_t more_clusters) const {
    if (clusters_.size() + more_clusters <= options_.max_clusters) return;
    throw Error(ErrorKind::settings,
                "the simulated event has more clusters than the limit of " +
                    std::to_string(options_.max_clusters) +
                    "; lower --particles or --noise, or use --set input.max_clusters=N");
  }

  double draw_pt() {
    constexpr int max_draws = 1000;  // The cuts may leave next to nothing of a thermal spectrum.
    for (int i = 0; options_.spectrum == Spectrum::thermal && i < max_draws; ++i) {
      const double pt = -0.5 * options_.mean_pt * std::log(random_.uniform() * random_.uniform());
      if (pt >= options_.min_pt && pt <= options_.max_pt) return pt;
    }
    return random_.uniform(options_.min_pt, options_.max_pt);
  }

  Particle make_particle(double vertex_z) {
    Particle particle;
    const Species species = options_.species.at(random_.index(options_.species.size()));
    particle.mass = species_masses.at(static_cast<std::size_t>(species));
    particle.charge = random_.chance(0.5) ? 1 : -1;
    particle.primary = !random_.chance(options_.secondaries);
    const double pt = draw_pt();
    const double tan_dip = std::sinh(random_.uniform(-options_.max_eta, options_.max_eta));
    const double azimuth = random_.angle();
    particle.birth = {0, 0, vertex_z, pt * std::cos(azimuth), pt * std::sin(azimuth), pt * tan_dip};
    if (!particle.primary) displace(particle.birth, azimuth, tan_dip);
    return particle;
  }

  void displace(ParticleState& birth, double azimuth, double tan_dip) {
    const double radius = random_.uniform(0, secondary_reach * detector_.rows.front().x);
    const Transverse place = std::polar(radius, azimuth + random_.normal(secondary_kink));
    birth.x = place.real();
    birth.y = place.imag();
    birth.z += radius * (tan_dip + random_.normal(secondary_kink));
  }

  void fly(Particle& particle) {
    const double wall = inner_wall * detector_.rows.front().x;
    Flight flight = Flight::from_birth(particle);
    for (int step = 0; step < max_flight_steps && goes_on(flight); ++step) {
      const Flight before = flight;
      flight.advance(flight_step, options_.bz);
      const bool was_in_gas = std::norm(before.position) >= wall * wall;
      const bool in_gas = std::norm(flight.position) >= wall * wall;
      if (in_gas) add_crossings(before, flight, particle);
      if (!options_.material) continue;
      if (in_gas != was_in_gas) flight.scatter(detector_.inner_material, random_);
      if (in_gas) flight.scatter(flight_step / detector_.gas.radiation_length, random_);
      if (in_gas) flight.ionise(detector_.gas, flight_step);
    }
  }

  [[nodiscard]] bool goes_on(const Flight& flight) const {
    const PadRow& last = detector_.rows.back();
    const Transverse corner(last.x, last.half_width());
    return flight.momentum() > min_momentum && std::abs(flight.z) < detector_.drift_length &&
           std::norm(flight.position) < std::norm(corner) &&
           (options_.curlers || !flight.moves_inward());
  }

  void add_crossings(const Flight& from, const Flight& to, Particle& particle) {
    const unsigned sector = frames_.sector_at(0.5 * (from.position + to.position), from.z);
    const double x_from = frames_.to_local(sector, from.position).real();
    const double x_to = frames_.to_local(sector, to.position).real();
    const auto& rows = detector_.rows;
    auto row = std::ranges::upper_bound(rows, std::min(x_from, x_to), {}, &PadRow::x);
    for (; row != rows.end() && row->x <= std::max(x_from, x_to); ++row) {
      Flight crossing = from;
      crossing.advance(flight_step * (row->x - x_from) / (x_to - x_from), options_.bz);
      if (!measure(crossing, static_cast<unsigned>(row - rows.begin()))) continue;
      if (particle.clusters++ == 0) particle.first = crossing.state();
    }
  }

  /// Whether the crossing left a cluster.
  bool measure(const Flight& crossing, unsigned row) {
    const unsigned sector = frames_.sector_at(crossing.position, crossing.z);
    const Transverse heading = frames_.to_local(sector, crossing.pt);
    const double slope_y = heading.imag() / heading.real();
    const double drift = detector_.drift_length - std::abs(crossing.z);
    if (std::abs(slope_y) > max_crossing_slope || drift < 0) return false;
    const PadRow& pads = detector_.rows[row];
    const double y = frames_.to_local(sector, crossing.position).imag() +
                     smear(detector_.error_y, drift, pads, slope_y);
    const double z =
        crossing.z + smear(detector_.error_z, drift, pads, crossing.pz / heading.real());
    if (std::abs(y) > pads.half_width() || random_.chance(options_.lost)) return false;
    add_cluster(sector, row, y, z, static_cast<u32>(event_.truth.particles.size()));
    return true;
  }

  double smear(const ClusterError& error, double drift, const PadRow& row, double slope) {
    return random_.normal(std::hypot(error.base, error.diffusion * std::sqrt(drift),
                                     error.angular * std::sqrt(row.pad_length) * slope));
  }

  void add_noise_cluster() {
    const auto sector = static_cast<unsigned>(random_.index(frames_.count()));
    const auto row = static_cast<unsigned>(random_.index(detector_.rows.size()));
    const double y = detector_.rows[row].half_width() * random_.uniform(-1, 1);
    const double z = random_.uniform(0, detector_.drift_length);
    add_cluster(sector, row, y, frames_.at_positive_z(sector) ? z : -z, Truth::noise);
  }

  void add_cluster(unsigned sector, unsigned row, double y, double z, u32 label) {
    const Transverse at = frames_.to_global(sector, {detector_.rows[row].x, y});
    clusters_.push_back({{static_cast<float>(at.real()), static_cast<float>(at.imag()),
                          static_cast<float>(z), static_cast<u16>(sector), static_cast<u16>(row)},
                         label});
  }

  void read_out() {
    std::ranges::sort(clusters_, {}, [](const LabelledCluster& c) {
      return std::tuple(c.cluster.sector, c.cluster.row, c.cluster.z, c.cluster.x, c.label);
    });
    event_.clusters.reserve(clusters_.size());
    event_.truth.labels.reserve(clusters_.size());
    for (const auto& [cluster, label] : clusters_) {
      event_.clusters.push_back(cluster);
      event_.truth.labels.push_back(label);
    }
  }

  const Detector& detector_;
  const SimulationOptions& options_;
  SectorFrames frames_;
  Random random_;
  std::vector<LabelledCluster> clusters_;
  SimulatedEvent event_;
};

}  // namespace

SimulatedEvent simulate(const Detector& detector, const SimulationOptions& options, u64 seed,
                        const Calibration&) {
  return Simulator(detector, options, seed).run();
}

}  // namespace gpureco::tpc::app
