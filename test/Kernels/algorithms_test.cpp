// Scan, compaction, reduction and sorts against the standard library's, at sizes around a tile's.
#include "Kernels/Common/algorithms.hpp"

#include <gmock/gmock.h>

#include <cmath>
#include <numeric>
#include <random>
#include <tuple>

#include "Base/reconstruction.hpp"
#include "Kernels/Common/kernels/data.h"
#include "test/Kernels/spreads.hpp"
#include "test/kernels/device.hpp"

namespace gpureco::test {
namespace {

using Words = std::vector<u32>;

constexpr std::size_t tile = common::detail::tile_size;
constexpr std::array<std::size_t, 8> lengths = {0,        1,    33,       34,
                                                tile - 1, tile, tile + 1, 70 * tile + 5};

Words random_words(std::size_t count, u32 below, unsigned seed) {
  std::mt19937 random(seed);
  Words words(count);
  for (u32& word : words) word = random() % below;
  return words;
}

template <class T = u32>
std::vector<T> words_of(const Results& results, std::string_view name) {
  const auto words = results.get<T>(name);
  return {words.begin(), words.end()};
}

class ScanStep : public Processor {
 public:
  explicit ScanStep(Plan& plan)
      : words_(plan.input<u32>("words")),
        sums_(plan.output<u32>("sums", Count::per_input())),
        scan_(plan, "sums", Count::per_input()) {
    plan.download(sums_);
  }
  void enqueue(Step& step) const override {
    step.copy(words_, sums_);
    scan_.enqueue(step, sums_);
  }

 private:
  Buffer<u32> words_, sums_;
  common::Scan scan_;
};

/// In this step and the next two, the first word says how many of the others are in use.
class CountedScanStep : public Processor {
 public:
  explicit CountedScanStep(Plan& plan)
      : words_(plan.input<u32>("words")),
        sums_(plan.output<u32>("sums", Count::per_input())),
        scan_(plan, "sums", Count::per_input()) {
    plan.download(sums_);
  }
  void enqueue(Step& step) const override {
    step.copy(words_, sums_);
    scan_.enqueue(step, sums_.sub(1), words_, sums_);
  }

 private:
  Buffer<u32> words_, sums_;
  common::Scan scan_;
};

template <class T>
class ReductionStep : public Processor {
 public:
  explicit ReductionStep(Plan& plan)
      : words_(plan.input<u32>("words")),
        totals_(plan.output<common::Totals<T>>("totals", std::size_t{1})),
        reduction_(plan, "totals", Count::per_input()) {
    plan.download(totals_);
  }
  void enqueue(Step& step) const override {
    reduction_.enqueue(
        step, {.values = Buffer<T>(words_.sub(1).range()), .count = words_, .totals = totals_});
  }

 private:
  Buffer<u32> words_;
  Buffer<common::Totals<T>> totals_;
  common::Reduction<T> reduction_;
};

class CompactionStep : public Processor {
 public:
  explicit CompactionStep(Plan& plan, const Count& room = Count::per_input())
      : words_(plan.input<u32>("words")),
        list_(plan.output<u32>("list", room)),
        listed_(plan.output<u32>("listed", std::size_t{1})),
        compaction_(plan, "list", Count::per_input()) {
    plan.used_length(list_, listed_);
    plan.download(list_);
  }
  void enqueue(Step& step) const override {
    compaction_.enqueue(
        step, {.flags = words_.sub(1), .count = words_, .list = list_, .listed = listed_});
  }

