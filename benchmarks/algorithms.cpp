// Scan, compaction, reduction and the sorts, beside std::sort and Boost.Compute.
// Arguments of the form key=value are settings. docs/kernel-library.md has the results.
//
// Our time is that of a whole event, and Boost.Compute's includes its upload too. std::sort gets
// the keys alone, with no values to move.
#include "Kernels/Common/algorithms.hpp"

#include <benchmark/benchmark.h>

#include <boost/compute/algorithm/copy_if.hpp>
#include <boost/compute/algorithm/exclusive_scan.hpp>
#include <boost/compute/algorithm/iota.hpp>
#include <boost/compute/algorithm/reduce.hpp>
#include <boost/compute/algorithm/stable_sort_by_key.hpp>
#include <boost/compute/lambda.hpp>

#include "Base/reconstruction.hpp"
#include "test/Kernels/spreads.hpp"

namespace gpureco::benchmarks {
namespace {

namespace compute = boost::compute;
using benchmark::State;

constexpr std::size_t million = 1000000;

/// What each step has: the input, and room for results.
template <class Word>
struct Timed : Processor {
  explicit Timed(Plan& plan)
      : words(plan.input<Word>("words")),
        results(plan.scratch<Word>("results", Count::per_input())),
        order(plan.scratch<u32>("order", Count::per_input())) {}
  Buffer<Word> words, results;
  Buffer<u32> order;
};

struct Scanning : Timed<u32> {
  explicit Scanning(Plan& plan) : Timed(plan), scan(plan, "scan", Count::per_input()) {}
  void enqueue(Step& step) const override { scan.enqueue(step.copy(words, results), results); }
  common::Scan scan;
};

struct Compacting : Timed<u32> {
  explicit Compacting(Plan& plan) : Timed(plan), compaction(plan, "list", Count::per_input()) {}
  void enqueue(Step& step) const override {
    compaction.enqueue(step, {.flags = words, .list = results, .listed = order});
  }
  common::Compaction compaction;
};

struct Reducing : Timed<u32> {
  explicit Reducing(Plan& plan)
      : Timed(plan),
        totals(plan.scratch<common::Totals<u32>>("totals", std::size_t{1})),
        reduction(plan, "reduction", Count::per_input()) {}
  void enqueue(Step& step) const override {
    reduction.enqueue(step, {.values = words, .totals = totals});
  }
  Buffer<common::Totals<u32>> totals;
  common::Reduction<u32> reduction;
};

template <class Key>
struct Sorting : Timed<Key> {
  explicit Sorting(Plan& plan) : Timed<Key>(plan), sort(plan, "sort", Count::per_input()) {}
  void enqueue(Step& step) const override {
    sort.enqueue(step,
                 {.keys = this->words, .sorted_keys = this->results, .sorted_values = this->order});
  }
  common::RadixSort<Key> sort;
};

/// The bucket sort's worst case.
struct SortingOneBucket : Timed<u32> {
  explicit SortingOneBucket(Plan& plan)
      : Timed(plan),
        buckets(plan.scratch<u32>("buckets", Count::per_input())),
        starts(plan.scratch<u32>("starts", std::size_t{2})),
        sort(plan, "sort", Count::per_input(), std::size_t{2}) {}
  void enqueue(Step& step) const override {
    sort.enqueue(step.zero(buckets), {buckets, words, words, starts, results, order});
  }
  Buffer<u32> buckets, starts;
  common::BucketSort sort;
};

template <class Algorithm, class Word>
void time_ours(State& state, const Settings& settings, std::vector<Word> words) {
  Reconstruction rec(settings);
  auto& chain = rec.add_chain<ChainOf<Word>>("benchmark", "words");
  chain.template add<Algorithm>("only");
  const HostBuffer<const Word> input(std::move(words));
  chain.submit(input).get();
  for (auto _ : state) chain.submit(input).get();
}

template <class Word, class Algorithm>
void time_boost(State& state, const std::vector<Word>& words, Algorithm algorithm) {
  compute::vector<Word> device(words.size());
  compute::vector<u32> results(words.size());
  const auto once = [&] {
    compute::copy(words.begin(), words.end(), device.begin());
    algorithm(device.begin(), device.end(), results);
    compute::system::finish();
  };
  once();
  for (auto _ : state) once();
}

template <class Key>
void time_std_sort(State& state, const std::vector<Key>& keys) {
  for (auto _ : state) {
    state.PauseTiming();
    std::vector<Key> copy = keys;
    state.ResumeTiming();
    std::sort(copy.begin(), copy.end());
    benchmark::DoNotOptimize(copy.data());
  }
}

template <class Function>
auto* add(const std::string& name, Function function) {
  return benchmark::RegisterBenchmark(name.c_str(), function)
      ->UseRealTime()
      ->Unit(benchmark::kMillisecond);
}

template <class Key>
void add_sorts(const Settings& settings) {
  for (const std::string_view spread : test::spreads) {
    const std::string name = "sort" + std::to_string(8 * sizeof(Key)) + "/" + std::string(spread);
    const auto keys = [spread] { return test::spread_keys<Key>(spread, million); };
    add(name + "/gpureco", [=](State& state) { time_ours<Sorting<Key>>(state, settings, keys()); });
    add(name + "/std", [=](State& state) { time_std_sort(state, keys()); });
    add(name + "/boost", [=](State& state) {
      time_boost(state, keys(), [](auto first, auto last, auto& order) {
        compute::iota(order.begin(), order.end(), 0U);
        compute::stable_sort_by_key(first, last, order.begin());
      });
    });
  }
}

std::vector<u32> any_words(const State& state) {
  return test::spread_keys<u32>("uniform", state.range());
}

std::vector<u32> any_flags(const State& state) {
  std::vector<u32> flags = any_words(state);
  for (u32& flag : flags) flag %= 2;
  return flags;
}

template <class Algorithm, class Boost>
void add_pair(const std::string& name, const Settings& settings, Boost boost) {
  add(name + "/gpureco", [=](State& state) {
    time_ours<Algorithm>(state, settings, any_flags(state));
  })->Arg(million);
  add(name + "/boost", [=](State& state) {
    time_boost(state, any_flags(state), boost);
  })->Arg(million);
  add("growth/" + name,
      [=](State& state) { time_ours<Algorithm>(state, settings, any_flags(state)); })
      ->RangeMultiplier(4)
      ->Range(1 << 24, 1 << 28);
}

void add_all(const Settings& settings) {
  add_sorts<u32>(settings);
  add_sorts<u64>(settings);
  add("one_bucket/gpureco", [=](State& state) {
    time_ours<SortingOneBucket>(state, settings, any_words(state));
  })->Arg(1 << 18);
  add("one_bucket/std", [](State& state) { time_std_sort(state, any_words(state)); })->Arg(1 << 18);
  add_pair<Scanning>("scan", settings, [](auto first, auto last, auto& sums) {
    compute::exclusive_scan(first, last, sums.begin());
  });
  add_pair<Compacting>("compaction", settings, [](auto first, auto last, auto& list) {
    compute::copy_if(first, last, list.begin(), compute::lambda::_1 != 0);
  });
  add_pair<Reducing>("reduction", settings, [](auto first, auto last, auto& sum) {
    compute::reduce(first, last, sum.begin());
  });
  add("growth/sort32",
      [=](State& state) { time_ours<Sorting<u32>>(state, settings, any_words(state)); })
      ->RangeMultiplier(4)
      ->Range(1 << 24, 1 << 28);
}

}  // namespace
}  // namespace gpureco::benchmarks

int main(int argc, char** argv) {
  benchmark::Initialize(&argc, argv);
  gpureco::Settings settings;
  for (int i = 1; i < argc; ++i) settings.assign(argv[i]);
  gpureco::benchmarks::add_all(settings);
  benchmark::RunSpecifiedBenchmarks();
}
