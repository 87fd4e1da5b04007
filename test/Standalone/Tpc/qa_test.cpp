#include <gmock/gmock.h>

#include <algorithm>
#include <numeric>

#include "Base/error.hpp"
#include "Standalone/Tpc/qa/matching.hpp"
#include "Standalone/Tpc/simulation/flight.hpp"

namespace gpureco::tpc::app {
namespace {

/// An event that is put together particle by particle and track by track.
class QaEvent : public testing::Test {
 protected:
  /// It starts at x = 85 cm, along x. Gives its label.
  u32 particle(double pt, u32 clusters, bool primary = true, double pz = 0.01) {
    const ParticleState state{85, 0, 0, pt, 0, pz};
    truth.particles.push_back({state, state, 0.14, 1, primary, clusters});
    return static_cast<u32>(truth.particles.size());
  }

  /// With the particle's state, `own` of its clusters, and some of noise.
  Track& track(u32 label, u32 own, u32 noise = 0) {
    Track& made = tracks.emplace_back();
    put(made, truth.particles[label - 1].first);
    made.charge = 1;
    made.sigma_q_over_pt = 0.01F;
    made.first_cluster = static_cast<u32>(truth.labels.size());
    made.cluster_count = own + noise;
    truth.labels.insert(truth.labels.end(), own, label);
    truth.labels.insert(truth.labels.end(), noise, Truth::noise);
    return made;
  }

  static void put(Track& t, const ParticleState& s) {
    std::tie(t.x, t.y, t.z, t.px, t.py, t.pz) = std::tie(s.x, s.y, s.z, s.px, s.py, s.pz);
  }

  [[nodiscard]] Tally tally() const {
    std::vector<u32> ids(truth.labels.size());
    std::iota(ids.begin(), ids.end(), 0);
    return tally_event(tracks, ids, truth);
  }