 private:
  Buffer<u32> words_, list_, listed_;
  common::Compaction compaction_;
};

/// The words are all buckets, then all keys, then all ties.
class SortStep : public Processor {
 public:
  SortStep(Plan& plan, std::size_t buckets)
      : words_(plan.input<u32>("words")),
        starts_(plan.output<u32>("starts", buckets + 1)),
        keys_(plan.output<u32>("keys", Count::per_input())),
        order_(plan.output<u32>("order", Count::per_input())),
        values_(plan.output<u32>("values", Count::per_input())),
        sort_(plan, "order", Count::per_input(), buckets + 1) {
    for (const Buffer<u32>& result : {order_, values_}) {
      plan.used_length(result, starts_, buckets);
      plan.download(result);
    }
  }
  void enqueue(Step& step) const override {
    const std::size_t items = step.input_size() / 3;
    sort_.enqueue(step, {.buckets = words_.sub(0, items),
                         .keys = words_.sub(items, items),
                         .ties = words_.sub(2 * items, items),
                         .starts = starts_,
                         .sorted_keys = keys_,
                         .order = order_,
                         .values = words_.sub(0, items),
                         .sorted_values = values_});
  }

 private:
  Buffer<u32> words_, starts_, keys_, order_, values_;
  common::BucketSort sort_;
};

/// The first key says how many of the others are in use. The keys are sorted to their order, and
/// then a copy of them in place, with that order as its values.
template <class Key>
class RadixStep : public Processor {
 public:
  explicit RadixStep(Plan& plan)
      : words_(plan.input<Key>("words")),
        keys_(plan.output<Key>("keys", Count::per_input())),
        order_(plan.output<u32>("order", Count::per_input())),
        values_(plan.output<u32>("values", Count::per_input())),
        sort_(plan, "order", Count::per_input()) {
    for (const auto& words : {order_, values_}) plan.download(words);
    plan.download(keys_);
  }
  void enqueue(Step& step) const override {
    const Buffer<Key> given = words_.sub(1);
    const Buffer<u32> count(words_.range());
    sort_.enqueue(step,
                  {.keys = given, .count = count, .sorted_keys = keys_, .sorted_values = order_});
    step.copy(given, keys_).copy(order_, values_);
    sort_.enqueue(step, {keys_, values_, count, keys_, values_});
  }

 private:
  Buffer<Key> words_, keys_;
  Buffer<u32> order_, values_;
  common::RadixSort<Key> sort_;
};

template <class Key>
void expect_stable_sort(ChainOf<Key>& chain, std::vector<Key> keys, std::size_t unused) {
  const std::size_t count = keys.size();
  Words order(count);
  std::iota(order.begin(), order.end(), 0U);
  std::ranges::stable_sort(order, {}, [&](u32 i) { return keys[i]; });
  keys.insert(keys.begin(), static_cast<Key>(count));
  keys.resize(keys.size() + unused, 7);
  const Results results = chain.submit(keys).get();
  const auto sorted = results.get<Key>("keys");
  const auto found_order = results.get<u32>("order");
  const auto values = results.get<u32>("values");
  for (std::size_t i = 0; i < count; ++i) {
    ASSERT_EQ(std::tuple(found_order[i], sorted[i], values[i]),
              std::tuple(order[i], keys[1 + order[i]], order[order[i]]))
        << "place " << i << " of " << count;
  }
}

template <class Key>
void expect_stable_sorts(ChainOf<Key>& chain) {
  for (const std::string_view spread : spreads) {
    SCOPED_TRACE(spread);
    expect_stable_sort(chain, spread_keys<Key>(spread, 9000), 5000);
  }
  for (const std::size_t count : {0, 1, 2, 17, 4096, 4097}) {
    expect_stable_sort(chain, spread_keys<Key>("uniform", count), 0);
  }
}

class Algorithms : public DeviceTest {
 protected:
  template <class Algorithm, class Word = u32, class... Arguments>
  ChainOf<Word>& chain_of(const Arguments&... arguments) {
    rec_.emplace(checked_settings());
    auto& chain = rec_->add_chain<ChainOf<Word>>("algorithm", "words");
    chain.template add<Algorithm>("only", arguments...);
    return chain;
  }

