#include <gmock/gmock.h>

#include <cmath>
#include <future>
#include <map>
#include <random>
#include <tuple>

#include "Base/reconstruction.hpp"
#include "Kernels/Tpc/clusters/detail/clusteriser.hpp"
#include "test/support/backends.hpp"

namespace gpureco::test {
namespace {

using testing::HasSubstr;
using tpc::Digits;
using tpc::FrameClusters;
using tpc::detail::Clusteriser;

/// Few rows, so that gains and images are small. The last has long pads.
tpc::Detector few_rows() {
  static const tpc::Detector whole = tpc::detector("alice-run3");
  tpc::Detector detector = whole;
  detector.rows.resize(16);
  for (tpc::PadRow& row : detector.rows) row.pads = 64;
  detector.rows.back().pad_length = 1.5F;
  detector.rows.back().x += 1;
  return detector;
}
constexpr unsigned sectors = 36, rows = 16, pads = 64;
constexpr u8 long_row = rows - 1;

struct Digit {
  u8 sector;
  u32 time;
  u8 row, pad;
  u16 adc;
};
using DigitList = std::vector<Digit>;

struct Pulse {
  double pad, time;
  double charge = 500;
  u8 sector = 0, row = 0;
  double sigma_pad = 0.65, sigma_time = 0.8;
};

std::size_t place_of(unsigned sector, unsigned row, unsigned pad) {
  return (sector * rows + row) * pads + pad;
}

tpc::Calibration gains_of(float all) {
  return {.field = {}, .correction = {}, .gains = std::vector(place_of(sectors, 0, 0), all)};
}

/// Gaussian pulses, in order, less the samples under 3 counts.
DigitList digitise(const std::vector<Pulse>& pulses, const tpc::Calibration& truth = gains_of(1)) {
  const auto share = [](double distance, double sigma) {
    return std::exp(-0.5 * distance * distance / (sigma * sigma)) / (std::sqrt(2 * M_PI) * sigma);
  };
  std::map<std::tuple<u8, u32, u8, u8>, double> image;
  for (const Pulse& pulse : pulses) {
    const auto near_pad = static_cast<long>(pulse.pad), near_time = static_cast<long>(pulse.time);
    for (long pad = std::max(near_pad - 3, 0L); pad < std::min<long>(near_pad + 5, pads); ++pad) {
      for (long time = std::max(near_time - 4, 0L); time < near_time + 6; ++time) {
        image[{pulse.sector, time, pulse.row, pad}] +=
            pulse.charge * share(static_cast<double>(pad) - pulse.pad, pulse.sigma_pad) *
            share(static_cast<double>(time) - pulse.time, pulse.sigma_time);
      }
    }
  }
  DigitList digits;
  for (const auto& [cell, charge] : image) {
    const auto [sector, time, row, pad] = cell;
    const long adc = std::lround(charge * truth.gains[place_of(sector, row, pad)]);
    if (adc >= 3)
      digits.push_back({sector, time, row, pad, static_cast<u16>(std::min(adc, 1023L))});
  }
  return digits;
}

/// So many pulses in a few sectors that most overlap.
DigitList crowd(std::size_t count) {
  std::mt19937 random(7);
  std::uniform_real_distribution<double> uniform;
  std::vector<Pulse> pulses(count);
  for (Pulse& pulse : pulses) {
    pulse = {uniform(random) * (pads - 1), uniform(random) * 40, 20 / (uniform(random) + 0.003),
             static_cast<u8>(random() % 3 * 17), static_cast<u8>(rows - 1 - random() % 4)};
  }
  return digitise(pulses);
}

Digits columns_of(const DigitList& digits) {
  const auto column = [&]<class T>(T Digit::*member) {
    std::vector<T> values;
    for (const Digit& digit : digits) values.push_back(digit.*member);
    return HostBuffer<const T>(std::move(values));
  };
  return {{},
          column(&Digit::sector),
          column(&Digit::row),
          column(&Digit::pad),
          column(&Digit::time),
          column(&Digit::adc)};
}

auto rows_of(const FrameClusters& c) {
  std::vector<std::tuple<int, int, float, float, float, float, int, int>> all;
  for (std::size_t i = 0; i < c.size(); ++i) {
    all.emplace_back(c.sector[i], c.row[i], c.pad[i], c.time[i], c.sigma_pad[i], c.sigma_time[i],
                     c.q_max[i], c.q_total[i]);
  }
  return all;
}

struct Finder {
  explicit Finder(const Settings& settings = Settings().set("backend", "cpu"),
                  const tpc::Detector& detector = few_rows())
      : rec(Settings(settings).set("log_level", "off")),
        chain(rec.add_chain<Clusteriser>(detector)) {}
  FrameClusters operator()(const DigitList& digits, std::size_t part_digits = 0) {
    return chain.run(columns_of(digits), {}, {.part_digits = part_digits});
  }
  std::string refusal(const Digits& digits) {
    try {
      return "none, but " + std::to_string(chain.run(digits).size()) + " clusters";
    } catch (const Error& error) {
      EXPECT_EQ(error.kind(), ErrorKind::input);
      return error.what();
    }
  }

