#include "Standalone/Tpc/simulation/frame_simulation.hpp"

#include <algorithm>
#include <tuple>

#include "Base/error.hpp"
#include "Standalone/Tpc/simulation/particle_source.hpp"
#include "Standalone/Tpc/simulation/readout.hpp"
#include "Standalone/Tpc/simulation/transport.hpp"

namespace gpureco::tpc::app {
namespace {

constexpr double diffusion = 0.02;     // sqrt(cm)
constexpr double pad_response = 0.45;  // A sigma, in pads.
constexpr double pulse_width = 0.45;   // A sigma, in bins.
constexpr double faintest_peak = adc_threshold + 1;
constexpr double most_collisions = 1e7;
constexpr unsigned most_digit_pads = 256;

/// The charge that a particle frees, in collisions with the gas whose energies go as E^-2.2.
class Ionisation {
 public:
  explicit Ionisation(const Detector& detector)
      : gas_(detector.gas),
        counts_per_gev_(minimum_counts / (detector.rows.front().pad_length * loss(minimum))) {}

  /// ADC counts, on a path in cm.
  double charge(const Flight& flight, double path, Random& random) const {
    const double mean = path * loss(flight.momentum() / flight.mass);
    // Many collisions are drawn as fewer and larger ones, whose sum is then wider than it should
    // be.
    const double collisions = std::min(mean / mean_transfer_, most_drawn);
    double energy = 0;
    for (unsigned i = random.poisson(collisions); i > 0; --i) {
      energy += softest * std::pow(static_cast<float>(random.uniform(tail_, 1)), -1 / fall);
    }
    return energy == 0 ? 0 : counts_per_gev_ * mean * energy / (collisions * mean_transfer_);
  }

 private:
  static constexpr double softest = 20e-9, hardest = 10e-6;  // GeV
  static constexpr float fall = 1.2F;            // The share of collisions above E goes as E^-fall.
  static constexpr double minimum = 3.5;         // The beta gamma that ionises least.
  static constexpr double minimum_counts = 100;  // Its mean charge on the first row.
  static constexpr double most_drawn = 200;

  [[nodiscard]] double loss(double beta_gamma) const {
    return restricted_loss(gas_, beta_gamma, hardest);
  }

  Gas gas_;
  double counts_per_gev_;
  double tail_ = std::pow(softest / hardest, fall);
  double mean_transfer_ = fall / (fall - 1) * (softest - hardest * tail_) / (1 - tail_);
};

class FrameSimulator {
 public:
  FrameSimulator(const Detector& detector, const FrameOptions& options, u64 seed,
                 const Calibration& calibration)
      : detector_(detector),
        options_(options),
        random_(seed),
        electronics_(seed, Random::electronics),
        source_(detector, options.collision, random_),
        transport_(detector, options.collision, calibration, random_),
        ionisation_(detector),
        gains_(detector, calibration.gains) {}

  SimulatedFrame run() {
    // Charge from a collision up to one drift time before the frame arrives within it.
    const double earliest = -detector_.drift_length / options_.readout.bin_length();
    if ((options_.length - earliest) / gap_ > most_collisions)
      too_large("collisions", most_collisions);
    for (double time = earliest; (time += random_.exponential(gap_)) < options_.length;)
      collide(time);
    for (u32 i = 0; i < options_.collision.cosmics; ++i) {
      const double time = random_.uniform(earliest, options_.length);
      fly(source_.cosmic(), time);
    }
    return read_out();
  }

 private:
  [[noreturn]] static void too_large(const std::string& things, double limit) {
    throw Error(ErrorKind::settings,
                "the simulated frame has more " + things + " than the limit of " +
                    std::to_string(std::llround(limit)) + "; lower its rate, length or particles");
  }

  void collide(double time) {
    const SimulationOptions& each = options_.collision;
    const double z = random_.normal(each.vertex_spread);
    frame_.truth.collisions.push_back({time, z});
    // Collisions differ in size as the sum of two exponentials does.
    const double size = random_.exponential(0.5) + random_.exponential(0.5);
    const auto count = [&](u32 mean) { return static_cast<u64>(size * mean + random_.uniform()); };
    for (u64 i = count(each.particles); i > 0; --i) fly(source_.particle(z), time);
    for (u64 i = count(each.decays); i > 0; --i) {
      for (const Particle& pion : source_.decay(z).daughters) fly(pion, time);
    }
  }

  void fly(const Particle& born, double time) {
    Particle& particle = frame_.truth.particles.emplace_back(born);
    particle.time = time;
    transport_.fly(particle, Transport::Until::turns_inward, [&](const Passage& passage) {
      const Crossing crossing = crossing_of(passage, time);
      ++passages_;
      if (!is_in_frame(crossing, 0)) particle.whole = false;
      if (is_in_frame(crossing, charge_reach * crossing.sigma_time)) crossings_.push_back(crossing);
      return is_visible(crossing);
    });
    const std::size_t limit = options_.collision.max_clusters;
    if (std::max(crossings_.size(), frame_.truth.particles.size()) > limit ||
        heads_far_beyond(limit)) {
      too_large("clusters or particles (input.max_clusters)", static_cast<double>(limit));
    }
  }