 private:
  std::optional<Reconstruction> rec_;
};
GPURECO_ON_EVERY_BACKEND(Algorithms);

TEST_P(Algorithms, ScanGivesTheSumsBeforeEachValue) {
  auto& chain = chain_of<ScanStep>();
  for (const std::size_t length : lengths) {
    const Words values = random_words(length, 1000, 1);
    Words expected(length);
    std::exclusive_scan(values.begin(), values.end(), expected.begin(), 0U);
    EXPECT_EQ(words_of(chain.submit(values).get(), "sums"), expected) << length;
  }
}

TEST_P(Algorithms, CompactionListsTheFlagsInUse) {
  auto& chain = chain_of<CompactionStep>();
  for (const std::size_t in_use : lengths) {
    Words words = random_words(1 + in_use + tile, 3, 2);
    words[0] = static_cast<u32>(in_use);
    Words expected;
    for (u32 i = 0; i < in_use; ++i) {
      if (words[1 + i] != 0) expected.push_back(i);
    }
    EXPECT_EQ(words_of(chain.submit(words).get(), "list"), expected) << in_use;
  }
}

TEST_P(Algorithms, ScanTakesItsCountFromTheDevice) {
  auto& chain = chain_of<CountedScanStep>();
  for (const std::size_t in_use : lengths) {
    Words words = random_words(1 + in_use + 3 * tile, 1000, 5);
    words[0] = static_cast<u32>(in_use);
    Words expected = words;
    expected[0] = 0;
    for (std::size_t i = 1; i <= in_use; ++i)
      expected[i] = std::exchange(expected[0], expected[0] + words[i]);
    EXPECT_EQ(words_of(chain.submit(words).get(), "sums"), expected) << in_use;
  }
}

TEST_P(Algorithms, AGroupScansAndCompactsSeveralTiles) {
  Words words(common::detail::max_groups * tile + 9, 0);
  words[0] = static_cast<u32>(words.size() - 1);
  Words listed;
  for (u32 i = 0; i < words[0]; i += 1000) words[1 + listed.emplace_back(i)] = 1;
  EXPECT_EQ(words_of(chain_of<CompactionStep>().submit(words).get(), "list"), listed);
  const Words sums = words_of(chain_of<CountedScanStep>().submit(words).get(), "sums");
  EXPECT_EQ(sums[0], listed.size());
  for (u32 i = 0; i < words[0]; i += 97) ASSERT_EQ(sums[1 + i], (i + 999) / 1000) << i;
}

TEST_P(Algorithms, WhatDoesNotFitFailsTheEvent) {
  auto& chain = chain_of<CompactionStep>(std::size_t{2});
  EXPECT_THAT(
      [&] {
        chain.submit(Words{4, 0, 1, 0}).get();
      },
      fails_with("its count is 4, but its buffers hold only 3 items"));
  EXPECT_THAT(
      [&] {
        chain.submit(Words{3, 1, 1, 1}).get();
      },
      fails_with("more flags are set than the 2 that its list holds"));
  EXPECT_EQ(words_of(chain.submit(Words{3, 1, 0, 1}).get(), "list"), (Words{0, 2}));
}

TEST_P(Algorithms, ReductionOfWordsDoesNotWrap) {
  auto& chain = chain_of<ReductionStep<u32>>();
  for (const u32 in_use : {0U, 1U, 40000U}) {
    Words words = random_words(1 + in_use + 20000, ~0U, 6);
    words[0] = in_use;
    const auto used = std::span(words).subspan(1, in_use);
    const auto totals = words_of<common::Totals<u32>>(chain.submit(words).get(), "totals")[0];
    EXPECT_EQ(totals.sum, std::accumulate(used.begin(), used.end(), u64{0}));
    EXPECT_EQ(totals.min, used.empty() ? ~0U : std::ranges::min(used));
    EXPECT_EQ(totals.max, used.empty() ? 0 : std::ranges::max(used));
  }
}

/// The order of a Reduction within a block: 256 running sums, then 16, then one.
float sum_in_order(std::span<const float> values) {
  std::array<float, 256> parts{};
  for (std::size_t i = 0; i < values.size(); ++i) parts[i % 256] += values[i];
  for (std::size_t i = 16; i < 256; ++i) parts[i % 16] += parts[i];
  return std::accumulate(parts.begin(), parts.begin() + 16, 0.0F);
}

TEST_P(Algorithms, ReductionOfFloatsHasOneOrder) {
  auto& chain = chain_of<ReductionStep<float>>();
  const auto totals_of = [&](const std::vector<float>& values) {
    Words words = {static_cast<u32>(values.size())};
    for (const float value : values) words.push_back(std::bit_cast<u32>(value));
    words.resize(words.size() + 20000, ~0U);
    const auto totals = words_of<common::Totals<float>>(chain.submit(words).get(), "totals")[0];
    return std::tuple(std::bit_cast<u32>(totals.sum), totals.min, totals.max);
  };
  std::vector<float> values;
  for (const u32 word : random_words(20000, 1000000, 7)) values.push_back(float(word) / 7 - 50000);
  const std::span<const float> all = values;
  const float sum = sum_in_order(all.first(16384)) + sum_in_order(all.subspan(16384));
  EXPECT_EQ(totals_of(values),
            std::tuple(std::bit_cast<u32>(sum), std::ranges::min(all), std::ranges::max(all)));
  EXPECT_EQ(totals_of({}), std::tuple(0U, INFINITY, -INFINITY));
  EXPECT_EQ(totals_of({-1, -NAN, -3}), std::tuple(0x7fffffffU, -3.0F, -1.0F));
}

TEST_P(Algorithms, RadixSortOf32BitsIsStable) { expect_stable_sorts(chain_of<RadixStep<u32>>()); }

/// Short enough for Oclgrind, which looks for races in it.
TEST_P(Algorithms, RadixSortOfOneDigit) {
  expect_stable_sort(chain_of<RadixStep<u32>>(), random_words(600, 200, 8), 0);
}

TEST_P(Algorithms, RadixSortMayHaveMoreGroupsThanDigits) {
  expect_stable_sort(chain_of<RadixStep<u32>>(), spread_keys<u32>("uniform", 9000), 1100000);
}

TEST_P(Algorithms, RadixSortOf64BitsIsStable) {
  expect_stable_sorts(chain_of<RadixStep<u64>, u64>());
}

void expect_bucket_sorts(ChainOf<u32>& chain, u32 buckets) {
  for (const auto& [items, buckets_used] :
       {std::pair(0U, 1U), {1U, 1U}, {3000U, buckets + 100}, {3000U, 60U}, {3000U, 1U}}) {
    Words words = random_words(items, buckets_used, 3);
    for (const u32 word : random_words(std::size_t{2} * items, 5, 4)) words.push_back(word);
    Words expected(items);
    std::iota(expected.begin(), expected.end(), 0U);
    std::erase_if(expected, [&](u32 i) { return words[i] >= buckets; });
    std::ranges::sort(expected, {}, [&words, n = items](u32 i) {
      return std::tuple(words[i], words[n + i], words[2 * n + i], i);
    });
    const Results results = chain.submit(words).get();
    EXPECT_EQ(words_of(results, "order"), expected) << buckets_used;
    for (u32& item : expected) item = words[item];
    EXPECT_EQ(words_of(results, "values"), expected) << buckets_used;
  }
}

TEST_P(Algorithms, SortOrdersSparseAndCrowdedBuckets) {
  expect_bucket_sorts(chain_of<SortStep>(std::size_t{2500}), 2500);
}

TEST_P(Algorithms, SortOrdersFewBucketsInOneLaunch) {
  expect_bucket_sorts(chain_of<SortStep>(std::size_t{1000}), 1000);
}

}  // namespace
}  // namespace gpureco::test
