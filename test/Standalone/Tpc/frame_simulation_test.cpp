#include "Standalone/Tpc/simulation/frame_simulation.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <numeric>

#include "Base/error.hpp"
#include "Standalone/Tpc/simulation/transport.hpp"

namespace gpureco::tpc::app {
namespace {

const Detector& alice() {
  static const Detector preset = tpc::detector("alice-run3");
  return preset;
}

const Calibration& imperfect() {
  static const Calibration calibration = simulate_calibration(alice(), {}, 1);
  return calibration;
}

template <class T>
std::vector<T> copy_of(const HostBuffer<const T>& column) {
  return {column.begin(), column.end()};
}

TEST(FrameSimulation, TheSeedDecidesTheFrameAndTheStartOnlyMovesIt) {
  FrameOptions options{.collision = {.particles = 3}, .length = 300};
  const SimulatedFrame frame = simulate_frame(alice(), options, 1, imperfect());
  ASSERT_GT(frame.clusters.size(), 1000U);
  EXPECT_NE(copy_of(simulate_frame(alice(), options, 2).clusters.pad), copy_of(frame.clusters.pad));

  options.start = 4'000'000'000;
  const SimulatedFrame late = simulate_frame(alice(), options, 1, imperfect());
  EXPECT_EQ(late.clusters.time_origin, options.start);
  EXPECT_EQ(copy_of(late.clusters.time), copy_of(frame.clusters.time));
  EXPECT_EQ(copy_of(late.digits.adc), copy_of(frame.digits.adc));
  EXPECT_EQ(late.digits.time[7], frame.digits.time[7] + options.start);

  options.digits = false;
  const SimulatedFrame quick = simulate_frame(alice(), options, 1, imperfect());
  EXPECT_EQ(quick.digits.size(), 0U);
  EXPECT_EQ(copy_of(quick.clusters.q_total), copy_of(frame.clusters.q_total));
}

TEST(FrameSimulation, CollisionsComeAtTheRateFromOneDriftTimeBeforeTheFrame) {
  const FrameOptions options{.collision = {.particles = 0}, .rate = 5000, .digits = false};
  const auto collisions = simulate_frame(alice(), options, 1).truth.collisions;
  EXPECT_NEAR(static_cast<double>(collisions.size()), 1484.5, 3 * std::sqrt(1484.5));
  EXPECT_NEAR(collisions.front().time, -484.5, 8);
  EXPECT_NEAR(collisions.back().time, 1000, 8);
}

TEST(FrameSimulation, TheCorrectionPutsEachChargeBackOnItsParticlesLine) {
  Detector sharp = tpc::detector("alice-run1");
  sharp.error_y = sharp.error_z = {};
  const Calibration calibration = simulate_calibration(sharp, {.bz = -0.5, .field_sag = 0}, 2);
  const FrameOptions options{.collision = {.particles = 5, .bz = 0, .material = false},
                             .digits = false};
  const FrameTruth truth = simulate_frame(sharp, options, 3, calibration).truth;
  ASSERT_GT(truth.crossings.size(), 5000U);
  const auto largest_miss = [&](const Correction& correction) {
    const DriftVolume volume(sharp, correction);
    double largest = 0;
    for (const Crossing& c : truth.crossings) {
      const Particle& particle = truth.particles.at(c.particle);
      const ParticleState& born = particle.birth;
      const double drift = (c.time - particle.time) * options.readout.bin_length();
      const Point at = volume.origin(c.sector, c.row, c.pad, drift);
      const Transverse along = (at.xy - Transverse(born.x, born.y)) / Transverse(born.px, born.py);
      largest = std::max({largest, std::abs(along.imag() * born.pt()),
                          std::abs(born.z + along.real() * born.pz - at.z)});
    }
    return largest;
  };
  EXPECT_LT(largest_miss(calibration.correction), 0.025);
  EXPECT_GT(largest_miss({}), 1);
}

// In a field with the detector's symmetry, r p_phi + q (the flux within r) / 2 pi is conserved.
TEST(FrameSimulation, AFlightThroughTheMapKeepsItsCanonicalAngularMomentum) {
  const FieldMap& map = imperfect().field;
  EXPECT_FLOAT_EQ(central_field(map), 0.5);
  Flight flight{.position = 0, .z = 0, .pt = 0.3, .pz = 0.25, .mass = 0.14, .charge = 1};
  const double momentum = flight.momentum();
  for (int step = 0; step < 300; ++step) flight.advance(1, map);
  const double radius = std::abs(flight.position);
  double flux = 0;
  for (int ring = 0; ring < 1000; ++ring) {
    const double r = (ring + 0.5) * radius / 1000;
    flux += field_at(map, r, flight.z).bz * r * radius / 1000;
  }
  const double angular = (std::conj(flight.position) * flight.pt).imag();
  EXPECT_NEAR(-angular / (curvature_per_tesla * flux), 1, 1e-4);
  EXPECT_GT(std::abs(flux / (0.25 * radius * radius) - 1), 5e-3) << "the field is not uniform";
  EXPECT_NEAR(flight.momentum(), momentum, 1e-12);
}

TEST(FrameSimulation, DigitsAreSortedAvoidDeadPadsAndHoldTheChargeTimesTheGain) {
  Calibration calibration;
  calibration.gains = simulate_calibration(alice(), {.gain_spread = 0, .dead_pads = 0.02}, 1).gains;
  for (float& gain : calibration.gains) gain *= 3;
  const SimulatedFrame frame =
      simulate_frame(alice(), {.collision = {.particles = 3}}, 1, calibration);
  const Digits& d = frame.digits;
  std::vector<std::size_t> first_pads{0};
  for (const PadRow& row : alice().rows) first_pads.push_back(first_pads.back() + row.pads);
  const auto key = [&](std::size_t i) {
    return std::tie(d.sector[i], d.time[i], d.row[i], d.pad[i]);
  };
  for (std::size_t i = 0; i < d.size(); ++i) {
    ASSERT_TRUE(i == 0 || key(i - 1) < key(i));
    ASSERT_TRUE(d.pad[i] < alice().rows.at(d.row[i]).pads && d.time[i] < 1000);
    ASSERT_TRUE(d.adc[i] >= 3 && d.adc[i] <= max_adc);
    ASSERT_EQ(calibration.gains[d.sector[i] * first_pads.back() + first_pads[d.row[i]] + d.pad[i]],
              3);
  }
  const auto sum = [](const auto& column) {
    return std::accumulate(column.begin(), column.end(), 0.0);
  };
  EXPECT_NEAR(sum(d.adc) / sum(frame.clusters.q_total), 3, 0.15);
}

TEST(FrameSimulation, IonisationFollowsBetheAndBloch) {
  const auto median_charge = [](Species species) {
    const FrameOptions options{.collision = {.particles = 5,
                                             .bz = 0,
                                             .spectrum = Spectrum::flat,
                                             .min_pt = 0.5,
                                             .max_pt = 0.5,
                                             .max_eta = 0,
                                             .species = {species}},
                               .digits = false};
    std::vector<float> charges;
    for (const Crossing& c : simulate_frame(alice(), options, 1).truth.crossings) {
      if (c.row < 63) charges.push_back(c.charge);
    }
    std::ranges::sort(charges);
    return charges.at(charges.size() / 2);
  };
  const double pion = median_charge(Species::pion);
  EXPECT_NEAR(pion, 70, 15);
  EXPECT_NEAR(median_charge(Species::electron) / pion, 1.55, 0.15);
  EXPECT_NEAR(median_charge(Species::proton) / pion, 3.9, 0.6);
}

TEST(FrameSimulation, CloseCrossingsAreOneIdealClusterWithAllTheirCharge) {
  const SimulatedFrame frame = simulate_frame(
      alice(), {.collision = {.particles = 100, .max_eta = 0.02}, .rate = 20, .digits = false}, 1);
  const auto& crossings = frame.truth.crossings;
  EXPECT_LT(static_cast<double>(frame.clusters.size()),
            0.99 * static_cast<double>(crossings.size()));
  ASSERT_EQ(frame.labels.size(), frame.clusters.size());
  double charge = 0;
  for (const Crossing& crossing : crossings) charge += crossing.charge;
  const auto& totals = frame.clusters.q_total;
  EXPECT_NEAR(std::accumulate(totals.begin(), totals.end(), 0.0) / charge, 1, 1e-3);
  std::size_t counted = 0;
  for (const Particle& particle : frame.truth.particles) counted += particle.clusters;
  EXPECT_EQ(counted, crossings.size());
}

TEST(FrameSimulation, RefusesWhatItCannotMake) {
  const auto cause = [](const Detector& detector, const FrameOptions& options) -> std::string {
    try {
      simulate_frame(detector, options, 1);
    } catch (const Error& error) {
      return error.what();
    }
    return "";
  };
  using testing::IsSubstring;
  EXPECT_PRED_FORMAT2(IsSubstring, "1 to 262144 time bins", cause(alice(), {.length = 0}));
  EXPECT_PRED_FORMAT2(IsSubstring, "before bin 2^32", cause(alice(), {.start = 4'294'967'000}));
  EXPECT_PRED_FORMAT2(IsSubstring, "more collisions", cause(alice(), {.rate = 1e9}));
  EXPECT_PRED_FORMAT2(IsSubstring, "limit of 500",
                      cause(alice(), {.collision = {.max_clusters = 500}}));
  Detector wide = alice();
  wide.rows.back().pads = 300;
  EXPECT_PRED_FORMAT2(IsSubstring, "up to 256 pads", cause(wide, {}));
}

}  // namespace
}  // namespace gpureco::tpc::app