  Reconstruction rec;
  Clusteriser& chain;
};

void expect_cluster(const FrameClusters& found, std::size_t i, const Pulse& pulse,
                    double distance = 0.04, double charge_share = 0.04) {
  ASSERT_LT(i, found.size());
  EXPECT_EQ(found.sector[i], pulse.sector);
  EXPECT_EQ(found.row[i], pulse.row);
  EXPECT_NEAR(found.pad[i], pulse.pad, distance);
  EXPECT_NEAR(static_cast<double>(found.time_origin) + found.time[i], pulse.time, distance);
  EXPECT_NEAR(found.q_total[i], pulse.charge, charge_share * pulse.charge);
}

TEST(Clusteriser, MeasuresLonePulses) {
  std::vector<Pulse> pulses;
  for (u8 i = 0; i < 16; ++i) pulses.push_back({20 + i / 16.0, 10 + i * 9.07, 900, u8(2 * i), i});
  const FrameClusters found = Finder()(digitise(pulses));
  ASSERT_EQ(found.size(), pulses.size());
  for (std::size_t i = 0; i < pulses.size(); ++i) {
    expect_cluster(found, i, pulses[i]);
    EXPECT_NEAR(found.sigma_pad[i], pulses[i].sigma_pad, 0.04);
    EXPECT_NEAR(found.sigma_time[i], pulses[i].sigma_time, 0.04);
    for (const float steps : {found.pad[i] * 64, found.time[i] * 64, found.sigma_pad[i] * 32}) {
      EXPECT_EQ(steps, std::round(steps));
    }
  }
  EXPECT_EQ(found.q_max[0], std::lround(900 / (2 * M_PI * 0.65 * 0.8)));
}

TEST(Clusteriser, DropsNoiseBelowItsThreshold) {
  const DigitList digits{{0, 5, 0, 10, 6}, {0, 5, 0, 20, 7}, {0, 5, 0, 30, 4}, {0, 5, 0, 31, 3}};
  const FrameClusters found = Finder()(digits);
  EXPECT_THAT(found.pad.span(), testing::ElementsAre(20, 30 + 27 / 64.0F));
  EXPECT_EQ(Finder(Settings().set("backend", "cpu").set("clusters.threshold", "6"))(digits).size(),
            3);
  EXPECT_EQ(Finder()({}).size(), 0);
}

TEST(Clusteriser, SplitsClosePeaks) {
  Finder find;
  for (const auto& [pad, time] : {std::pair{23.0, 30.0}, {20.0, 33.4}, {22.3, 32.4}}) {
    const std::vector<Pulse> pulses{{20, 30, 600}, {pad, time, 300}};
    const FrameClusters found = find(digitise(pulses));
    EXPECT_EQ(found.size(), 2);
    for (const std::size_t i : {0, 1}) expect_cluster(found, i, pulses[i], 0.25, 0.1);
  }
}

TEST(Clusteriser, TakesAShallowDipOnLongPadsForOneInclinedTrack) {
  const auto ridge = [](u8 row) {
    return DigitList{{0, 10, row, 9, 50}, {0, 11, row, 9, 32}, {0, 12, row, 9, 45}};
  };
  Finder find;
  EXPECT_EQ(find(ridge(0)).size(), 2);
  const FrameClusters found = find(ridge(long_row));
  EXPECT_EQ(found.size(), 1);
  expect_cluster(found, 0, {9, 11, 127, 0, long_row}, 0.05, 0);
}

TEST(Clusteriser, GivesOneClusterForASaturatedPulse) {
  const Pulse pulse{30, 20, 60000};
  const FrameClusters found = Finder()(digitise({pulse}));
  ASSERT_EQ(found.size(), 1);
  EXPECT_EQ(found.q_max[0], tpc::max_adc);
  expect_cluster(found, 0, pulse, 0.2, 1);
}

TEST(Clusteriser, KeepsRowsAndSectorsApartAtTheirEdges) {
  const DigitList digits{{0, 0, 0, 0, 40},
                         {0, 9, 0, pads - 1, 50},
                         {0, 9, 1, 0, 60},
                         {1, 0, 1, 0, 70},
                         {sectors - 1, 9, rows - 1, pads - 1, 80}};
  const FrameClusters found = Finder()(digits);
  ASSERT_EQ(found.size(), digits.size());
  for (std::size_t i = 0; i < digits.size(); ++i) {
    const Digit& d = digits[i];
    expect_cluster(found, i, {1.0 * d.pad, 1.0 * d.time, 1.0 * d.adc, d.sector, d.row}, 0, 0);
  }
}

TEST(Clusteriser, CorrectsGainsAndBridgesADeadPad) {
  tpc::Calibration calibration = gains_of(1);
  calibration.gains[place_of(3, 2, 20)] = 0.6F;
  calibration.gains[place_of(3, 2, 21)] = 1.5F;
  calibration.gains[place_of(4, 5, 30)] = 0;
  const std::vector<Pulse> pulses{{20.3, 8, 900, 3, 2}, {30.1, 8, 900, 4, 5}};
  DigitList digits = digitise(pulses, calibration);
  digits.push_back({4, 50, 5, 30, 900});  // On the dead pad.
  Finder find;
  EXPECT_EQ(find(digits).size(), 4);
  find.chain.calibrate(calibration);
  const FrameClusters found = find(digits);
  EXPECT_EQ(found.size(), 2);
  expect_cluster(found, 0, pulses[0]);
  expect_cluster(found, 1, pulses[1], 0.15, 0.45);

  calibration.gains.pop_back();
  EXPECT_THAT([&] { find.chain.calibrate(calibration); },
              testing::ThrowsMessage<Error>(HasSubstr("gain has 36863 values")));
}

TEST(Clusteriser, KeepsEachFramesGainsWhileOthersRun) {
  Finder find;
  const Digits digits = columns_of(crowd(200));
  const auto first_gains = find.chain.gains();
  const auto first = rows_of(find.chain.run(digits));
  find.chain.calibrate(gains_of(2));
  const auto second = rows_of(find.chain.run(digits));
  ASSERT_NE(first, second);

  auto beside = std::async(std::launch::async, [&] {
    return find.chain.run(digits, {}, {.gains = first_gains, .part_digits = 300});
  });
  const auto recalibrate = [&](const Results&) { find.chain.calibrate(gains_of(3)); };
  EXPECT_EQ(rows_of(find.chain.run(digits, {}, {.on_part = recalibrate, .part_digits = 300})),
            second);
  EXPECT_EQ(rows_of(beside.get()), first);
}

TEST(Clusteriser, GivesTheSameForAnyCutAndOrder) {
  Finder find;
  DigitList digits = crowd(500);
  const auto whole = rows_of(find(digits));
  ASSERT_GT(whole.size(), 300);
  for (const std::size_t part : {1, 333, 2000})
    EXPECT_EQ(rows_of(find(digits, part)), whole) << part;

  std::mt19937 random(1);
  for (int trial = 0; trial < 20; ++trial) {
    DigitList swapped = digits;
    const std::size_t i = random() % (digits.size() - 1);
    std::swap(swapped[i], swapped[trial % 2 == 0 ? i + 1 : random() % digits.size()]);
    EXPECT_EQ(rows_of(find(swapped, 1000)), whole) << trial;
  }
  std::ranges::reverse(digits);
  EXPECT_EQ(rows_of(find(digits)), whole);
}

TEST(Clusteriser, TakesLongFramesFarFromZero) {
  constexpr double far = 4e9, longest = tpc::detail::max_frame_bins - 6;
  const std::vector<Pulse> pulses{
      {9, far}, {9, far + longest + 0.3}, {9, far + 1e5 + 0.6, 500, 35}};
  Finder find;
  DigitList digits = digitise(pulses);
  const FrameClusters found = find(digits);
  EXPECT_EQ(found.time_origin, digits.front().time);
  ASSERT_EQ(found.size(), 3);
  for (const std::size_t i : {0, 1, 2}) expect_cluster(found, i, pulses[i]);
  EXPECT_EQ(find(digitise({{9, 2e5}})).time_origin, 0);

  digits.push_back({35, digits.front().time + tpc::detail::max_frame_bins, 0, 0, 5});
  EXPECT_THAT(find.refusal(columns_of(digits)), HasSubstr("at most 262144 bins"));
}

TEST(Clusteriser, NeedsNoMoreMemoryForALongerFrame) {
  const auto parts_and_memory = [](u32 bins) {
    DigitList digits;
    for (u32 i = 0; i < 8 * bins; ++i) digits.push_back({0, i / 8, u8(i % 8), u8(i * 7 % pads), 9});
    Finder find;
    int parts = 0;
    const auto count = [&](const Results&) { ++parts; };
    std::ignore = find.chain.run(columns_of(digits), {}, {.on_part = count, .part_digits = 4000});
    return std::pair(parts, find.rec.memory().peak_bytes);
  };
  const auto shorter = parts_and_memory(1500), longer = parts_and_memory(15000);
  EXPECT_EQ(longer.first, 10 * shorter.first);
  EXPECT_EQ(longer.second, shorter.second);
}

TEST(Clusteriser, StopsBetweenParts) {
  Finder find;
  std::stop_source source;
  int parts = 0;
  const auto stop = [&](const Results&) { parts += source.request_stop() ? 1 : 100; };
  const auto run = [&] {
    return find.chain.run(columns_of(crowd(100)), source.get_token(),
                          {.on_part = stop, .part_digits = 50});
  };
  EXPECT_THAT(run, testing::Throws<Error>(testing::Property(&Error::kind, ErrorKind::cancelled)));
  EXPECT_EQ(parts, 1);
}

TEST(Clusteriser, RefusesWhatDigitsCannotName) {
  Digits digits = columns_of(digitise({{9, 9}}));
  tpc::Detector wide = few_rows();
  wide.rows[3].pads = 257;
  wide.rows[3].pad_width = 0.1F;
  EXPECT_THAT(Finder(Settings().set("backend", "cpu"), wide).refusal(digits),
              HasSubstr("257 pads in a row"));
  digits.pad = {};
  EXPECT_THAT(Finder().refusal(digits), HasSubstr("column pad has 0 values"));
}

using ClustersOnDevice = BackendTest;
GPURECO_ON_EVERY_BACKEND(ClustersOnDevice);

TEST_P(ClustersOnDevice, HaveTheBitsOfOneLane) {
  tpc::Calibration calibration = gains_of(1);
  std::mt19937 random(3);
  for (float& gain : calibration.gains) gain = static_cast<float>(random() % 20) / 13;
  Finder plain(Settings().set("backend", "cpu").set("cpu.instruction_set", "scalar"));
  Finder find(settings({"in_flight=2", "debug.poison=on", "on_failure=fail"}));
  plain.chain.calibrate(calibration);
  find.chain.calibrate(calibration);

  DigitList digits = crowd(600);
  // Lone samples: more than a GPU's tile, and more peaks than the first capacity holds.
  for (u32 i = 0; i < 9000; ++i)
    digits.push_back({35, 3 * (i / 256), u8(i / 16 % 16), u8(i % 16 * 4), 20});
  const auto expected = rows_of(plain(digits));
  unsigned reruns = 0;
  const auto count = [&](const Results& part) { reruns += part.reruns(); };
  EXPECT_EQ(rows_of(find.chain.run(columns_of(digits), {}, {.on_part = count})), expected);
  EXPECT_GT(reruns, 0);
  std::ranges::shuffle(digits, random);
  EXPECT_EQ(rows_of(find(digits, 5000)), expected);
}

TEST_P(ClustersOnDevice, NameABadDigit) {
  Finder find(settings());
  DigitList good;
  for (u32 i = 0; i < 50; ++i) good.push_back({2, i, 3, 4, 50});
  // In the first pack of lanes, in a later one, and in the last.
  for (const u32 i : {1, 20, 49}) {
    const auto refusal = [&](const Digit& bad) {
      DigitList digits = good;
      digits[i] = bad;
      return find.refusal(columns_of(digits));
    };
    const std::string digit = "digit " + std::to_string(i);
    EXPECT_THAT(refusal({36, i, 3, 4, 50}), HasSubstr(digit + " is in sector 36"));
    EXPECT_THAT(refusal({2, i, 16, 4, 50}), HasSubstr(digit + " is on row 16"));
    EXPECT_THAT(refusal({2, i, 3, 64, 50}), HasSubstr(digit + " is on pad 64, but row 3"));
    EXPECT_THAT(refusal({2, i, 3, 4, 1024}), HasSubstr(digit + " has the adc value 1024"));
    EXPECT_THAT(refusal({2, ~0U, 3, 4, 50}), HasSubstr("from 0 to 4294967295"));
    EXPECT_THAT(refusal({2, i - 1, 3, 4, 9}),
                HasSubstr(std::to_string(i) + " are the same sample: sector 2, row 3, pad 4"));
  }
  EXPECT_EQ(find(good).size(), 1);
}

}  // namespace
}  // namespace gpureco::test
