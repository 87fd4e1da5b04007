#include "Standalone/Tpc/simulation/simulation.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cstring>

#include "Standalone/Tpc/simulation/flight.hpp"

namespace gpureco::tpc::app {
namespace {

constexpr double pion_mass = 0.13957;

TEST(Flight, APositiveParticleCirclesClockwise) {
  const double radius = 1 / (0.00299792458 * 0.5);
  Flight flight{.position = 0, .z = 0, .pt = 1, .pz = 0, .mass = pion_mass, .charge = 1};
  flight.advance(radius * std::numbers::pi / 2, 0.5);
  EXPECT_LT(std::abs(flight.position - Transverse(radius, -radius)), 1e-9);
  EXPECT_LT(std::abs(flight.pt - Transverse(0, -1)), 1e-12);
}

TEST(Flight, AMinimumIonisingPionLosesAboutTwoKevPerCentimetre) {
  Flight flight{.position = 0, .z = 0, .pt = 0.5, .pz = 0, .mass = pion_mass, .charge = 1};
  flight.ionise(tpc::detector("alice-run3").gas, 100);
  const double lost = std::hypot(0.5, pion_mass) - std::hypot(flight.momentum(), pion_mass);
  EXPECT_NEAR(lost, 100 * 1.8e-6, 100 * 0.2e-6);
}

TEST(Simulation, TheSeedDecidesTheEvent) {
  const Detector detector = tpc::detector("alice-run3");
  const auto bytes = [&](u64 seed) {
    const auto clusters = simulate(detector, {.particles = 10}, seed).clusters;
    return std::string(reinterpret_cast<const char*>(clusters.data()),
                       clusters.size() * sizeof(Cluster));
  };
  EXPECT_EQ(bytes(1), bytes(1));
  EXPECT_NE(bytes(1), bytes(2));
}

TEST(Simulation, TheTruthAccountsForEveryCluster) {
  const auto event = simulate(tpc::detector("alice-run1"), {.collisions = 3, .curlers = true}, 1);
  const std::vector<u32>& labels = event.truth.labels;
  ASSERT_EQ(labels.size(), event.clusters.size());
  EXPECT_EQ(event.collision_z.size(), 3U);
  double signal = 0;
  for (u32 i = 0; i < event.truth.particles.size(); ++i) {
    EXPECT_EQ(std::ranges::count(labels, i + 1), event.truth.particles[i].clusters);
    signal += event.truth.particles[i].clusters;
  }
  EXPECT_GT(signal, 100 * 120);
  EXPECT_NEAR(static_cast<double>(std::ranges::count(labels, Truth::noise)), 0.1 * signal, 1);
}

TEST(Simulation, ClustersScatterAboutTheTrueLineAsTheDetectorSays) {
  Detector detector = tpc::detector("alice-run3");
  detector.error_y = {.base = 0.1F};
  const auto event =
      simulate(detector, {.bz = 0, .secondaries = 0, .noise = 0, .material = false}, 1);
  const SectorFrames frames(detector);
  double squares = 0;
  for (std::size_t i = 0; i < event.clusters.size(); ++i) {
    const Cluster& cluster = event.clusters[i];
    const ParticleState& birth = event.truth.particles.at(event.truth.labels[i] - 1).birth;
    const Transverse local = frames.to_local(cluster.sector, {cluster.x, cluster.y});
    const Transverse heading = frames.to_local(cluster.sector, {birth.px, birth.py});
    ASSERT_NEAR(local.real(), detector.rows[cluster.row].x, 1e-4);
    squares += std::pow(local.imag() - local.real() * heading.imag() / heading.real(), 2);
  }
  EXPECT_NEAR(std::sqrt(squares / static_cast<double>(event.clusters.size())), 0.1, 0.003);
}

TEST(Simulation, ThePionsOfADecayHaveTheMassAndTheLifetimeOfTheK0s) {
  const auto event =
      simulate(tpc::detector("alice-run3"), {.particles = 0, .noise = 0, .decays = 400}, 1);
  ASSERT_EQ(event.decays.size(), 400U);
  double lifetime = 0;
  for (const auto& [parent, daughters] : event.decays) {
    const Particle& plus = event.truth.particles.at(daughters[0]);
    const Particle& minus = event.truth.particles.at(daughters[1]);
    const ParticleState &a = plus.birth, &b = minus.birth;
    ASSERT_TRUE(plus.charge == 1 && minus.charge == -1 && !plus.primary && a.x == parent.x);
    ASSERT_NEAR(a.px + b.px, parent.px, 1e-9);
    const double energy = std::hypot(a.pt(), a.pz, pion_mass) + std::hypot(b.pt(), b.pz, pion_mass);
    const double momentum = std::hypot(a.px + b.px, a.py + b.py, a.pz + b.pz);
    ASSERT_NEAR(std::sqrt(energy * energy - momentum * momentum), 0.4976, 1e-4);
    lifetime += std::hypot(parent.x, parent.y) * k0s_mass / parent.pt() / 400;
  }
  EXPECT_NEAR(lifetime, 2.68, 0.4);
}

TEST(Simulation, ACosmicComesFromAboveAndLeavesClustersOnBothSidesOfTheBeam) {
  const auto event =
      simulate(tpc::detector("alice-run3"), {.particles = 0, .noise = 0, .cosmics = 30}, 1);
  ASSERT_EQ(event.truth.particles.size(), 30U);
  std::array<std::array<double, 2>, 30> above_and_below{};
  for (std::size_t i = 0; i < event.clusters.size(); ++i) {
    ++above_and_below.at(event.truth.labels[i] - 1).at(event.clusters[i].y < 0 ? 1 : 0);
  }
  for (const Particle& muon : event.truth.particles) {
    EXPECT_TRUE(muon.first.y > 100 && muon.first.py < -0.5);
  }
  const auto is_long = [](const auto& counts) { return std::min(counts[0], counts[1]) > 100; };
  EXPECT_GE(std::ranges::count_if(above_and_below, is_long),
            27);  // Some run along a sector's edge.
}

}  // namespace
}  // namespace gpureco::tpc::app
