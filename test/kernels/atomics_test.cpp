// Atomics, fixed-point sums and the functions of a group, against one thread of the host.
#include <bit>
#include <climits>
#include <cmath>
#include <numeric>
#include <random>

#include "test/kernels/device.hpp"

namespace gpureco::test {
namespace {

/// Some bits are set in all of them, and some in none.
std::vector<u32> patterned_words(std::size_t count) {
  std::mt19937 random(1);
  std::vector<u32> words(count);
  for (u32& word : words) word = (random() & ~0x0f00U) | 0x00f0U;
  return words;
}

using Atomics = DeviceTest;
GPURECO_ON_EVERY_BACKEND(Atomics);

TEST_P(Atomics, GiveWhatOneThreadWould) {
  const auto words = patterned_words(20000);
  const auto tallies = upload<Tallies>({{0, ~0U, 0, 0, ~0U, INT_MAX, INT_MIN}});
  launch<library::apply_atomics>(words.size(), upload(words), tallies);
  const Tallies found = download(tallies)[0];
  u64 sum = 0;
  for (std::size_t i = 0; i < words.size(); ++i) sum += u64{words[i]} << (i % 8);
  const std::vector<int> ints(words.begin(), words.end());
  EXPECT_EQ(found.sum, sum);
  EXPECT_EQ(found.min, std::ranges::min(words));
  EXPECT_EQ(found.max, std::ranges::max(words));
  EXPECT_EQ(found.any, ~0x0f00U);
  EXPECT_EQ(found.all, 0x00f0U);
  EXPECT_EQ(found.signed_min, std::ranges::min(ints));
  EXPECT_EQ(found.signed_max, std::ranges::max(ints));
}

TEST_P(Atomics, CompareAndSwapUnitesSets) {
  constexpr u32 sets = 7;
  std::vector<u32> members(10000);
  std::iota(members.begin(), members.end(), 0U);
  const auto parents = upload(members);
  std::mt19937 random(2);
  std::ranges::shuffle(members, random);
  std::vector<u32> pairs;
  for (const u32 member : members) {
    if (member >= sets)
      pairs.insert(pairs.end(), {member, member % sets + sets * u32(random() % (member / sets))});
  }
  launch<library::unite_pairs>(pairs.size() / 2, upload(pairs), parents);
  std::vector<u32> roots = download(parents);
  for (u32 i = 0; i < roots.size(); ++i) ASSERT_EQ(roots[i] = roots[roots[i]], i % sets) << i;
}

TEST_P(Atomics, AFixedSumIsExactInAnyOrder) {
  const auto sum_of = [this](const std::vector<float>& terms) {
    const auto sum = upload<FixedSum>({{}});
    launch<library::add_terms>(terms.size(), upload(terms), sum);
    return float_of_fixed(download(sum)[0]);
  };
  std::mt19937 random(3);
  std::vector<float> terms = {-0x1p-20F};
  while (terms.size() < 20000) {
    const float term =
        std::ldexp(static_cast<float>(random()), -2 - static_cast<int>(random() % 60));
    terms.insert(terms.end(), {term, -term});
  }
  std::ranges::shuffle(terms, random);
  EXPECT_EQ(sum_of(terms), -0x1p-20F);
  EXPECT_EQ(sum_of(std::vector(8192, 0x1.8p30F)), 0x1.8p43F);
  EXPECT_EQ(sum_of(std::vector(8192, -0x1.8p30F)), -0x1.8p43F);
  EXPECT_EQ(sum_of({0x1.8p-33F, 0x1p-34F, 0x1p-32F}), 0x1p-31F);
  for (const float bad : {NAN, -INFINITY, 0x1p31F}) EXPECT_TRUE(std::isnan(sum_of({1, bad, 2})));
}

TEST_P(Atomics, AGroupReducesAndScans) {
  const auto words = patterned_words(words_in_group);
  const auto scanned = upload(words);
  const auto tallies = upload<Tallies>({{}});
  launch<library::combine_in_group>(1, scanned, tallies);
  const Tallies found = download(tallies)[0];
  std::vector<u32> expected(words.size());
  std::exclusive_scan(words.begin(), words.end(), expected.begin(), 0U);
  EXPECT_EQ(download(scanned), expected);
  EXPECT_EQ(found.all, expected.back() + words.back());
  EXPECT_EQ(found.sum, std::accumulate(words.begin(), words.end(), u64{0}));
  EXPECT_EQ(found.min, std::ranges::min(words));
  EXPECT_EQ(found.max, std::ranges::max(words));
  EXPECT_EQ(found.any, ~0x0f00U);
  EXPECT_EQ(found.signed_max, 1);
}

TEST(Bits, KeysAreInTheOrderOfTheirFloats) {
  const std::array floats = {-INFINITY, -2.0F, -1e-45F, -0.0F, 0.0F, 1e-45F, 2.0F, INFINITY};
  for (std::size_t i = 0; i < floats.size(); ++i) {
    EXPECT_LT(key_of_float(floats[i]), key_of_float(i + 1 < floats.size() ? floats[i + 1] : -NAN));
    EXPECT_EQ(bits_of(float_of_key(key_of_float(floats[i]))), bits_of(floats[i]));
  }
}

TEST(Shares, CoverEveryCountInOrder) {
  for (const u32 count : {0U, 1U, 16U, 17U, 1U << 28U, 1U << 31U, ~0U}) {
    for (const u32 groups : {1U, 3U, 4096U, 1U << 28U, 1U << 31U}) {
      u32 reached = 0;
      for (u32 group = 1; group < groups; group *= 2) {
        const u32 begin = share_begin(group, groups, count);
        EXPECT_TRUE(begin > reached || begin == count) << group << " of " << groups;
        reached = begin;
      }
      EXPECT_EQ(share_begin(0, groups, count), 0U);
      EXPECT_EQ(share_begin(groups, groups, count), count) << groups;
    }
  }
}

}  // namespace
}  // namespace gpureco::test
