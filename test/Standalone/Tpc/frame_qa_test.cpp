#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "Standalone/Tpc/qa/figures.hpp"
#include "Standalone/Tpc/qa/frame_matching.hpp"

namespace gpureco::tpc::app {
namespace {

/// A frame that is put together by hand, in sector 0 or 18 and without a field. Its clusters count
/// their time from a bin 10 before the truth's start.
class QaFrame : public testing::Test {
 protected:
  struct Spot {
    u8 sector, row;
    float pad, time;
  };

  void crossing(Spot at, u32 particle = 0) {
    truth.crossings.push_back({particle, at.sector, at.row, at.pad, at.time, 0.9F, 0.9F, 100});
  }

  /// A particle with 100 clusters, and a track of them all whose time is `late` bins late.
  Track& track(u8 sector, float late, Species species = Species::pion, float charge = 100) {
    const auto index = static_cast<u32>(truth.particles.size());
    const float time = 20.0F * static_cast<float>(index);
    const ParticleState state{85, 0, 0, 0.5, 0, 0};
    truth.particles.push_back({{.px = 0.5}, state, mass_of(species), 1, true, 100, time});
    for (u8 row = 0; row < 100; ++row) {
      ids.push_back(static_cast<u32>(spots.size()));
      spots.push_back({sector, row, 30, time + 400});
      crossing(spots.back(), index);
    }
    timings.push_back({time + 10 + late, time + 10 + late - 20, time + 10 + late + 20});
    dedx.push_back(charge);
    Track& made = tracks.emplace_back();
    made.x = 85, made.px = 0.5, made.charge = 1, made.sigma_q_over_pt = 0.01F;
    made.z = (sector == 0 ? late : -late) * 0.516F;
    made.first_cluster = 100 * index, made.cluster_count = 100;
    return made;
  }

  template <class T>
  [[nodiscard]] HostBuffer<const T> column(T Spot::*part, T more = 0) const {
    std::vector<T> values;
    for (const Spot& spot : spots) values.push_back(static_cast<T>(spot.*part + more));
    return HostBuffer<const T>(std::move(values));
  }

  [[nodiscard]] Tally tally(bool from_digits = true) const {
    FrameClusters clusters;
    clusters.time_origin = truth.start - 10;
    clusters.sector = column(&Spot::sector), clusters.row = column(&Spot::row);
    clusters.pad = column(&Spot::pad), clusters.time = column(&Spot::time, 10.0F);
    return tally_frame({clusters, from_digits, true, tracks, ids, timings, dedx}, truth,
                       detector("alice-run3"));
  }

  [[nodiscard]] double figure(const char* key) const { return to_json(tally(), {}).at(key); }

  FrameTruth truth{4'000'000'000, 0, {}, {}, {}};
  std::vector<Spot> spots;
  std::vector<Track> tracks;
  std::vector<u32> ids;
  std::vector<Timing> timings;
  std::vector<float> dedx;
};

TEST_F(QaFrame, ACrossingGetsOneClusterWithinItsReach) {
  truth.particles.emplace_back();
  for (const float time : {100.0F, 200.0F, 300.0F, 301.0F, 400.0F}) crossing({0, 5, 20, time});
  spots = {{0, 5, 21, 100},      {0, 5, 20.5, 100.25},  // split in two
           {0, 5, 21.9F, 200},                          // too far
           {0, 5, 20.5, 300.25},                        // one for two
           {0, 6, 20, 400},      {1, 5, 20, 400}};      // elsewhere
  EXPECT_DOUBLE_EQ(figure("cluster_efficiency"), 100 * 2.0 / 5);
  EXPECT_DOUBLE_EQ(figure("cluster_fakes"), 100 * 4.0 / 6);
  EXPECT_NEAR(figure("y_resolution"), 0.5 * 0.416, 1e-3);
  EXPECT_NEAR(figure("z_resolution"), 0.25 * 0.516, 1e-3);
  EXPECT_EQ(tally(false).clusters, ClusterCounts());
}

TEST_F(QaFrame, ATrackIsJudgedAtTheTimeThatItClaims) {
  track(0, 15);
  track(18, 15);
  track(18, 30).z = 0;
  EXPECT_EQ(tally().all.found_primaries, 3);
  EXPECT_EQ(tally().all.placed, 2);
  EXPECT_EQ(tally().frames.in_window, 2);
  EXPECT_NEAR(tally().frames.time_errors.size(0.5), 15, 0.02);
}

TEST_F(QaFrame, TheTimeResolutionLeavesOutTheVertex) {
  track(0, -9);
  track(18, 11);
  for (Particle& particle : truth.particles) particle.birth.z = 10 * 0.516;
  EXPECT_GT(figure("time_error"), 9);
  EXPECT_NEAR(figure("time_resolution"), 1, 0.01);
}

TEST_F(QaFrame, AParticleThatTheFrameCutsIsNeitherFindableNorAFake) {
  track(0, 0);
  truth.particles[0].whole = false;
  EXPECT_EQ(tally().all.primaries + tally().all.fakes, 0);
  EXPECT_EQ(tally().all.matched_particles, 1);
}

TEST_F(QaFrame, TheWidthOfDedxIsThatOfPionsOnAnyScale) {
  for (int i = -10; i <= 10; ++i) {
    track(0, 0, Species::pion, 2000 + 20 * static_cast<float>(i));
    track(0, 0, Species::electron, 3000 + 20 * static_cast<float>(i));
  }
  track(0, 0, Species::proton, 8000);
  track(0, 0, Species::pion, 0);
  const auto figures = to_json(tally(), {});
  EXPECT_NEAR(figures["dedx_resolution"], 6.83, 0.1);
  EXPECT_NEAR(figures["dedx_plateau"], 1.5, 0.005);
  EXPECT_NEAR(figures["dedx_separation"], 1000 / 136.5, 0.15);
  EXPECT_EQ(figures["out_of"]["dedx_resolution"], 21);
}

TEST_F(QaFrame, ItsFiguresTravelBetweenRanksAndAddUp) {
  track(0, 2);
  Tally sum = tally_from_bytes(to_bytes(tally()));
  EXPECT_EQ(sum, tally());
  sum += tally();
  EXPECT_EQ(sum.clusters.found, 200);
  EXPECT_EQ(sum.frames.pion_dedx.count(), 2);
  EXPECT_THAT(to_text(sum, 2, {}), testing::HasSubstr("Time           error 2.00 bins"));
}

}  // namespace
}  // namespace gpureco::tpc::app
