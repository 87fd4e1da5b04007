// Whether the tracker copes with a detector that is not as described, and with close tracks.
#include <functional>

#include "Standalone/Tpc/simulation/sector_frames.hpp"
#include "test/Kernels/tracker.hpp"

namespace gpureco::test {
namespace {

using tpc::app::Truth;

/// Moves a cluster along its pad row and along the drift.
void shift(tpc::Cluster& cluster, double y, double z) {
  const auto along_row = tpc::app::SectorFrames(run3()).to_global(cluster.sector, {0, y});
  cluster.x += static_cast<float>(along_row.real());
  cluster.y += static_cast<float>(along_row.imag());
  cluster.z += static_cast<float>(z);
}

TEST(DeadRows, NoPatternBlindsTheTracker) {
  std::map<std::string, std::function<bool(u32 sector, u32 row)>> patterns;
  for (u32 period = 2; period <= 11; ++period) {
    patterns["one in " + std::to_string(period)] = [=](u32 sector, u32 row) {
      return (row + sector) % period == 0;
    };
  }
  for (const auto& [live, dead] :
       {std::pair{1U, 2U}, {1U, 3U}, {2U, 2U}, {3U, 7U}, {8U, 8U}, {20U, 20U}}) {
    patterns[std::to_string(live) + " live, " + std::to_string(dead) + " dead"] =
        [live = live, dead = dead](u32 sector, u32 row) {
          return (row + sector) % (live + dead) >= live;
        };
  }
  patterns["half, at random"] = [](u32 sector, u32 row) {
    return std::hash<std::string>()(std::to_string(1000 * sector + row)) % 2 == 0;
  };
  Tracker tracker;
  for (const u32 particles : {40U, 400U}) {
    const SimulatedEvent whole =
        tpc::app::simulate(run3(), {.particles = particles, .min_pt = 0.2}, 7);
    for (const auto& [name, is_dead] : patterns) {
      SCOPED_TRACE(name + ", " + std::to_string(particles) + " particles");
      // A dead row still has its noise.
      const SimulatedEvent event =
          without(whole, [&, &is_dead = is_dead](const tpc::Cluster& cluster, u32 label) {
            return label != Truth::noise && is_dead(cluster.sector, cluster.row);
          });
      const Matches matches = match_truth(tracker(event.clusters), event.truth, 30);
      EXPECT_GT(matches.findable.size(), particles / 2);
      EXPECT_GT(matches.share([](const Match& match) { return !match.tracks.empty(); }), 0.94);
      EXPECT_GT(matches.share_found_whole(), 0.8);
    }
  }
}

TEST(WornDetector, WideErrorsAndShiftedChambersCostNoTracksAndShowInChi2) {
  constexpr float widening = 2.5;
  tpc::Detector worn = run3();
  for (tpc::ClusterError* error : {&worn.error_y, &worn.error_z}) {
    *error = {widening * error->base, widening * error->diffusion, widening * error->angular};
  }
  SimulatedEvent event = tpc::app::simulate(worn, {.particles = 500, .min_pt = 0.2}, 7);
  Tracker tracker;
  const Matches matches = match_truth(tracker(event.clusters), event.truth);
  EXPECT_GT(matches.share_found_whole(), 0.97);
  EXPECT_NEAR(matches.share([](const Match& match) {
    if (match.tracks.empty()) return false;
    const double error =
        q_over_pt(match.tracks[0]) - match.particle.charge / match.particle.first.pt();
    return std::abs(error) < match.tracks[0].sigma_q_over_pt;
  }),
              0.68, 0.1);
  EXPECT_GT(matches.share([](const Match& match) {
    return !match.tracks.empty() &&
           std::abs(match.tracks[0].chi2 / static_cast<float>(match.tracks[0].ndf) /
                        (widening * widening) -
                    1) < 0.3;
  }),
            0.9);

  for (tpc::Cluster& cluster : event.clusters) {
    const unsigned chamber = 4 * cluster.sector + cluster.row / 40;
    shift(cluster, 0.2 * std::sin(chamber), 0.2 * std::cos(2.0 * chamber));
  }
  EXPECT_GT(match_truth(tracker(event.clusters), event.truth).share_found_whole(), 0.95);
}

/// Each particle gets a twin that crosses it at a small angle. Clusters within 6 mm fuse.
SimulatedEvent with_twins(SimulatedEvent event) {
  std::mt19937 random(1);
  std::normal_distribution<double> normal;
  const std::vector particles = event.truth.particles;
  event.truth.particles.insert(event.truth.particles.end(), particles.begin(), particles.end());
  const std::size_t clusters = event.clusters.size();
  for (std::size_t i = 0; i < clusters; ++i) {
    const u32 label = event.truth.labels[i];
    const double past_crossing = run3().rows[event.clusters[i].row].x - 130 - label % 40;
    const double y = 0.022 * past_crossing * std::cos(label) + 0.08 * normal(random);
    const double z = 0.022 * past_crossing * std::sin(label) + 0.08 * normal(random);
    if (std::hypot(y, z) < 0.6) {
      shift(event.clusters[i], y / 2, z / 2);
      event.truth.labels[i] = Truth::noise;
      continue;
    }
    event.clusters.push_back(event.clusters[i]);
    shift(event.clusters.back(), y, z);
    event.truth.labels.push_back(label + static_cast<u32>(particles.size()));
  }
  return event;
}

TEST(CloseTracks, BothLeaveAFusedStretchOnTheirOwnBranch) {
  const SimulatedEvent event = with_twins(tpc::app::simulate(run3(),
                                                             {.particles = 100,
                                                              .spectrum = tpc::app::Spectrum::flat,
                                                              .min_pt = 3,
                                                              .secondaries = 0,
                                                              .noise = 0},
                                                             7));
  const tpc::Tracks tracks = Tracker()(event.clusters);
  expect_well_formed(tracks, event.clusters.size());
  const auto whole = std::ranges::count_if(tracks, [&](const tpc::Track& track) {
    std::map<u32, u32> votes;
    for (const u32 id : tracks.cluster_ids(track)) ++votes[event.truth.labels[id]];
    const u32 fused = std::exchange(votes[Truth::noise], 0);
    const u32 own =
        std::ranges::max_element(votes, {}, [](auto vote) { return vote.second; })->second;
    return track.cluster_count > 110 && own + fused > 0.95 * track.cluster_count;
  });
  EXPECT_GT(whole, 130) << "of 200; one of each pair would be 100";
}

}  // namespace
}  // namespace gpureco::test
