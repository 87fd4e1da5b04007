// The tracker beyond single tidy events: batches, calibrations, cosmics, and slices of time frames.
#include <gmock/gmock.h>

#include "Kernels/Tpc/detail/slice_tracking.hpp"
#include "Standalone/Tpc/simulation/frame_simulation.hpp"
#include "test/Kernels/tracker.hpp"
#include "test/support/backends.hpp"

namespace gpureco::test {
namespace {

using tpc::app::SimulatedFrame;

const tpc::Calibration& calibration() {
  static const tpc::Calibration maps = tpc::app::simulate_calibration(run3(), {}, 3);
  return maps;
}

/// The size that 68% of the values stay under.
double spread_of(std::vector<double> values) {
  EXPECT_GT(values.size(), 20U);
  for (double& value : values) value = std::abs(value);
  std::ranges::sort(values);
  return values.empty() ? HUGE_VAL : values[values.size() * 68 / 100];
}

template <class Figure>
double spread_over(const Matches& matches, const Figure& figure) {
  std::vector<double> values;
  for (const auto& [particle, tracks] : matches.findable) {
    if (!tracks.empty() && particle.primary) values.push_back(figure(particle, tracks[0]));
  }
  return spread_of(values);
}

double pull(const tpc::app::Particle& particle, const tpc::Track& track) {
  return (q_over_pt(track) - particle.charge / particle.first.pt()) / track.sigma_q_over_pt;
}

using Batches = BackendTest;
GPURECO_ON_EVERY_BACKEND(Batches);

TEST_P(Batches, GiveEachEventTheBytesThatItGetsAlone) {
  std::vector<Clusters> events{{}};
  for (const u32 particles : {3U, 120U, 40U, 1U, 40U}) {
    events.push_back(
        tpc::app::simulate(run3(), {.particles = particles, .curlers = true}, particles).clusters);
  }
  Tracker batched(settings().set("batch", std::to_string(events.size())));
  std::vector<Future<tpc::Tracks>> futures;
  futures.reserve(events.size());
  for (const Clusters& event : events) {
    futures.push_back(batched.chain.submit(event, {.more_follow = &event != &events.back()}));
  }
  Tracker alone;
  for (std::size_t i = 0; i < events.size(); ++i) {
    EXPECT_EQ(futures[i].get().results().batch_size(), events.size());
    EXPECT_TRUE(same_bits(futures[i].get(), alone(events[i]))) << "event " << i;
  }
}

TEST(CalibratedEvents, HaveRightMomentaOnlyWithTheirCalibration) {
  const SimulatedEvent event = tpc::app::simulate(
      run3(), {.particles = 600, .collisions = 30, .min_pt = 0.3, .vertex_spread = 20}, 7,
      calibration());
  Tracker tracker;
  const tpc::Tracks before = tracker(event.clusters);
  EXPECT_GT(spread_over(match_truth(before, event.truth), pull), 3);

  tracker.chain.calibrate(calibration());
  const Matches matches = match_truth(tracker(event.clusters), event.truth);
  EXPECT_GT(matches.share_found_whole(), 0.95);
  EXPECT_NEAR(spread_over(matches, pull), 1, 0.2);

  tracker.chain.calibrate({.field = {}, .correction = calibration().correction, .gains = {}});
  EXPECT_GT(spread_over(match_truth(tracker(event.clusters), event.truth), pull), 1.4);

  tracker.chain.calibrate({});
  tracker.chain.change("tpc.bz", "0.5");
  EXPECT_TRUE(same_bits(tracker(event.clusters), before));
}

TEST(CalibratedEvents, RefuseTheCalibrationOfAnotherDetector) {
  Tracker tracker(on_cpu(), tpc::detector("alice-run1"));
  EXPECT_THAT([&] { tracker.chain.calibrate(calibration()); },
              testing::ThrowsMessage<Error>(testing::HasSubstr("rows of the detector alice-run1")));
}

TEST(Cosmics, AreOneTrackWithTheirChargeAndDirection) {
  const SimulatedEvent event = tpc::app::simulate(run3(), {.particles = 0, .cosmics = 150}, 7);
  Tracker tracker;
  const auto is_one = [](const Match& match) { return match.tracks.size() == 1; };
  EXPECT_LT(match_truth(tracker(event.clusters), event.truth, 200).share(is_one), 0.2);

  tracker.chain.change("tpc.cosmics", "true");
  const tpc::Tracks tracks = tracker(event.clusters);
  const Matches matches = match_truth(tracks, event.truth, 200);
  EXPECT_GT(matches.findable.size(), 40U);
  EXPECT_GT(matches.share(is_one), 0.95);
  EXPECT_GT(matches.share([&](const Match& match) {
    if (match.tracks.empty()) return false;
    const tpc::Track& track = match.tracks[0];
    const auto ids = tracks.cluster_ids(track);
    const double along_frame = track.px * std::cos(track.alpha) + track.py * std::sin(track.alpha);
    return track.charge == match.particle.charge && track.py < 0 && along_frame > 0 &&
           event.clusters[ids.front()].y > event.clusters[ids.back()].y;
  }),
            0.95);
  EXPECT_NEAR(spread_over(matches, pull), 1, 0.4);
}

TEST(Cosmics, AreOneTrackAmongDistortedClusters) {
  const SimulatedEvent event =
      tpc::app::simulate(run3(), {.particles = 0, .cosmics = 150}, 7, calibration());
  Tracker tracker;
  tracker.chain.calibrate(calibration());
  tracker.chain.change("tpc.cosmics", "true");
  const Matches matches = match_truth(tracker(event.clusters), event.truth, 200);
  EXPECT_GT(matches.findable.size(), 40U);
  EXPECT_GT(matches.share([](const Match& match) { return match.tracks.size() == 1; }), 0.8);
}

struct SliceTracker {
  explicit SliceTracker(const Settings& settings = on_cpu())
      : rec(settings), chain(rec.add_chain<tpc::detail::SliceTracking>(run3())) {
    chain.calibrate(tpc::detail::maps_of(calibration(), run3()));
  }
  Results operator()(const tpc::FrameClusters& clusters, const SubmitOptions& options = {}) {
    const auto [first, last] = std::ranges::minmax(clusters.time);
    return chain.submit(clusters, first, last, options).get();
  }

