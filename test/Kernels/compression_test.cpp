#include "Kernels/Tpc/compression.hpp"

#include <gmock/gmock.h>

#include <cmath>
#include <random>
#include <tuple>

#include "Base/reconstruction.hpp"
#include "Kernels/Tpc/compression/arrangement.hpp"
#include "Kernels/Tpc/compression/layout.hpp"
#include "Standalone/Tpc/simulation/frame_simulation.hpp"
#include "test/Kernels/resealing.hpp"
#include "test/support/backends.hpp"

namespace gpureco::tpc {
namespace {

using Bytes = std::vector<std::byte>;
/// Sector, row, time, pad, the two widths, q_max and q_total: in the order that clusters sort.
using One = std::tuple<u8, u8, float, float, float, float, u16, u16>;

const Detector alice = detector("alice-run3");

template <std::size_t index>
auto column_of(const std::vector<One>& clusters) {
  using T = std::tuple_element_t<index, One>;
  std::vector<T> values;
  values.reserve(clusters.size());
  for (const One& cluster : clusters) values.push_back(std::get<index>(cluster));
  return HostBuffer<const T>(std::move(values));
}

FrameClusters columns_of(const std::vector<One>& all) {
  return {{},
          0,
          column_of<0>(all),
          column_of<1>(all),
          column_of<3>(all),
          column_of<2>(all),
          column_of<4>(all),
          column_of<5>(all),
          column_of<6>(all),
          column_of<7>(all)};
}

std::vector<One> listed(const FrameClusters& f) {
  std::vector<One> all(f.size());
  for (std::size_t i = 0; i < all.size(); ++i) {
    all[i] = {f.sector[i],    f.row[i],        f.time[i],  f.pad[i],
              f.sigma_pad[i], f.sigma_time[i], f.q_max[i], f.q_total[i]};
  }
  return all;
}

std::vector<One> sorted(std::vector<One> all) {
  std::ranges::sort(all);
  return all;
}

struct Sample {
  std::vector<One> clusters;
  std::vector<std::vector<u32>> tracks;

  [[nodiscard]] Bytes through(const Compression& compression) const {
    return compression.compress(columns_of(clusters),
                                std::vector<std::span<const u32>>(tracks.begin(), tracks.end()));
  }
};

/// Its tracks are the particles, each with its clusters by row.
Sample simulated() {
  const app::SimulatedFrame frame = app::simulate_frame(
      alice, {.collision = {.particles = 12}, .rate = 50, .length = 600, .digits = false}, 3);
  Sample sample{listed(frame.clusters), {}};
  sample.tracks.resize(frame.truth.particles.size() + 1);
  for (u32 id = 0; id < frame.labels.size(); ++id) sample.tracks[frame.labels[id]].push_back(id);
  for (std::vector<u32>& ids : sample.tracks) {
    std::ranges::stable_sort(ids, {}, [&](u32 id) { return frame.clusters.row[id]; });
  }
  return sample;
}

/// Every value is at an end of its range as often as not. The tracks wander through neighbouring
/// rows and sectors, so that the model follows them, and share clusters.
Sample wild(u32 seed, u32 count, float first_time) {
  std::mt19937 random(seed);
  const auto up_to = [&](u32 last) {
    const std::array choices{0U, last, static_cast<u32>(random() % (last + 1)),
                             static_cast<u32>(random() % (last / 64 + 1))};
    return choices.at(random() % 4);
  };
  const auto steps = [&](u32 last, float per_unit) {
    return static_cast<float>(up_to(last)) / per_unit;
  };
  Sample sample;
  for (u32 id = 0, sector = 0, row = 0; id < count; ++id) {
    if (id % 100 == 0) sample.tracks.push_back({id / 2});
    sample.tracks.back().push_back(id);
    sector = (sector + (random() % 4 == 0 ? 35 + random() % 3 : 0)) % 36;
    row = (row + up_to(4)) % 152;
    sample.clusters.push_back({sector, row, first_time + steps((1 << 19) - 1, 64),
                               steps(64 * alice.rows[row].pads - 1, 64), steps(255, 32),
                               steps(255, 32), up_to(65535), up_to(65535)});
  }
  return sample;
}

Calibration with_gains(float gain) {
  Calibration calibration;
  calibration.gains.assign(std::size_t{36} * 14560, gain);
  return calibration;
}

auto is_refused(const std::string& text) {
  return testing::Throws<Error>(
      testing::AllOf(testing::Property(&Error::kind, ErrorKind::input),
                     testing::Property(&Error::what, testing::HasSubstr(text))));
}

using Coding = test::BackendTest;
GPURECO_ON_EVERY_BACKEND(Coding);

TEST_P(Coding, GivesTheCpusFileAndRestoresEveryCluster) {
  Reconstruction rec(settings({"debug.poison=true"}));
  Reconstruction cpu(Settings().set("backend", "cpu"));
  const Compression compression(rec, alice);
  // The second overflows the first estimate of the file's size.
  for (const Sample& sample : {simulated(), wild(1, 1100, -4096)}) {
    const Bytes file = sample.through(compression);
    EXPECT_TRUE(file == sample.through(Compression(cpu, alice)));
    EXPECT_TRUE(sorted(listed(compression.decompress(file).clusters)) == sorted(sample.clusters));
  }
}

class Ctf : public testing::Test {
 protected:
  void expect_restored(const Sample& sample) const {
    EXPECT_TRUE(sorted(listed(compression.decompress(sample.through(compression)).clusters)) ==
                sorted(sample.clusters));
  }
  [[nodiscard]] auto opening(Bytes file) const {
    return [this, file = std::move(file)] { (void)compression.decompress(file); };
  }

