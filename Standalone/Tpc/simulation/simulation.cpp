#include "Standalone/Tpc/simulation/simulation.hpp"

#include <algorithm>
#include <tuple>

#include "Base/error.hpp"
#include "Standalone/Tpc/simulation/particle_source.hpp"
#include "Standalone/Tpc/simulation/transport.hpp"

namespace gpureco::tpc::app {
namespace {

struct LabelledCluster {
  Cluster cluster;
  u32 label;
};

class Simulator {
 public:
  Simulator(const Detector& detector, const SimulationOptions& options, u64 seed,
            const Calibration& calibration)
      : detector_(detector),
        options_(options),
        frames_(detector),
        random_(seed),
        source_(detector, options, random_),
        transport_(detector, options, calibration, random_) {}

  SimulatedEvent run() {
    for (u32 i = 0; i < std::max(options_.collisions, 1U); ++i) {
      event_.collision_z.push_back(random_.normal(options_.vertex_spread));
    }
    const auto vertex_z = [&](u32 i) { return event_.collision_z[i % event_.collision_z.size()]; };
    for (u32 i = 0; i < options_.particles; ++i) {
      fly(source_.particle(vertex_z(i)), Transport::Until::moves_inward);
    }
    for (u32 i = 0; i < options_.decays; ++i) {
      const auto [parent, pions] = source_.decay(vertex_z(i));
      event_.decays.push_back({parent, {fly(pions[0]), fly(pions[1])}});
    }
    for (u32 i = 0; i < options_.cosmics; ++i) fly(source_.cosmic());
    const long noise = std::lround(options_.noise * static_cast<double>(clusters_.size()));
    check_room(static_cast<std::size_t>(noise));
    for (long i = 0; i < noise; ++i) add_noise_cluster();
    read_out();
    event_.truth.bz = transport_.bz();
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

  /// Gives its index.
  u32 fly(const Particle& particle, Transport::Until until = Transport::Until::turns_inward) {
    const auto index = static_cast<u32>(event_.truth.particles.size());
    transport_.fly(event_.truth.particles.emplace_back(particle), until, [&](const Passage& at) {
      if (random_.chance(options_.lost)) return false;
      add_cluster(at.sector, at.row, at.y, at.z, index + 1);
      return true;
    });
    check_room(0);
    return index;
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
  ParticleSource source_;
  Transport transport_;
  std::vector<LabelledCluster> clusters_;
  SimulatedEvent event_;
};

}  // namespace

SimulatedEvent simulate(const Detector& detector, const SimulationOptions& options, u64 seed,
                        const Calibration& calibration) {
  return Simulator(detector, options, seed, calibration).run();
}

}  // namespace gpureco::tpc::app