  Reconstruction rec;
  tpc::detail::SliceTracking& chain;
};

const SimulatedFrame& frame() {
  static const SimulatedFrame simulated = [] {
    tpc::app::FrameOptions options{.rate = 300, .length = 1200, .digits = false};
    options.collision.particles = 12;
    options.collision.min_pt = 0.2;
    options.collision.max_eta = 0.6;
    options.collision.vertex_spread = 10;
    return tpc::app::simulate_frame(run3(), options, 5, calibration());
  }();
  return simulated;
}

Matches whole_particles_in(const tpc::Tracks& tracks) {
  Matches matches = match_truth(tracks, {frame().truth.particles, frame().labels, {}});
  std::erase_if(matches.findable, [](const Match& match) { return !match.particle.whole; });
  return matches;
}

/// Of the track that has this one's clusters.
template <class T>
T entry_for(const tpc::Tracks& tracks, const tpc::Track& track, std::string_view buffer) {
  const auto* found = std::ranges::find(tracks, track.first_cluster, &tpc::Track::first_cluster);
  return tracks.results().get<T>(buffer)[static_cast<std::size_t>(found - tracks.begin())];
}

TEST(Slice, HasItsParticlesWithTheirMomentaAndTimes) {
  const tpc::Tracks tracks(SliceTracker()(frame().clusters));
  expect_well_formed(tracks, frame().clusters.size());
  const Matches matches = whole_particles_in(tracks);
  EXPECT_GT(matches.findable.size(), 300U);
  EXPECT_GT(matches.share_found_whole(), 0.95);
  EXPECT_NEAR(spread_over(matches, pull), 1, 0.3);
  EXPECT_GT(matches.share([&](const Match& match) {
    if (match.tracks.empty()) return false;
    const auto timing = entry_for<tpc::Timing>(tracks, match.tracks[0], "timings");
    return timing.time_min <= match.particle.time && match.particle.time <= timing.time_max &&
           timing.time_min <= timing.time && timing.time <= timing.time_max;
  }),
            0.99);

  // A track that crosses the electrode has its true time. Any other is late by its vertex's z.
  std::vector<double> crossing;
  std::vector<double> pointing;
  const double bin_length = frame().clusters.readout.bin_length();
  for (const auto& [particle, found] : matches.findable) {
    if (found.empty() || !particle.primary) continue;
    const auto ids = tracks.cluster_ids(found[0]);
    const auto side = [&](u32 id) { return frame().clusters.sector[id] < run3().sectors ? 1 : -1; };
    const double late =
        (entry_for<tpc::Timing>(tracks, found[0], "timings").time - particle.time) * bin_length;
    if (side(ids.front()) != side(ids.back())) crossing.push_back(late);
    if (std::abs(particle.first.z) > 25)
      pointing.push_back(late + side(ids.front()) * particle.birth.z);
  }
  EXPECT_LT(spread_of(crossing), 0.3);
  EXPECT_LT(spread_of(pointing), 1);
}

TEST(Slice, MeasuresADedxThatFollowsTheChargeAndNotTheAngle) {
  const tpc::Tracks tracks(SliceTracker()(frame().clusters));
  std::array<std::vector<double>, 2> pions;  // Flat ones, and steep ones.
  std::vector<double> protons;
  for (const auto& [particle, found] : whole_particles_in(tracks).findable) {
    const double momentum = std::hypot(particle.first.pt(), particle.first.pz);
    if (found.empty() || momentum < 0.3 || momentum > 0.7) continue;
    const double dedx = entry_for<float>(tracks, found[0], "dedx");
    if (particle.mass == mass_of(tpc::app::Species::pion))
      pions.at(std::abs(particle.first.eta()) > 0.3 ? 1 : 0).push_back(dedx);
    if (particle.mass == mass_of(tpc::app::Species::proton)) protons.push_back(dedx);
  }
  const double usual = spread_of(pions[0]);
  EXPECT_NEAR(spread_of(pions[1]) / usual, 1, 0.04);
  ASSERT_FALSE(protons.empty());
  EXPECT_GT(std::ranges::min(protons), 1.5 * usual);
}

TEST(Slice, NamesABadCluster) {
  SliceTracker tracker;
  const auto expect_refusal = [&](auto column, auto value, const std::string& message) {
    tpc::FrameClusters bad = frame().clusters;
    std::vector values((bad.*column).begin(), (bad.*column).end());
    values[12] = value;
    bad.*column = HostBuffer<const decltype(value)>(std::move(values));
    EXPECT_THAT([&] { tracker.chain.submit(bad, -1, 1300).get(); },
                testing::ThrowsMessage<Error>(testing::HasSubstr(message)));
  };
  expect_refusal(&tpc::FrameClusters::pad, 70.0F,
                 "cluster 12 lies beyond the pads of row 0, which has 66");
  expect_refusal(&tpc::FrameClusters::time, std::nanf(""), "cluster 12 has a time");
  expect_refusal(&tpc::FrameClusters::row, u8{152}, "cluster 12 is on row 152");
}

using AnySlice = BackendTest;
GPURECO_ON_EVERY_BACKEND(AnySlice);

TEST_P(AnySlice, GivesTheBitsOfScalarCodeAtEveryStep) {
  const Results expected = SliceTracker(on_cpu().set("cpu.instruction_set", "scalar"))(
      frame().clusters, {.keep_steps = true});
  const auto difference =
      first_difference(SliceTracker(settings())(frame().clusters, {.keep_steps = true}), expected);
  EXPECT_FALSE(difference) << difference.value_or(Difference()).description;
}

}  // namespace
}  // namespace gpureco::test
