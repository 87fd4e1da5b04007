// The residuals and outer ends of the setting tpc.refit.
#include <gmock/gmock.h>

#include <complex>
#include <random>

#include "Kernels/Tpc/detail/slice_tracking.hpp"
#include "Kernels/Tpc/propagation.hpp"
#include "Standalone/Tpc/simulation/frame_simulation.hpp"
#include "test/Kernels/moments.hpp"
#include "test/Kernels/tracker.hpp"
#include "test/support/backends.hpp"

namespace gpureco::test {
namespace {

using tpc::Residual;

Settings refitting(double bz = 0.5) { return on_cpu(bz).set("tpc.refit", "true"); }

tpc::Detector with_errors(float error) {
  tpc::Detector detector = run3();
  detector.error_y = detector.error_z = {error, 0, 0};
  return detector;
}

std::complex<double> row_axis(const tpc::Cluster& cluster) {
  return std::polar(1.0, (100 + 20.0 * cluster.sector) * M_PI / 180);
}

/// Of the used clusters, in y and z together.
Moments pulls_of(const tpc::Tracks& tracks) {
  Moments pulls;
  for (const Residual& r : tracks.results().get<Residual>("residuals")) {
    if (r.status != tpc::cluster_used) continue;
    pulls.add(r.y / r.sigma_y);
    pulls.add(r.z / r.sigma_z);
  }
  return pulls;
}

TEST(Refit, PredictsWhereTheParticleWasWithinItsErrors) {
  constexpr float error = 0.08F;
  for (const double bz : {0.5, 0.0}) {
    // Without a field, the fit takes every particle to have this pT.
    const SimulationOptions options{
        .particles = 300, .bz = bz, .min_pt = bz == 0 ? 0.5 : 0.2, .max_pt = bz == 0 ? 0.5 : 10};
    const Clusters exact = tpc::app::simulate(with_errors(1e-4F), options, 5).clusters;
    Clusters smeared = exact;
    std::mt19937 random(1);
    std::normal_distribution<double> normal(0, error);
    std::vector<double> true_dy;
    for (tpc::Cluster& cluster : smeared) {
      const auto shift = row_axis(cluster) * true_dy.emplace_back(normal(random));
      cluster.x += float(shift.real());
      cluster.y += float(shift.imag());
      cluster.z += float(normal(random));
    }
    const tpc::Tracks tracks = Tracker(refitting(bz), with_errors(error))(smeared);
    std::array<Moments, 4> pulls;  // Of the track in y and z, and of its outer end.
    for (std::size_t t = 0; t < tracks.size(); ++t) {
      const auto ids = tracks.cluster_ids(tracks[t]);
      for (std::size_t i = 0; i < ids.size(); ++i) {
        const Residual& r = tracks.residuals(tracks[t])[i];
        ASSERT_EQ(r.row, exact[ids[i]].row);
        ASSERT_NEAR(r.drift, 250 - std::abs(exact[ids[i]].z), 2);
        pulls[0].add((true_dy[ids[i]] - r.y) / r.fit_sigma_y);
        pulls[1].add((smeared[ids[i]].z - exact[ids[i]].z - r.z) / r.fit_sigma_z);
      }
      const tpc::Track& end = tracks.outer_ends()[t];
      const tpc::Cluster& last = exact[ids.back()];
      const auto miss = std::complex<double>(end.x - last.x, end.y - last.y) / row_axis(last);
      pulls[2].add(miss.real() / std::sqrt(end.covariance[0]));
      pulls[3].add((end.z - last.z) / std::sqrt(end.covariance[2]));
    }
    ASSERT_GT(tracks.size(), 280U);
    EXPECT_NEAR(pulls_of(tracks).rms(), 1, 0.01) << bz;
    for (const Moments& pull : pulls) EXPECT_NEAR(pull.rms(), 1, 0.12) << &pull - pulls.data();
  }
}

TEST(Refit, LeavesAClusterOutOfItsOwnResidual) {
  const SimulationOptions options{.particles = 1, .min_pt = 1, .max_eta = 0.1, .noise = 0};
  const Clusters clusters = tpc::app::simulate(with_errors(0.01F), options, 7).clusters;
  Tracker tracker(refitting());
  const tpc::Tracks clean = tracker(clusters);
  const auto ids = clean.cluster_ids(clean[0]);
  // At an end, the fit of all clusters would follow a tenth of the way.
  for (const auto& [i, shift] : {std::pair<std::size_t, float>(0, 0.25F),
                                 {ids.size() - 1, 0.25F},
                                 {70, 0.25F},
                                 {70, 0.45F}}) {
    Clusters moved = clusters;
    moved[ids[i]].z += shift;
    const tpc::Tracks tracks = tracker(moved);
    ASSERT_EQ(tracks[0].cluster_count, ids.size());
    const Residual& after = tracks.residuals(tracks[0])[i];
    EXPECT_NEAR(after.z - clean.residuals(clean[0])[i].z, shift, 0.009) << i;  // The grid's step.
    EXPECT_EQ(after.status, shift > 0.4F ? tpc::cluster_outlier : tpc::cluster_used) << i;
  }
}

TEST(Refit, AgreesWithTheFitOnCurlersToo) {
  const SimulatedEvent event =
      tpc::app::simulate(run3(), {.particles = 150, .mean_pt = 0.25, .curlers = true}, 2);
  const tpc::Tracks tracks = Tracker(refitting())(event.clusters);
  const tpc::Propagator propagator(run3(), 0.5);
  std::size_t later_legs = 0, counted_alike = 0;
  Moments momentum_pulls;
  for (std::size_t t = 0; t < tracks.size(); ++t) {
    u32 used = 0;
    for (const Residual& r : tracks.residuals(tracks[t])) {
      used += r.status == tpc::cluster_used || r.status == tpc::cluster_fused ? 1 : 0;
      later_legs += r.status == tpc::cluster_not_fitted ? 1 : 0;
      ASSERT_EQ(r.status == tpc::cluster_not_fitted, r.sigma_y == 0);
    }
    ASSERT_LE(2 * used - 5, tracks[t].ndf);
    counted_alike += 2 * used - 5 == tracks[t].ndf ? 1 : 0;
    const tpc::Track& end = tracks.outer_ends()[t];
    EXPECT_EQ(tracks.cluster_ids(end).data(), tracks.cluster_ids(tracks[t]).data());
    const tpc::Track flown = propagator.to_point(tracks[t], {end.x, end.y, end.z}).value();
    momentum_pulls.add((q_over_pt(flown) - q_over_pt(end)) / flown.sigma_q_over_pt);
  }
  EXPECT_GT(later_legs, 1000U);
  EXPECT_GT(counted_alike, tracks.size() * 9 / 10);
  EXPECT_LT(momentum_pulls.rms(), 1.3);
}

TEST(Refit, IsOnlyThereOnRequest) {
  const Clusters clusters = tpc::app::simulate(run3(), {.particles = 20}, 1).clusters;
  Tracker plain;
  const tpc::Tracks tracks = plain(clusters);
  EXPECT_TRUE(same_bits(tracks, Tracker(refitting())(clusters)));
  const auto names_the_setting = testing::ThrowsMessage<Error>(testing::HasSubstr("tpc.refit"));
  EXPECT_THAT([&] { (void)tracks.outer_ends(); }, names_the_setting);
  EXPECT_THAT([&] { (void)tracks.residuals(tracks[0]); }, names_the_setting);
  EXPECT_THAT([&] { plain.chain.change("tpc.refit", "true"); }, names_the_setting);
}

TEST(Refit, UsesTheCalibration) {
  const tpc::Calibration calibration = tpc::app::simulate_calibration(run3(), {}, 1);
  Tracker tracker(refitting());
  tracker.chain.calibrate(calibration);
  const Moments pulls = pulls_of(tracker(tpc::app::simulate(run3(), {}, 1, calibration).clusters));
  EXPECT_GT(pulls.count, 20'000);
  EXPECT_NEAR(pulls.rms(), 1, 0.05);
}

TEST(Refit, WorksOnASliceOfAFrame) {
  const tpc::app::FrameOptions options{.collision = {.particles = 20}, .rate = 20, .digits = false};
  const tpc::FrameClusters clusters = tpc::app::simulate_frame(run3(), options, 1).clusters;
  Reconstruction rec(refitting());
  auto& chain = rec.add_chain<tpc::detail::SliceTracking>(run3());
  const tpc::Tracks tracks(chain.submit(clusters, 0, float(options.length)).get());
  ASSERT_EQ(tracks.outer_ends().size(), tracks.size());
  const tpc::Propagator propagator(run3(), 0.5);
  Moments z_pulls;
  for (std::size_t t = 0; t < tracks.size(); ++t) {
    const tpc::Track& end = tracks.outer_ends()[t];
    const tpc::Track flown = propagator.to_beam_line(tracks[t], end.x, end.y).value();
    z_pulls.add((flown.z - end.z) / std::sqrt(flown.covariance[2]));
  }
  EXPECT_LT(z_pulls.rms(), 1.3);
  EXPECT_GT(pulls_of(tracks).count, clusters.size());
  EXPECT_NEAR(pulls_of(tracks).rms(), 0.8, 0.4);
}

using Refits = BackendTest;
GPURECO_ON_EVERY_BACKEND(Refits);

TEST_P(Refits, GiveTheSameBitsInABatchAsAloneOnTheCpu) {
  Tracker reference(refitting().set("threads", "1"));
  Tracker tracker(settings({"tpc.refit=true", "batch=3", "in_flight=1", "debug.poison=true",
                            "debug.guards=true", "log_level=off"}));
  const SimulationOptions options{.particles = 25, .mean_pt = 0.3, .curlers = true};
  const std::array events{tpc::app::simulate(run3(), options, 1).clusters, Clusters(),
                          tpc::app::simulate(run3(), options, 2).clusters};
  std::vector<Future<tpc::Tracks>> futures;
  for (const Clusters& clusters : events) {
    futures.push_back(tracker.chain.submit(clusters, {.more_follow = futures.size() < 2}));
  }
  for (std::size_t i = 0; i < events.size(); ++i) {
    const tpc::Tracks tracks = futures[i].get();
    const tpc::Tracks expected = reference(events[i]);
    const auto residuals = [](const tpc::Tracks& of) {
      return std::as_bytes(of.results().get<Residual>("residuals"));
    };
    EXPECT_EQ(tracks.results().batch_size(), 3U);
    EXPECT_EQ(tracks.outer_ends().empty(), events[i].empty());
    EXPECT_TRUE(std::ranges::equal(residuals(tracks), residuals(expected)));
    EXPECT_TRUE(std::ranges::equal(std::as_bytes(tracks.outer_ends()),
                                   std::as_bytes(expected.outer_ends())));
  }
}

}  // namespace
}  // namespace gpureco::test