  Truth truth;
  std::vector<Track> tracks;
};

TEST_F(QaEvent, FindableTakesBothCuts) {
  particle(0.15, 70);
  particle(0.151, 69);
  particle(0.151, 70);
  particle(0.151, 70, /*primary=*/false);
  EXPECT_EQ(tally().all.primaries, 1);
  EXPECT_EQ(tally().all.secondaries, 1);
  EXPECT_EQ(tally().all.found_primaries + tally().all.matched_particles, 0);
}

TEST(QaCuts, ScaleWithTheRowsOfASmallerDetector) {
  Detector small = detector("alice-run1");
  EXPECT_EQ(findable_in(small).clusters, 70U);
  small.rows.resize(45);
  EXPECT_EQ(findable_in(small).clusters, 21U);
  EXPECT_EQ(findable_in(small).found_clusters, 6U);
}

TEST_F(QaEvent, AMatchIsPureAndAFindIsLong) {
  track(particle(1, 100), 90, 10);
  track(particle(1, 100), 89, 11);
  track(particle(1, 100), 20);
  track(particle(1, 100), 19);
  track(particle(1, 100), 0, 30);
  track(particle(1, 100, /*primary=*/false), 50);
  track(particle(0.1, 100), 50);
  const Counts all = tally().all;
  EXPECT_EQ(all.found_primaries, 2);
  EXPECT_EQ(all.found_secondaries, 1);
  EXPECT_EQ(all.fakes, 2);
  EXPECT_EQ(all.matched_particles, 5);
  EXPECT_EQ(all.clusters_on_best_tracks, 110);
  EXPECT_EQ(all.clusters, 200);
}

TEST_F(QaEvent, AFusedClusterCountsOnceForEachMaker) {
  track(particle(1, 100), 80, 20);
  truth.second_labels = truth.labels;
  EXPECT_EQ(tally().all.fakes, 1);
  std::ranges::fill(truth.second_labels, 1);
  EXPECT_EQ(tally().all.clusters_on_best_tracks, 100);
}

TEST_F(QaEvent, TheLongestMatchGivesTheErrors) {
  const u32 label = particle(2, 150);
  track(label, 30).px = 3;
  track(label, 80).px = 2.1F;
  track(label, 30).px = 1;
  const Counts all = tally().all;
  EXPECT_EQ(all.matches, 3);
  EXPECT_NEAR(all.pt_errors.size(), 5, 0.005);
  EXPECT_NEAR(all.pulls.size(), (1 / 2.0 - 1 / 2.1) / 0.01, 0.003);
  EXPECT_THAT(all.pulls.histogram(4, 4), testing::ElementsAre(1, 0, 0, 0));
  EXPECT_EQ(all.hard_pulls, all.pulls);
}

TEST_F(QaEvent, ParticlesGoByTheirBirthAndFakesByTheirFit) {
  const u32 label = particle(0.3, 100, true, 0.3 * std::sinh(-0.7));
  track(label, 100).px = 50;
  track(label, 10, 10).px = 50;
  const Tally found = tally();
  EXPECT_EQ(found.by_pt[3].found_primaries, 1);   // 0.3 to 0.45
  EXPECT_EQ(found.by_eta[3].found_primaries, 1);  // -0.9 to -0.6
  EXPECT_EQ(found.by_pt.back().fakes, 1);
  EXPECT_EQ(found.by_eta[5].fakes, 1);  // -0.3 to 0
  EXPECT_EQ(found.all.hard_pulls.count(), 0);
}

TEST_F(QaEvent, ATrackIsPlacedAnywhereOnTheTrueHelix) {
  track(particle(0.3, 100, true, 0.2), 100);
  for (const double bz : {0.5, -0.5, 0.0}) {
    truth.bz = bz;
    Flight flight = Flight::from_birth(truth.particles[0]);
    flight.advance(120, bz);
    const auto placed = [&](auto change) {
      Flight changed = flight;
      change(changed);
      put(tracks[0], changed.state());
      return tally().all.placed == 1;
    };
    const Transverse aside = Transverse(0, 1) * flight.pt / std::abs(flight.pt);
    EXPECT_TRUE(placed([&](Flight& f) { f.position += 2.9 * aside, f.z += 2.9; })) << bz;
    EXPECT_FALSE(placed([&](Flight& f) { f.position -= 3.1 * aside; })) << bz;
    EXPECT_FALSE(placed([](Flight& f) { f.z -= 3.1; })) << bz;
    EXPECT_FALSE(placed([](Flight& f) { f.pt *= std::polar(1.0, 0.11); })) << bz;
    EXPECT_FALSE(placed([](Flight& f) { f.pz += 0.02; })) << bz;
    EXPECT_FALSE(placed([](Flight& f) { f.pt *= 1.4, f.pz *= 1.4; })) << bz;
  }
}

TEST_F(QaEvent, TheSumOfPartsIsTheWholeAlsoAsBytes) {
  Random random(1);
  const auto add_some = [&] {
    for (int i = 0; i < 50; ++i) {
      const u32 label = particle(random.uniform(0.1, 3), 100, i % 5 != 0, random.normal(1));
      track(label, 80, static_cast<u32>(random.index(12))).px *= 1.01F;
    }
  };
  add_some();
  const Tally first = tally();
  const std::vector<Particle> earlier = truth.particles;
  add_some();
  Tally whole = tally();
  whole.events = 2;
  tracks.erase(tracks.begin(), tracks.begin() + std::ssize(earlier));
  std::fill_n(truth.particles.begin(), earlier.size(), Particle{});
  Tally sum = tally_from_bytes(to_bytes(first));
  sum += tally();
  EXPECT_TRUE(sum == whole);
  EXPECT_FALSE(first == whole);
  EXPECT_THROW(tally_from_bytes(std::string(9, 0)), Error);
}

TEST(QaErrors, TheSizeIsTheQuantileToAThousandth) {
  Random random(2);
  for (const double sigma : {0.05, 1.0, 70.0}) {
    Errors errors;
    std::vector<double> sizes;
    for (int i = 0; i <= 10'000; ++i) {
      const double error = random.normal(sigma);
      errors.add(error);
      sizes.push_back(std::abs(error));
    }
    std::ranges::sort(sizes);
    EXPECT_NEAR(errors.size() / sizes[6827], 1, 1e-3);
  }
  Errors broken;
  EXPECT_TRUE(std::isnan(broken.size()));
  broken.add(std::nan(""));
  EXPECT_GT(broken.size(), 1000);
}

}  // namespace
}  // namespace gpureco::tpc::app