  /// Judged once, by the first particles: to reach the limit would take minutes.
  [[nodiscard]] bool heads_far_beyond(std::size_t limit) const {
    constexpr std::size_t sample = 1000;
    constexpr double margin = 2;
    if (frame_.truth.particles.size() != sample) return false;
    const SimulationOptions& each = options_.collision;
    const double particles = options_.length / gap_ * (each.particles + 2.0 * each.decays);
    const double rows_each = std::max(static_cast<double>(passages_) / sample, 1.0);
    return particles * rows_each > margin * static_cast<double>(limit);
  }

  Crossing crossing_of(const Passage& at, double time) {
    const PadRow& row = detector_.rows[at.row];
    const double bin_length = options_.readout.bin_length();
    const auto sigma = [&](double response, double slope, double unit) {
      const double spread =
          diffusion * diffusion * at.drift + std::norm(row.pad_length * slope) / 12;
      return static_cast<float>(
          std::min(std::sqrt(response * response + spread / (unit * unit)), widest_charge));
    };
    const double path = row.pad_length * std::hypot(1.0, at.slope_y, at.slope_z);
    const DriftVolume& volume = transport_.volume();
    return {.particle = static_cast<u32>(frame_.truth.particles.size() - 1),
            .sector = static_cast<u8>(at.sector),
            .row = static_cast<u8>(at.row),
            .pad = static_cast<float>(
                std::clamp(volume.pad_at(at.sector, at.row, at.y), 0.0, row.pads - 1.0)),
            .time = static_cast<float>(time + volume.drift_at(at.sector, at.z) / bin_length),
            .sigma_pad = sigma(pad_response, at.slope_y, row.pad_width),
            .sigma_time = sigma(pulse_width, at.slope_z, bin_length),
            .charge = static_cast<float>(ionisation_.charge(at.flight, path, random_))};
  }

  [[nodiscard]] bool is_in_frame(const Crossing& crossing, double margin) const {
    return crossing.time >= -margin && crossing.time <= options_.length - 1 + margin;
  }

  [[nodiscard]] bool is_visible(const Crossing& c) const {
    const double gain = gains_.at(c.sector, c.row, static_cast<unsigned>(std::lround(c.pad)));
    return is_in_frame(c, 0) && gain * peak_of(c) >= faintest_peak;
  }

  SimulatedFrame read_out() {
    std::ranges::stable_sort(crossings_, {},
                             [](const Crossing& c) { return std::tie(c.sector, c.row, c.time); });
    if (options_.digits)
      frame_.digits = digitise(crossings_, detector_, gains_, options_, electronics_);
    frame_.digits.readout = frame_.clusters.readout = options_.readout;
    std::erase_if(crossings_, [&](const Crossing& crossing) { return !is_visible(crossing); });
    frame_.truth.crossings = std::move(crossings_);
    frame_.truth.start = options_.start;
    frame_.truth.bz = transport_.bz();
    add_ideal_clusters(frame_);
    return std::move(frame_);
  }

  const Detector& detector_;
  const FrameOptions& options_;
  /// The mean time between collisions, in bins.
  const double gap_ = 1e3 / (options_.rate * options_.readout.time_bin);
  std::size_t passages_ = 0;
  Random random_;
  Random electronics_;
  ParticleSource source_;
  Transport transport_;
  Ionisation ionisation_;
  Gains gains_;
  std::vector<Crossing> crossings_;  // Also those that cannot be seen, but add to the digits.
  SimulatedFrame frame_;
};

void check(const FrameOptions& options, const Detector& detector) {
  const auto require = [](bool holds, const std::string& rule) {
    if (!holds) throw Error(ErrorKind::settings, "a simulated frame " + rule);
  };
  require(options.length >= 1 && options.length <= longest_simulated_frame,
          "has 1 to " + std::to_string(longest_simulated_frame) + " time bins");
  require(options.length - 1 <= std::numeric_limits<u32>::max() - options.start,
          "must end before bin 2^32; lower its start");
  require(options.rate >= 0, "needs a rate of 0 or more");
  require(options.readout.time_bin > 0 && options.readout.drift_velocity > 0,
          "needs a time bin and a drift velocity above 0");
  require(
      !options.digits || std::ranges::max(detector.rows, {}, &PadRow::pads).pads <= most_digit_pads,
      "has digits only for rows of up to 256 pads, and " + detector.name + " has longer ones");
}

}  // namespace

std::vector<Species> mixed_species() {
  std::vector<Species> species(14, Species::pion);
  species.insert(species.end(), 3, Species::kaon);
  species.insert(species.end(), 2, Species::proton);
  species.push_back(Species::electron);
  return species;
}

SimulatedFrame simulate_frame(const Detector& detector, const FrameOptions& options, u64 seed,
                              const Calibration& calibration) {
  check(options, detector);
  return FrameSimulator(detector, options, seed, calibration).run();
}

}  // namespace gpureco::tpc::app
