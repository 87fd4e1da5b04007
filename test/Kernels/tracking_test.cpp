// Whether the tracker finds the particles that were simulated.
#include <numeric>
#include <random>

#include "test/Kernels/tracker.hpp"

namespace gpureco::test {
namespace {

Matches reconstruct(const SimulationOptions& options, u32 min_clusters = 70,
                    const tpc::Detector& detector = run3()) {
  const SimulatedEvent event = tpc::app::simulate(detector, options, 7);
  const tpc::Tracks tracks = Tracker(on_cpu(options.bz), detector)(event.clusters);
  expect_well_formed(tracks, event.clusters.size());
  return match_truth(tracks, event.truth, min_clusters);
}

/// With the right charge, and heading the way that the particle flew.
bool is_oriented(const Match& match) {
  if (match.tracks.empty()) return false;
  const tpc::Track& track = match.tracks[0];
  const tpc::app::ParticleState& first = match.particle.first;
  return track.charge == match.particle.charge &&
         track.px * first.px + track.py * first.py + track.pz * first.pz > 0;
}

class Field : public testing::TestWithParam<double> {};
INSTANTIATE_TEST_SUITE_P(Tracking, Field, testing::Values(0.5, -0.5, 0.2));

TEST_P(Field, FindsParticlesWholeAndWithTheirCharge) {
  const Matches matches = reconstruct({.particles = 1000, .bz = GetParam(), .min_pt = 0.15});
  EXPECT_GT(matches.findable.size(), 900U);
  EXPECT_GT(matches.share_found_whole(), 0.99);
  EXPECT_GT(matches.share(is_oriented), 0.99);
  EXPECT_LE(matches.fakes, 2U);
}

TEST(Tracking, FindsStraightTracksWithoutAField) {
  const Matches matches = reconstruct({.particles = 500, .bz = 0, .min_pt = 0.15});
  EXPECT_GT(matches.share_found_whole(), 0.98);
  for (const auto& [particle, tracks] : matches.findable) {
    if (tracks.empty()) continue;
    const double azimuth = std::atan2(particle.first.py, particle.first.px);
    EXPECT_GT(std::cos(std::atan2(tracks[0].py, tracks[0].px) - azimuth), std::cos(0.05));
    EXPECT_GT(tracks[0].sigma_q_over_pt, 100) << "no momentum may be claimed";
  }
}

TEST(Tracking, AssumesNoVertex) {
  const Matches matches = reconstruct(
      {.particles = 500, .collisions = 50, .min_pt = 0.3, .vertex_spread = 60, .secondaries = 1});
  EXPECT_GT(matches.share_found_whole(), 0.98);
}

TEST(Tracking, CrossesTheCentralElectrode) {
  const SimulatedEvent event = tpc::app::simulate(
      run3(), {.particles = 600, .collisions = 100, .min_pt = 0.3, .vertex_spread = 50}, 7);
  Matches matches = match_truth(Tracker()(event.clusters), event.truth);
  std::erase_if(matches.findable, [](const Match& match) {
    const tpc::app::ParticleState& first = match.particle.first;
    return first.z * (first.z + 100 * first.pz / first.pt()) > 0;
  });
  EXPECT_GT(matches.findable.size(), 40U);
  EXPECT_GT(matches.share_found_whole(), 0.97);
}

TEST(Tracking, JoinsTheLegsOfCurlers) {
  Matches matches = reconstruct({.particles = 200,
                                 .spectrum = tpc::app::Spectrum::flat,
                                 .min_pt = 0.12,
                                 .max_pt = 0.17,
                                 .secondaries = 0,
                                 .curlers = true});
  std::erase_if(matches.findable,
                [](const Match& match) { return match.particle.clusters <= run3().rows.size(); });
  EXPECT_GT(matches.findable.size(), 50U);
  EXPECT_GT(matches.share([](const Match& match) {
    return !match.tracks.empty() && match.tracks[0].cluster_count > run3().rows.size();
  }),
            0.8);
  EXPECT_GT(matches.share(is_oriented), 0.9);
}

TEST(Tracking, MergesPiecesAcrossAGapUnlessSwitchedOff) {
  // The rows still work for three particles in four, so following does not take them for dead.
  SimulatedEvent holed = without(tpc::app::simulate(run3(), {.particles = 1000, .min_pt = 0.3}, 7),
                                 [](const tpc::Cluster& cluster, u32 label) {
                                   return label % 4 == 1 && cluster.row >= 60 && cluster.row < 80;
                                 });
  for (std::size_t i = 0; i < holed.truth.particles.size(); ++i) {
    if (i % 4 != 0) holed.truth.particles[i].clusters = 0;
  }
  Tracker tracker;
  EXPECT_GT(match_truth(tracker(holed.clusters), holed.truth).share_found_whole(), 0.97);
  tracker.chain.switch_step("merge", false);
  const Matches unmerged = match_truth(tracker(holed.clusters), holed.truth);
  EXPECT_GT(unmerged.share([](const Match& match) { return match.tracks.size() == 2; }), 0.8);
}

TEST(Tracking, WorksInAnotherDetector) {
  tpc::Detector small = run3();
  small.sectors = 12;
  small.first_sector_angle = 0;
  small.drift_length = 120;
  small.rows.clear();
  for (unsigned row = 0; row < 48; ++row) {
    small.rows.push_back({40 + 1.25F * static_cast<float>(row), 1.25F, 0.3F, 66 + 2 * row});
  }
  const Matches matches = reconstruct({.particles = 200, .bz = 1.4, .min_pt = 0.3}, 35, small);
  EXPECT_GT(matches.findable.size(), 150U);
  EXPECT_GT(matches.share_found_whole(), 0.95);
}

TEST(Tracking, TheOrderOfClustersChangesOnlyTheirIds) {
  const Clusters clusters =
      tpc::app::simulate(run3(), {.particles = 500, .curlers = true}, 7).clusters;
  std::vector<u32> old_ids(clusters.size());
  std::iota(old_ids.begin(), old_ids.end(), 0);
  std::shuffle(old_ids.begin(), old_ids.end(), std::mt19937(1));
  Clusters shuffled;
  for (const u32 id : old_ids) shuffled.push_back(clusters[id]);

  Tracker tracker;
  const tpc::Tracks before = tracker(clusters);
  const tpc::Tracks after = tracker(shuffled);
  ASSERT_TRUE(same_parameters(before, after));
  EXPECT_TRUE(std::ranges::equal(before.results().get<u32>("cluster_ids"),
                                 after.results().get<u32>("cluster_ids"), {}, {},
                                 [&](u32 id) { return old_ids[id]; }));
}

TEST(Tracking, AChangeHoldsFromTheNextEventOn) {
  const Clusters clusters = tpc::app::simulate(run3(), {}, 7).clusters;
  Tracker tracker;
  auto earlier = tracker.chain.submit(clusters);
  tracker.chain.change("tpc.bz", "-0.25");
  auto later = tracker.chain.submit(clusters);
  EXPECT_TRUE(same_bits(earlier.get(), Tracker(on_cpu(0.5))(clusters)));
  EXPECT_TRUE(same_bits(later.get(), Tracker(on_cpu(-0.25))(clusters)));
  EXPECT_FALSE(same_bits(earlier.get(), later.get()));

  tracker.chain.change("tpc.min_clusters", "140");
  const tpc::Tracks long_ones = tracker(clusters);
  EXPECT_FALSE(long_ones.empty());
  for (const tpc::Track& track : long_ones) EXPECT_GE(track.cluster_count, 140U);
  EXPECT_THROW(tracker.chain.change("tpc.bz", "99"), Error);
  EXPECT_THROW(tracker.chain.change("threads", "1"), Error);
}

}  // namespace
}  // namespace gpureco::test
