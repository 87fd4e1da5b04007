// Input that no detector should send: the tracker answers, or names what is wrong.
#include <gmock/gmock.h>

#include <limits>
#include <random>

#include "Kernels/Tpc/detail/known_event.hpp"
#include "Standalone/Tpc/simulation/sector_frames.hpp"
#include "test/Kernels/tracker.hpp"
#include "test/support/backends.hpp"

namespace gpureco::test {
namespace {

tpc::Cluster cluster_at(unsigned row, double y, double z) {
  const auto at = tpc::app::SectorFrames(run3()).to_global(0, {run3().rows[row].x, y});
  return {static_cast<float>(at.real()), static_cast<float>(at.imag()), static_cast<float>(z), 0,
          static_cast<u16>(row)};
}

/// Clusters on the given rows of one sector, spread over a square of this size in cm.
Clusters cloud(std::size_t count, unsigned first_row, unsigned rows, double size) {
  std::mt19937 random(1);
  std::uniform_real_distribution<double> within(-size / 2, size / 2);
  std::vector<tpc::Cluster> centres;
  for (unsigned row = 0; row < rows; ++row) centres.push_back(cluster_at(first_row + row, 0, 50));
  const auto along_row = tpc::app::SectorFrames(run3()).to_global(0, {0, 1});
  Clusters clusters;
  for (std::size_t i = 0; i < count; ++i) {
    tpc::Cluster cluster = centres[i % rows];
    const double y = within(random);
    cluster.x += static_cast<float>(y * along_row.real());
    cluster.y += static_cast<float>(y * along_row.imag());
    cluster.z += static_cast<float>(within(random));
    clusters.push_back(cluster);
  }
  return clusters;
}

TEST(HardInput, EmptyAndTinyEventsHaveNoTracks) {
  Tracker tracker;
  EXPECT_TRUE(tracker({}).empty());
  EXPECT_TRUE(tracker({cluster_at(0, 0, 1)}).empty());
  EXPECT_TRUE(tracker(cloud(5, 147, 5, 0)).empty());
  EXPECT_EQ(tracker(cloud(152, 0, 152, 0)).size(), 1U);
}

TEST(HardInput, ABadClusterIsNamedAndTheNextEventIsRight) {
  const Clusters good = tpc::app::simulate(run3(), {}, 7).clusters;
  Tracker tracker;
  const tpc::Tracks expected = tracker(good);
  const auto expect_refusal = [&](const auto& spoil, const std::string& message) {
    Clusters bad = good;
    spoil(bad[1234]);
    EXPECT_THAT([&] { tracker(bad); }, testing::ThrowsMessage<Error>(testing::HasSubstr(message)));
    EXPECT_TRUE(same_bits(tracker(good), expected));
  };
  expect_refusal([](tpc::Cluster& c) { c.row = 152; }, "cluster 1234 is on row 152");
  expect_refusal([](tpc::Cluster& c) { c.sector = 36; }, "cluster 1234 is in sector 36");
  expect_refusal([](tpc::Cluster& c) { c.z = std::numeric_limits<float>::quiet_NaN(); },
                 "cluster 1234 has a coordinate that is not a finite number");
  expect_refusal([](tpc::Cluster& c) { c.x = std::numeric_limits<float>::infinity(); },
                 "cluster 1234 has a coordinate that is not a finite number");
}

TEST(HardInput, AMillionClustersAtOnePointOrInOneRowAreAnswered) {
  Tracker tracker;
  EXPECT_TRUE(tracker(cloud(1'000'000, 70, 1, 0)).empty());
  EXPECT_TRUE(tracker(cloud(1'000'000, 70, 1, 30)).empty());
}

TEST(HardInput, CapsAreCountedOnlyWhenTheyBite) {
  Tracker tracker;
  const tpc::Caps usual =
      tracker(tpc::app::simulate(run3(), {.particles = 1000}, 7).clusters).caps();
  EXPECT_EQ(usual.links + usual.searches + usual.matches, 0U);

  const Clusters dense = cloud(100'000, 0, 152, 2);
  const tpc::Tracks tracks = tracker(dense);
  expect_well_formed(tracks, dense.size());
  EXPECT_GT(tracks.caps().links, 0U);
  EXPECT_GT(tracks.caps().searches, 0U);
}

TEST(HardInput, ClustersFarOutsideGiveNoBrokenTrack) {
  Clusters clusters = tpc::app::simulate(run3(), {}, 7).clusters;
  for (const float scale : {1e-20F, 1.2F, 10.0F, 1e20F}) {
    Clusters scaled = clusters;
    for (tpc::Cluster& c : scaled) c = {c.x * scale, c.y * scale, c.z * scale, c.sector, c.row};
    expect_well_formed(Tracker()(scaled), scaled.size());
  }
}

TEST(LaneWidth, ChangesNoBitForAnyMassFieldGasOrMomentum) {
  for (u32 seed = 1; seed <= 16; ++seed) {
    std::mt19937 random(seed);
    const auto between = [&](double low, double high) {
      return low * std::pow(high / low, std::uniform_real_distribution<double>()(random));
    };
    tpc::Detector detector = run3();
    const auto pressure = static_cast<float>(between(0.5, 300));
    detector.gas.density *= pressure;
    detector.gas.radiation_length /= pressure;
    const double bz = std::array{0.0, 1.0, -1.0, 1.0}[seed % 4] * between(0.1, 3);
    const std::string mass = std::to_string(seed % 3 == 0 ? between(0.001, 1) : between(1, 10));
    const SimulationOptions options{.particles = 100,
                                    .bz = bz,
                                    .mean_pt = between(0.15, 3),
                                    .min_pt = 0.05,
                                    .species = {tpc::app::Species::pion, tpc::app::Species::proton},
                                    .curlers = true};
    const Clusters clusters = tpc::app::simulate(detector, options, seed).clusters;
    const auto run = [&](const char* instruction_set) {
      Tracker tracker(on_cpu(bz).set("tpc.mass", mass).set("cpu.instruction_set", instruction_set),
                      detector);
      return tracker.chain.submit(clusters, {.keep_steps = true}).get();
    };
    const tpc::Tracks scalar = run("scalar");
    expect_well_formed(scalar, clusters.size());
    if (const auto difference = first_difference(run("auto").results(), scalar.results())) {
      ADD_FAILURE() << "seed " << seed << ": " << difference->description;
    }
  }
}

TEST(KnownEvent, GivesEveryStageWork) {
  for (const char* preset : {"alice-run1", "alice-run3"}) {
    const tpc::Detector detector = tpc::detector(preset);
    const tpc::Tracks tracks =
        Tracker(on_cpu(), detector)(tpc::detail::known_event(detector, -0.0015F));
    EXPECT_GE(tracks.size(), 12U) << preset;
    const auto bridges_the_gap = [&](const tpc::Track& track) {
      return track.cluster_count > detector.rows.size() * 2 / 3;
    };
    EXPECT_TRUE(std::ranges::any_of(tracks, bridges_the_gap)) << preset;
  }
}

using AnyInput = BackendTest;
GPURECO_ON_EVERY_BACKEND(AnyInput);

TEST_P(AnyInput, GivesTheBitsOfTheNarrowestCpuCodeAtEveryStep) {
  Tracker reference(on_cpu().set("threads", "1").set("cpu.instruction_set", "baseline"));
  Tracker tracker(settings({"debug.poison=true", "debug.guards=true", "log_level=off"}));
  const SubmitOptions in_step = {.keep_steps = true};
  for (const Clusters& clusters :
       {Clusters(), cloud(1, 0, 1, 0), tpc::app::simulate(run3(), {}, 7).clusters,
        cloud(30'000, 0, 152, 2), cloud(30'000, 0, 152, 20)}) {
    const tpc::Tracks expected = reference.chain.submit(clusters, in_step).get();
    const tpc::Tracks tracks = tracker.chain.submit(clusters, in_step).get();
    EXPECT_EQ(expected.empty(), clusters.size() <= 1);
    EXPECT_TRUE(same_bits(tracks, expected));
    if (const auto difference = first_difference(tracks.results(), expected.results())) {
      ADD_FAILURE() << difference->description;
    }
  }
}

}  // namespace
}  // namespace gpureco::test
