#include "Kernels/Tpc/frames.hpp"

#include <gmock/gmock.h>

#include <numeric>
#include <random>

#include "Kernels/Tpc/frames/stitching.hpp"
#include "Standalone/Tpc/simulation/frame_simulation.hpp"
#include "test/Kernels/tracker.hpp"

namespace gpureco::test {
namespace {

using testing::HasSubstr, testing::ThrowsMessage;
using tpc::FrameClusters, tpc::ReconstructedFrame;
using tpc::detail::slices_of, tpc::detail::TimeSlice;
using Ids = std::vector<u32>;

constexpr double drift_time = 500;

TEST(Slices, HoldEveryTrackWholeWhereItIsKept) {
  std::mt19937 random(1);
  std::vector<float> times(5000);
  for (float& time : times) time = 1e5F + static_cast<float>(random() % (20'000 * 64)) / 64;
  std::erase_if(times, [](float time) { return time > 105'000 && time < 111'000; });
  for (const double length : {2.5, 4.0, 8.0}) {
    float kept_until = 0;
    std::vector<int> uses(times.size());
    for (const TimeSlice& slice : slices_of(times, drift_time, length)) {
      EXPECT_LE(slice.last_time - slice.first_time, length * drift_time);
      const Ids ids = ids_of(slice);
      ASSERT_FALSE(ids.empty());
      for (u32 id = 0; id < times.size(); ++id) {
        const bool is_inside = slice.first_time <= times[id] && times[id] < slice.last_time;
        ASSERT_EQ(std::ranges::binary_search(ids, id), is_inside);
        if (times[id] < kept_until || times[id] >= slice.keeps_until) continue;
        ++uses[id];
        EXPECT_GE(times[id], std::max(slice.first_time, slice.whole_from));
        EXPECT_GT(slice.last_time,
                  std::min<double>(times[id] + drift_time, std::ranges::max(times)));
      }
      kept_until = slice.keeps_until;
    }
    EXPECT_THAT(uses, testing::Each(1));
  }
}

TEST(Slices, RefuseTimesThatNoFrameHas) {
  const auto refusal = [](float time, const char* message) {
    EXPECT_THAT(
        [&] {
          slices_of(std::vector{5.0F, time, 7.0F}, drift_time, 4);
        },
        ThrowsMessage<Error>(HasSubstr(message)));
  };
  refusal(std::nanf(""), "cluster 1 has the time nan");
  refusal(-std::numeric_limits<float>::infinity(), "cluster 1 has the time -inf");
  refusal(3e5F, "longer than the limit of 262144 bins");
}

/// Two slices that both hold clusters at the times 0, 1, 2 and so on, with the seam at 10 to 20.
std::vector<Ids> stitched(const std::vector<Ids>& of_first, const std::vector<Ids>& of_second) {
  std::vector<float> times(100);
  std::iota(times.begin(), times.end(), 0.0F);
  tpc::detail::Stitcher stitcher(times);
  const auto add = [&](float whole_from, float keeps_until, const std::vector<Ids>& lists) {
    std::vector<tpc::Track> tracks;
    Ids ids;
    for (const Ids& list : lists) {
      tracks.emplace_back().first_cluster = static_cast<u32>(ids.size());
      tracks.back().cluster_count = static_cast<u32>(list.size());
      ids.insert(ids.end(), list.begin(), list.end());
    }
    stitcher.add(
        {0, 100, whole_from, keeps_until, {{0, 100}}, 100},
        {HostBuffer<const tpc::Track>(std::move(tracks)), HostBuffer<const u32>(std::move(ids)),
         HostBuffer<const tpc::Timing>(std::vector<tpc::Timing>(lists.size())),
         HostBuffer<const float>(std::vector<float>(lists.size()))});
  };
  add(-1, 20, of_first);
  add(15, 1000, of_second);
  const tpc::detail::TrackColumns all = stitcher.finish();
  std::vector<Ids> lists;
  for (const tpc::Track& track : all.tracks) {
    const u32* first = &all.cluster_ids[track.first_cluster];
    lists.emplace_back(first, first + track.cluster_count);
  }
  return lists;
}

TEST(Stitching, KeepsATrackOnceThoughTheSlicesDisagree) {
  const Ids early{19, 30, 40, 50}, late{30, 40, 50}, cut{11, 30, 40, 50};
  EXPECT_EQ(stitched({early}, {late}), std::vector<Ids>{early});
  EXPECT_EQ(stitched({late}, {early}), std::vector<Ids>{early});
  EXPECT_EQ(stitched({late}, {cut}), std::vector<Ids>{cut});
  EXPECT_EQ(stitched({late}, {late}), std::vector<Ids>{late});
  EXPECT_EQ(stitched({}, {early}), std::vector<Ids>{early});
  EXPECT_THAT(stitched({}, {cut}), testing::IsEmpty());
  EXPECT_EQ(stitched({early, cut}, {}).size(), 2U) << "tracks of one slice may share clusters";
}

const tpc::app::SimulatedFrame& long_frame() {
  static const auto frame = tpc::app::simulate_frame(
      run3(), {.collision = {.particles = 4}, .rate = 100, .length = 3800, .digits = false}, 1);
  return frame;
}

const tpc::app::SimulatedFrame& short_frame() {
  static const auto frame = tpc::app::simulate_frame(
      run3(), {.collision = {.particles = 2}, .rate = 100, .length = 600}, 2);
  return frame;
}

struct FrameTest : testing::Test {
  Reconstruction rec{on_cpu()};
  tpc::Frames frames{rec, run3()};
};

/// By label: the clusters of each of that particle's tracks.
std::map<u32, std::vector<std::size_t>> tracks_by_particle(const ReconstructedFrame& frame,
                                                           const Ids& labels) {
  std::map<u32, std::vector<std::size_t>> found;
  for (const tpc::Track& track : frame) {
    const std::span<const u32> ids = frame.cluster_ids(track);
    found[labels[ids[ids.size() / 2]]].push_back(ids.size());
  }
  return found;
}

TEST_F(FrameTest, NoTrackIsLostOrDoubledAtASeam) {
  const auto& [digits, clusters, labels, truth] = long_frame();
  frames.change("frames.slice_length", "8");
  const auto in_one = frames.submit(clusters);
  frames.change("frames.slice_length", "2.5");
  const ReconstructedFrame sliced = frames.submit(clusters).get();
  const ReconstructedFrame whole = in_one.get();
  ASSERT_EQ(whole.slices(), 1U);
  ASSERT_EQ(sliced.slices(), 5U);
  EXPECT_EQ(whole.clusters().time.data(), clusters.time.data());
  auto expected = tracks_by_particle(whole, labels);
  auto found = tracks_by_particle(sliced, labels);
  ASSERT_GT(expected.size(), 200U);
  // The grid rounds differently in each slice, so a marginal cluster may come or go.
  for (const auto& [label, lengths] : expected) {
    ASSERT_EQ(found[label].size(), lengths.size()) << label;
    EXPECT_NEAR(std::ranges::max(found[label]), std::ranges::max(lengths), 3) << label;
  }
  EXPECT_EQ(sliced.size(), whole.size());
  for (std::size_t i = 0; i < sliced.size(); ++i) {
    const float time = clusters.time[sliced.cluster_ids(sliced[i])[0]];
    EXPECT_NEAR(sliced.timings()[i].time, time - 242, 260);
    EXPECT_GT(sliced.dedx()[i], 0);
  }
}

TEST_F(FrameTest, TheOrderAndTheOriginOfTimeDoNotMatter) {
  const FrameClusters& clusters = long_frame().clusters;
  Ids order(clusters.size());
  std::iota(order.begin(), order.end(), 0U);
  std::ranges::shuffle(order, std::mt19937(1));
  FrameClusters shuffled = clusters;
  tpc::detail::for_each_cluster_column(
      [&]<class T>(const std::string& name, HostBuffer<const T> FrameClusters::*column) {
        std::vector<T> values;
        for (const u32 id : order)
          values.push_back((clusters.*column)[id] + (name == "time" ? 200'000 : 0));
        shuffled.*column = HostBuffer<const T>(std::move(values));
      });
  const ReconstructedFrame expected = frames.submit(clusters).get();
  const ReconstructedFrame found = frames.submit(shuffled).get();
  ASSERT_GT(found.slices(), 1U);
  ASSERT_EQ(found.size(), expected.size());
  EXPECT_TRUE(std::ranges::equal(found.all_cluster_ids(), expected.all_cluster_ids(), {},
                                 [&](u32 id) { return order[id]; }));
  for (std::size_t i = 0; i < found.size(); ++i) {
    EXPECT_NEAR(found[i].px, expected[i].px, 1e-4 * std::abs(expected[i].px));
    EXPECT_NEAR(found.timings()[i].time - 200'000.0, expected.timings()[i].time, 1.0 / 64);
  }
}

TEST_F(FrameTest, AnErrorNamesTheClusterByItsIdInTheFrame) {
  FrameClusters clusters = long_frame().clusters;
  const auto last =
      static_cast<std::size_t>(std::ranges::max_element(clusters.time) - clusters.time.begin());
  std::vector pads(clusters.pad.begin(), clusters.pad.end());
  pads[last] = 200;
  clusters.pad = HostBuffer<const float>(std::move(pads));
  EXPECT_THAT(
      [&] { frames.submit(clusters).get(); },
      ThrowsMessage<Error>(HasSubstr("cluster " + std::to_string(last) + " has the pad 200")));
  clusters.q_max = {};
  EXPECT_THAT([&] { frames.submit(clusters).get(); },
              ThrowsMessage<Error>(HasSubstr("'q_max' has 0")));
  EXPECT_TRUE(frames.submit(FrameClusters()).get().empty());
  EXPECT_FALSE(frames.submit(short_frame().clusters).get().empty());
}

TEST(Frames, EachKeepsTheCalibrationThatItWasSubmittedWith) {
  Reconstruction rec(on_cpu().set("in_flight", "3"));
  tpc::Frames frames(rec, run3());
  const std::array calibrations{tpc::Calibration(), tpc::app::simulate_calibration(run3(), {}, 1)};
  std::vector<ReconstructedFrame> alone;
  std::vector<Future<ReconstructedFrame>> together;
  for (std::size_t i = 0; i < 6; ++i) {
    frames.calibrate(calibrations[i % 2]);
    const auto future = frames.submit(short_frame().digits);
    i < 2 ? alone.push_back(future.get()) : together.push_back(future);
  }
  ASSERT_TRUE(rec.synchronize());
  EXPECT_FALSE(same_parameters(alone[0], alone[1]));
  for (std::size_t i = 0; i < together.size(); ++i) {
    ASSERT_TRUE(together[i].is_ready());
    EXPECT_TRUE(same_bits(together[i].get(), alone[i % 2]));
    EXPECT_TRUE(std::ranges::equal(together[i].get().dedx(), alone[i % 2].dedx()));
  }
}

TEST_F(FrameTest, StagesRunAloneAsTheyDoTogether) {
  const ReconstructedFrame all = frames.submit(short_frame().digits).get();
  ASSERT_FALSE(all.empty());
  frames.change("frames.tracking", "false");
  const ReconstructedFrame clustered = frames.submit(short_frame().digits).get();
  EXPECT_TRUE(clustered.empty());
  frames.change("frames.tracking", "true");
  frames.change("frames.dedx", "false");
  const ReconstructedFrame tracked = frames.submit(clustered.clusters()).get();
  EXPECT_TRUE(same_bits(tracked, all));
  EXPECT_THAT(std::vector(tracked.dedx().begin(), tracked.dedx().end()), testing::Each(0));
  EXPECT_THROW(frames.change("frames.slice_length", "9"), Error);
}

TEST_F(FrameTest, FusedClustersStayOutOfDedx) {
  const FrameClusters& clean = short_frame().clusters;
  const auto mean_dedx = [&](const FrameClusters& clusters) {
    const ReconstructedFrame frame = frames.submit(clusters).get();
    return std::reduce(frame.dedx().begin(), frame.dedx().end()) / static_cast<float>(frame.size());
  };
  const auto gain_with_fused_rows = [&](float widening) {
    std::vector charges(clean.q_total.begin(), clean.q_total.end());
    std::vector widths(clean.sigma_pad.begin(), clean.sigma_pad.end());
    for (std::size_t i = 0; i < clean.size(); ++i) {
      if (clean.row[i] % 8 != 0) continue;
      charges[i] = static_cast<u16>(std::min(3 * charges[i], 60'000));
      widths[i] *= widening;
    }
    FrameClusters fused = clean;
    fused.q_total = HostBuffer<const u16>(std::move(charges));
    fused.sigma_pad = HostBuffer<const float>(std::move(widths));
    return mean_dedx(fused) / mean_dedx(clean);
  };
  EXPECT_GT(gain_with_fused_rows(1), 1.04) << "clusters of the usual width count";
  EXPECT_NEAR(gain_with_fused_rows(1.6F), 1, 0.015);
}

TEST(Frames, AndTheirReconstructionEndInAnyOrder) {
  for (const bool frames_end_first : {true, false}) {
    std::optional<Reconstruction> rec(std::in_place, on_cpu());
    std::optional<tpc::Frames> frames(std::in_place, *rec, run3());
    const Future<ReconstructedFrame> future = frames->submit(short_frame().digits);
    if (frames_end_first) frames.reset();
    rec.reset();
    if (frames) {
      EXPECT_THROW(frames->submit(short_frame().digits), Error);
    }
    frames.reset();
    ASSERT_TRUE(future.is_ready());
    EXPECT_FALSE(future.get().empty());
  }
}

}  // namespace
}  // namespace gpureco::test