  Reconstruction rec{Settings().set("backend", "cpu").set("threads", "1")};
  Compression compression{rec, alice};
};

TEST_F(Ctf, TracksSaveMoreThanAByteOfEachClusterInEitherDirection) {
  Sample sample = simulated();
  ASSERT_GT(sample.clusters.size(), 5000U);
  const Bytes file = sample.through(compression);
  EXPECT_LT(file.size() + sample.clusters.size(),
            (Sample{sample.clusters, {}}.through(compression).size()));
  for (std::vector<u32>& ids : sample.tracks) std::ranges::reverse(ids);
  EXPECT_NEAR(sample.through(compression).size(), file.size(), 0.01 * file.size());
}

TEST_F(Ctf, RestoresAnyNumberOfWildClusters) {
  for (const u32 count : {0, 1, 2, 511, 512, 513, 1024, 4000})
    expect_restored(wild(count, count, 0));
  expect_restored({std::vector<One>(2000, {3, 4, 5, 6, 1, 1, 7, 8}), {{}, {0, 0, 1}}});
}

TEST_F(Ctf, ALongFrameComesBackSortedWithItsReadoutAndAttributes) {
  std::vector<One> all;
  for (const float time : {-16777216.0F, 70000.0F, 0.0F, 5000.0F, 16000000.0F}) {
    const Sample part = wild(static_cast<u32>(all.size()), 300, time);
    all.insert(all.end(), part.clusters.begin(), part.clusters.end());
  }
  FrameClusters frame = columns_of(all);
  frame.readout = {.time_bin = 0.1, .drift_velocity = 2.61};
  frame.time_origin = -(std::int64_t{1} << 50);
  const FrameAttributes attributes{
      {"run", std::int64_t{-7}}, {"", 0.1}, {"note", std::string("a\0ü", 4)}};
  const Decompressed back = compression.decompress(compression.compress(frame, {}, attributes));
  EXPECT_EQ(back.attributes, attributes);
  EXPECT_EQ(back.clusters.readout, frame.readout);
  EXPECT_EQ(back.clusters.time_origin, frame.time_origin);
  EXPECT_TRUE(sorted(listed(back.clusters)) == sorted(all));
  EXPECT_TRUE(std::ranges::is_sorted(listed(back.clusters), {}, [](const One& c) {
    return std::tuple(get<0>(c), get<1>(c), get<2>(c), get<3>(c));
  }));
}

TEST(Blocks, HaveAtMostTheirLimitOfClusters) {
  constexpr std::size_t count = detail::ctf::most_block_clusters + 1;
  const HostBuffer<const u8> bytes{std::vector<u8>(count)};
  const HostBuffer<const u16> charges{std::vector<u16>(count)};
  const HostBuffer<float> time{std::vector<float>(count)};
  const HostBuffer<const float> zeros{std::vector<float>(count)};
  const auto arrange = [&] {
    return detail::ctf::Arrangement(
        {{}, 0, bytes, bytes, zeros, time, zeros, zeros, charges, charges}, {},
        detail::ctf::layout_of(alice));
  };
  EXPECT_THAT(arrange, is_refused("2097153 clusters lie in the 16 time bins from 0"));
  time[0] = 16;
  const detail::ctf::Arrangement arrangement = arrange();
  ASSERT_EQ(arrangement.blocks(), 2U);
  EXPECT_EQ(arrangement.block(1).first_time, 16);
  EXPECT_EQ(arrangement.block(1).clusters.size(), 1U);
}

TEST_F(Ctf, NamesWhatItCannotKeepExactly) {
  const std::pair<One, const char*> cases[] = {
      {{36, 0, 1, 1, 1, 1, 1, 1}, "sector = 36, which is not from 0 to 35"},
      {{0, 152, 1, 1, 1, 1, 1, 1}, "row = 152"},
      {{0, 0, 1.01F, 1, 1, 1, 1, 1}, "time = 1.01, which is no multiple of 1/64"},
      {{0, 0, NAN, 1, 1, 1, 1, 1}, "time = nan"},
      {{0, 0, 16777216, 1, 1, 1, 1, 1}, "time = 16777216"},
      {{0, 0, 1, 66, 1, 1, 1, 1}, "pad = 66"},
      {{0, 0, 1, -0.25F, 1, 1, 1, 1}, "pad = -0.25"},
      {{0, 0, 1, 1e-30F, 1, 1, 1, 1}, "pad = 1e-30, which is no multiple"},
      {{0, 0, 1, 1, 1.0F / 64, 1, 1, 1}, "sigma_pad = 0.015625, which is no multiple of 1/32"},
      {{0, 0, 1, 1, 1, 8, 1, 1}, "sigma_time = 8, which is not from 0 to 7.96875"}};
  for (const auto& [bad, text] : cases) {
    const Sample sample{{One{}, bad}, {}};
    EXPECT_THAT([&] { (void)sample.through(compression); },
                is_refused("cluster 1 has " + std::string(text)));
  }
  const Sample sample{{One{}}, {{0}, {1}}};
  EXPECT_THAT([&] { (void)sample.through(compression); }, is_refused("track 1 has the cluster 1"));
  FrameClusters frame = columns_of(sample.clusters);
  frame.q_max = {};
  EXPECT_THAT([&] { (void)compression.compress(frame, {}); }, is_refused("q_max has 0 values"));
}

TEST_F(Ctf, OpensOnlyWithItsCalibrationAndPads) {
  const Sample sample = wild(1, 10, 0);
  const Bytes plain = sample.through(compression);
  Calibration calibration = with_gains(1);
  compression.calibrate(calibration);
  const Bytes calibrated = sample.through(compression);
  EXPECT_THAT(opening(plain), is_refused("made with no calibration, but is opened with the cal"));
  calibration.gains.back() = std::nextafter(1.0F, 2.0F);
  compression.calibrate(calibration);
  EXPECT_THAT(opening(calibrated), is_refused("made with the calibration"));

  Detector tuned = alice;
  tuned.name = "tuned";
  tuned.error_y.base *= 2;
  EXPECT_EQ(Compression(rec, tuned, with_gains(1)).decompress(calibrated).clusters.size(), 10U);
  tuned.rows[7].pads += 2;
  compression = Compression(rec, tuned);
  EXPECT_THAT(opening(plain), is_refused("made for the detector alice-run3"));
}

TEST_F(Ctf, RefusesEveryCutAndEveryChangedByte) {
  const Bytes file = wild(2, 20, 0).through(compression);
  for (std::size_t place = 0; place < file.size(); ++place) {
    ASSERT_THAT(opening({file.data(), file.data() + place}), is_refused("is cut")) << place;
    Bytes changed = file;
    changed[place] ^= std::byte{1} << place % 8;
    ASSERT_THAT(opening(changed), is_refused("")) << place;
  }
  Bytes changed = file;
  changed.emplace_back();
  EXPECT_THAT(opening(changed), is_refused("was written with"));
  changed[8] = std::byte{2};
  EXPECT_THAT(opening(changed), is_refused("version 2 of the format"));
  changed[0] = std::byte{'x'};
  EXPECT_THAT(opening(changed), is_refused("not a .ctf file"));
}

TEST_F(Ctf, DamageBehindTheChecksumsGivesAnErrorOrTheRightClusters) {
  const Sample sample = wild(3, 600, 0);
  const Bytes file = sample.through(compression);
  const std::size_t first_table = Sample().through(compression).size() + 24;
  std::mt19937 random(4);
  int refused = 0;
  for (int round = 0; round < 100; ++round) {
    Bytes changed = file;
    changed[first_table + random() % (file.size() - 8 - first_table)] ^= std::byte{1}
                                                                         << random() % 8;
    test::reseal(changed);
    try {
      EXPECT_TRUE(sorted(listed(compression.decompress(changed).clusters)) ==
                  sorted(sample.clusters));
    } catch (const Error& error) {
      EXPECT_THAT(error.what(), testing::AllOf(testing::HasSubstr("damaged: block 0"),
                                               testing::Not(testing::HasSubstr("checksum"))));
      ++refused;
    }
  }
  EXPECT_GT(refused, 80);
}

}  // namespace
}  // namespace gpureco::tpc
