// Replaces 100 MB of conditions before each of a thousand events, checks that every event saw its
// own, and prints the memory in use as it goes. Its arguments are settings, as backend=opencl.
#include <fmt/core.h>
#include <sys/resource.h>

#include <cstdio>
#include <deque>

#include "Base/reconstruction.hpp"
#include "look_up_kernels.hpp"

namespace gpureco::benchmarks {
namespace {

constexpr u32 updates = 1000;
constexpr u32 table_size = 100'000'000 / sizeof(u32);

class LookUp : public Processor {
 public:
  explicit LookUp(Plan& plan)
      : table(plan.condition<u32>("table", {})),
        keys_(plan.input<u32>("keys")),
        values_(plan.output<u32>("values", Count::per_input())) {
    plan.load(kernels::module());
    plan.download(values_);
  }
  void enqueue(Step& step) const override {
    step.launch<kernels::look_up>(step.input_size(), table, keys_, values_);
  }

  const Condition<u32> table;

 private:
  Buffer<u32> keys_;
  Buffer<u32> values_;
};

void check_version(const Results& results) {
  for (const u32 value : results.get<u32>("values")) {
    if (value != results.versions().at("table"))
      throw Error(ErrorKind::kernel, "an event saw another version");
  }
}

void print_memory(u32 update, const Reconstruction& rec) {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  fmt::print("{:>7} {:>17} {:>9} {:>7}\n", update, usage.ru_maxrss >> 10,
             rec.memory().arena_bytes >> 20, rec.memory().growths);
  std::fflush(stdout);
}

void run(const Settings& settings) {
  Reconstruction rec(settings);
  auto& chain = rec.add_chain<ChainOf<u32>>("look_up", "keys");
  const Condition<u32> condition = chain.add<LookUp>("look_up").table;
  const std::vector<u32> keys{0, table_size / 2, table_size - 1};
  std::vector<u32> table(table_size);
  std::deque<Future<Results>> unchecked;
  fmt::print("{}\nUpdates Peak resident MiB Arena MiB Growths\n", rec.device_choice());
  for (u32 update = 1; update <= updates; ++update) {
    for (const u32 key : keys) table[key] = update;
    chain.set(condition, table);
    unchecked.push_back(chain.submit(keys));
    while (!unchecked.empty() && (update == updates || unchecked.front().is_ready())) {
      check_version(unchecked.front().get());
      unchecked.pop_front();
    }
    if (update == 10 || update == 100 || update % 250 == 0) print_memory(update, rec);
  }
}

}  // namespace
}  // namespace gpureco::benchmarks

int main(int argc, char** argv) try {
  gpureco::Settings settings;
  for (const char* assignment : std::span(argv, argv + argc).subspan(1))
    settings.assign(assignment);
  gpureco::benchmarks::run(settings);
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 1;
}
