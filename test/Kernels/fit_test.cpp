// Whether the fit's parameters and errors are right.
#include <complex>

#include "test/Kernels/reference_fit.hpp"
#include "test/Kernels/tracker.hpp"

namespace gpureco::test {
namespace {

/// In the sector frame of `track`, of a particle at this place with this momentum.
TrackParameters parameters_of(const tpc::Track& track, const tpc::app::ParticleState& state,
                              int charge) {
  const auto axis = std::polar(1.0, double{track.alpha});
  return {(std::complex(state.x, state.y) / axis).imag(), state.z,
          (std::complex(state.px, state.py) / axis).imag() / state.pt(), state.pz / state.pt(),
          charge / state.pt()};
}

TrackParameters parameters_of(const tpc::Track& track) {
  return parameters_of(track, {track.x, track.y, track.z, track.px, track.py, track.pz},
                       track.charge);
}

double covariance_of(const tpc::Track& track, std::size_t i, std::size_t j) {
  return track.covariance[i * (i + 1) / 2 + j];
}

void expect_agreement(const tpc::Track& track, const ReferenceFit& reference) {
  const auto sigma = [&](std::size_t i) { return std::sqrt(reference.covariance[i][i]); };
  for (std::size_t i = 0; i < 5; ++i) {
    EXPECT_NEAR(parameters_of(track)[i], reference.parameters[i], 0.1 * sigma(i)) << i;
    for (std::size_t j = 0; j <= i; ++j) {
      EXPECT_NEAR(covariance_of(track, i, j), reference.covariance[i][j],
                  0.05 * sigma(i) * sigma(j))
          << i << ", " << j;
    }
  }
  EXPECT_NEAR(track.chi2, reference.chi2, 0.02 * reference.chi2);
}

TEST(Fit, AgreesWithLeastSquaresInDoublePrecision) {
  for (const double pt : {0.25, 1.0, 8.0}) {
    const double bz = pt == 1.0 ? -0.5 : 0.5;
    const SimulatedEvent event = tpc::app::simulate(run3(),
                                                    {.particles = 4,
                                                     .bz = bz,
                                                     .spectrum = tpc::app::Spectrum::flat,
                                                     .min_pt = pt,
                                                     .max_pt = pt},
                                                    7);
    const tpc::Tracks tracks = Tracker(on_cpu(bz).set("tpc.outlier_chi2", "1e6"))(event.clusters);
    ASSERT_EQ(tracks.size(), 4U);
    for (const tpc::Track& track : tracks) {
      SCOPED_TRACE(testing::Message() << "pT " << pt << ", track " << &track - tracks.begin());
      Clusters clusters;
      for (const u32 id : tracks.cluster_ids(track)) clusters.push_back(event.clusters[id]);
      EXPECT_EQ(track.ndf, 2 * clusters.size() - 5);
      expect_agreement(track, reference_fit(run3(), bz, clusters, parameters_of(track)));
    }
  }
}

TEST(Fit, HasUnitPullsInAllFiveParameters) {
  const SimulatedEvent event = tpc::app::simulate(run3(), {.particles = 1000, .min_pt = 0.2}, 7);
  TrackParameters sums{};
  TrackParameters squares{};
  double count = 0;
  double chi2_per_ndf = 0;
  for (const auto& [particle, tracks] :
       match_truth(Tracker()(event.clusters), event.truth).findable) {
    // The truth is known at the first cluster only.
    if (tracks.empty()) continue;
    const tpc::Track& track = tracks[0];
    const auto miss = std::complex(track.x - particle.first.x, track.y - particle.first.y);
    if (std::abs((miss / std::polar(1.0, double{track.alpha})).real()) > 0.01) continue;
    const TrackParameters truth = parameters_of(track, particle.first, particle.charge);
    for (std::size_t i = 0; i < 5; ++i) {
      const double pull =
          (parameters_of(track)[i] - truth[i]) / std::sqrt(covariance_of(track, i, i));
      sums[i] += pull;
      squares[i] += pull * pull;
    }
    chi2_per_ndf += double{track.chi2} / track.ndf;
    ++count;
  }
  ASSERT_GT(count, 900);
  EXPECT_NEAR(chi2_per_ndf / count, 1, 0.03);
  for (std::size_t i = 0; i < 5; ++i) {
    EXPECT_NEAR(sums[i] / count, 0, 0.12) << i;
    EXPECT_NEAR(std::sqrt(squares[i] / count), 1, 0.1) << i;
  }
}

TEST(Fit, LeavesOutliersOut) {
  const SimulationOptions options{.particles = 1, .min_pt = 1, .max_eta = 0.1, .noise = 0};
  Clusters clusters = tpc::app::simulate(run3(), options, 7).clusters;
  Tracker tracker;
  const tpc::Track clean = tracker(clusters)[0];
  for (const std::size_t i : {40U, 70U, 100U}) clusters[i].z += 0.45F;
  const tpc::Track spoilt = tracker(clusters)[0];
  tracker.chain.change("tpc.outlier_chi2", "1e6");
  const tpc::Track uncut = tracker(clusters)[0];
  EXPECT_LT(spoilt.ndf, uncut.ndf);
  EXPECT_LT(spoilt.chi2, uncut.chi2 - 16);
  EXPECT_NEAR(spoilt.z, clean.z, 0.01);
}

}  // namespace
}  // namespace gpureco::test
