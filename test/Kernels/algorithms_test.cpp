// Scan, compaction and sort against the standard library's, at sizes around a tile's.
#include "Kernels/Common/algorithms.hpp"

#include <numeric>
#include <random>
#include <tuple>

#include "Base/reconstruction.hpp"
#include "Kernels/Common/kernels/data.h"
#include "test/support/backends.hpp"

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

Words words_of(const Results& results, std::string_view name) {
  const auto words = results.get<u32>(name);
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

/// The first word says how many of the others are in use.
class CompactionStep : public Processor {
 public:
  explicit CompactionStep(Plan& plan)
      : words_(plan.input<u32>("words")),
        list_(plan.output<u32>("list", Count::per_input())),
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
  static constexpr u32 buckets = 1000;

  explicit SortStep(Plan& plan)
      : words_(plan.input<u32>("words")),
        starts_(plan.output<u32>("starts", std::size_t{buckets + 1})),
        keys_(plan.output<u32>("keys", Count::per_input())),
        order_(plan.output<u32>("order", Count::per_input())),
        sort_(plan, "order", Count::per_input(), std::size_t{buckets + 1}) {
    plan.used_length(order_, starts_, buckets);
    plan.download(order_);
  }
  void enqueue(Step& step) const override {
    const std::size_t items = step.input_size() / 3;
    sort_.enqueue(step, {.buckets = words_.sub(0, items),
                         .keys = words_.sub(items, items),
                         .ties = words_.sub(2 * items, items),
                         .starts = starts_,
                         .sorted_keys = keys_,
                         .order = order_});
  }

 private:
  Buffer<u32> words_, starts_, keys_, order_;
  common::BucketSort sort_;
};

class Algorithms : public BackendTest {
 protected:
  template <class Algorithm>
  ChainOf<u32>& chain_of() {
    rec_.emplace(settings({"debug.poison=true", "debug.guards=true"}));
    auto& chain = rec_->add_chain<ChainOf<u32>>("algorithm", "words");
    chain.add<Algorithm>("only");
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
    Words words = random_words(1 + in_use + tile, 2, 2);
    words[0] = static_cast<u32>(in_use);
    Words expected;
    for (u32 i = 0; i < in_use; ++i) {
      if (words[1 + i] == 1) expected.push_back(i);
    }
    EXPECT_EQ(words_of(chain.submit(words).get(), "list"), expected) << in_use;
  }
}

TEST_P(Algorithms, SortOrdersSparseAndCrowdedBuckets) {
  auto& chain = chain_of<SortStep>();
  for (const auto& [items, buckets_used] :
       {std::pair(0U, 1U), {1U, 1U}, {3000U, 1100U}, {3000U, 60U}, {3000U, 1U}}) {
    Words words = random_words(items, buckets_used, 3);
    for (const u32 word : random_words(std::size_t{2} * items, 5, 4)) words.push_back(word);
    Words expected(items);
    std::iota(expected.begin(), expected.end(), 0U);
    std::erase_if(expected, [&](u32 i) { return words[i] >= SortStep::buckets; });
    std::ranges::sort(expected, {}, [&words, n = items](u32 i) {
      return std::tuple(words[i], words[n + i], words[2 * n + i], i);
    });
    EXPECT_EQ(words_of(chain.submit(words).get(), "order"), expected) << buckets_used;
  }
}

}  // namespace
}  // namespace gpureco::test
