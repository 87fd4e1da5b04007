// What only the CPU backend has: instruction sets, its threads, and the floating-point mode.
#include <cfenv>
#include <cmath>
#include <set>

#include "Backends/Cpu/cpu_backend.hpp"
#include "Backends/Cpu/host_facts.hpp"
#include "Backends/Cpu/parallel_loop.hpp"
#include "test/Base/fixture.hpp"

#ifdef __x86_64__
#include <pmmintrin.h>
#endif

namespace gpureco::test {
namespace {

std::vector<float> line_on_cpu(const std::vector<float>& x, Line line, const Texts& assignments) {
  Reconstruction rec(settings_of({"", "cpu", assignments}));
  const auto constant = rec.constant<Line>("line");
  const auto buffer = rec.allocate<float>("x", x.size());
  Stream stream = rec.fork();
  stream.set(constant, line).write(buffer, x);
  stream.launch<kernels::apply_line>(x.size(), constant, buffer, buffer);
  const HostBuffer<float> y = stream.read(buffer).get(patience);
  return {y.begin(), y.end()};
}

bool same_bits(const std::vector<float>& a, const std::vector<float>& b) {
  return std::ranges::equal(std::as_bytes(std::span(a)), std::as_bytes(std::span(b)));
}

class CpuBackend : public testing::Test {
 protected:
  /// Each product is rounded before the sum, which a fused operation would not do.
  void make_problem(Line line) {
    for (int i = 0; i < 30'001; ++i) {
      x.push_back(0.37F * static_cast<float>(i - 100));
      const volatile float product = std::sqrt(std::abs(x.back())) * line.slope;
      y.push_back(product + line.offset);
    }
  }
  std::vector<float> x;
  std::vector<float> y;
};

TEST_F(CpuBackend, GivesTheSameBitsWithEveryInstructionSet) {
  constexpr Line line{1.7F, -20.3F};
  make_problem(line);
  for (const detail::CpuCode& code : kernels::module().cpu) {
    const std::string set(code.instruction_set);
    if (std::ranges::count(cpu::supported_instruction_sets(), set) == 0) continue;
    EXPECT_TRUE(same_bits(line_on_cpu(x, line, {"cpu.instruction_set=" + set}), y)) << set;
  }
}

TEST_F(CpuBackend, IgnoresAndKeepsTheHostsFloatingPointMode) {
  constexpr Line denormal{1.7e-41F, 0};
  make_problem(denormal);
  std::fenv_t usual;
  std::fegetenv(&usual);
  std::fesetround(FE_UPWARD);
#ifdef __x86_64__
  _MM_SET_FLUSH_ZERO_MODE(_MM_FLUSH_ZERO_ON);
  _MM_SET_DENORMALS_ZERO_MODE(_MM_DENORMALS_ZERO_ON);
#endif
  EXPECT_TRUE(same_bits(line_on_cpu(x, denormal, {"threads=2"}), y));
  EXPECT_EQ(std::fegetround(), FE_UPWARD);
  std::fesetenv(&usual);
}

TEST_F(CpuBackend, ListsItsThreadsAndTheWidestInstructionSet) {
  const auto devices = builtin_backends().devices(settings_of({"", "cpu", {"threads=3"}}));
  ASSERT_EQ(devices.size(), 1U);
  const std::map properties(devices[0].properties.begin(), devices[0].properties.end());
  EXPECT_EQ(properties.at("threads"), "3");
  EXPECT_EQ(properties.at("instruction set"), cpu::supported_instruction_sets().back());
}

/// A module made by hand, whose one kernel calls into the test for each group.
struct Probe : detail::KernelTag<kernels::module, 0, detail::Named<"values", detail::Out<u32>>> {
  static inline std::function<void()> on_group;

  static const Module& module() {
    static constexpr detail::KernelInfo info[] = {{"probe", detail::Load::tiles, 1, 1}};
    static constexpr detail::CpuEntry entries[] = {[](const detail::CpuCall&, u32) { on_group(); }};
    static constexpr detail::CpuCode code[] = {{"scalar", entries}};
    static const Module made{"probe", info, {}, code, {}, {}};
    return made;
  }

  static Event run(Reconstruction& rec, std::size_t groups) {
    return rec.fork().launch<Probe>(groups, rec.allocate<u32>("unused", 1)).join();
  }
};

TEST_F(CpuBackend, SpreadsALaunchOverAsManyThreadsAsItMay) {
  for (const unsigned threads : {1U, std::min(2U, cpu::usable_cores())}) {
    std::mutex mutex;
    std::set<std::thread::id> seen;
    const auto all_came = [&] {
      const std::lock_guard lock(mutex);
      seen.insert(std::this_thread::get_id());
      return seen.size() >= threads;
    };
    Probe::on_group = [&] { EXPECT_TRUE(eventually(all_came)); };
    Reconstruction rec(settings_of(
        {"", "cpu", {"cpu.instruction_set=scalar", "threads=" + std::to_string(threads)}}));
    Probe::run(rec, 1000).wait();
    EXPECT_EQ(seen.size(), threads);
    EXPECT_FALSE(seen.contains(std::this_thread::get_id()));
  }
}

TEST_F(CpuBackend, SharesItsThreadsAmongTheQueuesThatWereBusyOfLate) {
  cpu::Cores cores(8);
  const Clock::time_point start = Clock::now();
  EXPECT_EQ(cores.begin_loop(start), 8U);
  EXPECT_EQ(cores.begin_loop(start), 4U);
  cores.end_loop();
  cores.end_loop();
  EXPECT_EQ(cores.begin_loop(start + 100us), 4U);
  cores.end_loop();
  EXPECT_EQ(cores.begin_loop(start + 1s), 8U);
  for (int i = 0; i < 8; ++i) cores.begin_loop(start + 1s);
  EXPECT_EQ(cores.begin_loop(start + 1s), 1U);
}

TEST_F(CpuBackend, CoversALoopOnceWithAnyNumberOfThreads) {
  for (const unsigned threads : {1, 2, 7}) {
    cpu::Cores cores(threads);
    cpu::ParallelLoop loop(cores);
    for (const u32 count : {1, 3, 7, 1000, 10'007}) {
      Words visits(count);
      loop.run(count, [&](u32 first, u32 end) {
        while (first < end) ++visits.at(first++);
      });
      EXPECT_TRUE(visits == Words(count, 1)) << count << " on " << threads;
    }
  }
}

TEST_F(CpuBackend, CancelsAStuckLaunchBetweenChunks) {
  std::atomic<bool> is_held = true;
  std::atomic<int> groups_run = 0;
  Probe::on_group = [&] { deferred::pause_while(is_held), ++groups_run; };
  Reconstruction rec(
      settings_of({"", "cpu", {"cpu.instruction_set=scalar", "threads=1", "timeout_ms=500"}}));
  EXPECT_ERROR(Probe::run(rec, 50).wait(), stuck, "kernel probe on stream 0");
  is_held = false;
  EXPECT_TRUE(eventually([&] { return groups_run > 0; }));
  rec.finalize();
  EXPECT_EQ(groups_run, 1);
}

TEST_F(CpuBackend, RefusesAModuleThatLacksItsInstructionSet) {
  Reconstruction rec(settings_of({"", "cpu", {"cpu.instruction_set=baseline"}}));
  EXPECT_ERROR(rec.load(Probe::module()), build, "probe", "baseline");
  EXPECT_FALSE(rec.failure());
}

}  // namespace
}  // namespace gpureco::test
