// Cards, programs, memory and timers.
#include <algorithm>
#include <thread>

#include "test/Backends/Cuda/fixture.hpp"

namespace gpureco::test {
namespace {

using namespace std::chrono_literals;
using CudaDevices = OnStandIn;

TEST_F(CudaDevices, AreRankedAndIdentified) {
  script.cards = {
      {.name = "small", .compute_units = 4},
      {.name = "locked", .compute_units = 99, .compute_mode = CU_COMPUTEMODE_PROHIBITED},
      {.name = "large", .compute_units = 80}};
  nvidia::play(script);
  const auto devices = builtin_backends().devices(settings);
  ASSERT_EQ(devices.size(), 3);
  EXPECT_EQ(devices[0].name + " " + devices[0].id, "large 2");
  EXPECT_EQ(devices[0].pci_address, "0000:03:00.0");
  EXPECT_EQ(devices[0].uuid, "a2a2a2a2a2a2a2a2a2a2a2a2a2a2a2a2");
  EXPECT_THAT(devices[2].unusable, HasSubstr("prohibited"));
  settings.set("device", "0");
  EXPECT_EQ(start().device().name, "small");
}

TEST_F(CudaDevices, ThatAreAbsentOrTakenAreExplained) {
  card().is_taken = true;
  EXPECT_THAT(refusal(ErrorKind::no_device), HasSubstr("another process may hold it"));
  script.cards.clear();
  EXPECT_THAT(refusal(ErrorKind::no_device),
              AllOf(HasSubstr("CUDA_ERROR_NO_DEVICE"), HasSubstr("CUDA_VISIBLE_DEVICES")));
  script = {.init_result = CUDA_ERROR_SYSTEM_DRIVER_MISMATCH};  // The stand-in has no name for it.
  EXPECT_THAT(refusal(ErrorKind::no_device), HasSubstr("cuInit failed with the code 803"));
}

TEST_F(CudaDevices, AWholeLifeLeavesNothingBehind) {
  settings.set("proof", "again");
  EXPECT_EQ(run_event(start()), right_result());
  EXPECT_EQ(nvidia::current_contexts(), 0);
  rec.reset();
  EXPECT_EQ(nvidia::record().live_contexts, 0);
  EXPECT_EQ(nvidia::record().leaked_handles, 0);
  EXPECT_THAT(warnings, IsEmpty());
}

TEST_F(CudaDevices, ADriverOlderThanTheToolkitStillRuns) {
  script.driver_version = 11040;
  EXPECT_EQ(run_event(start()), right_result());
  EXPECT_EQ(calls_of("cuModuleLoadDataEx") % 2, 0);
}

TEST_F(CudaDevices, ACardOlderThanTheToolkitIsABuildErrorWithTheLog) {
  card().capability = 30;
  EXPECT_THAT(refusal(ErrorKind::build),
              AllOf(HasSubstr("backend = opencl"), HasSubstr("the PTX is for a later card")));
}

TEST_F(CudaDevices, AModuleWithoutPtxSaysWhy) {
  Module module = kernels::module();
  module.ptx = {};
  module.why_no_ptx = "nvcc knows no rotate";
  EXPECT_THAT(message_of(ErrorKind::build, [&] { start().load(module); }),
              AllOf(HasSubstr("sample_kernels has no PTX"), HasSubstr("nvcc knows no rotate")));
  EXPECT_EQ(run_event(*rec), right_result());
}

TEST_F(CudaDevices, GroupsKeepToTheKernelsLimit) {
  card().max_group_size = 32;
  EXPECT_EQ(run_event(start()), right_result());
}

TEST_F(CudaDevices, ALackOfMemoryIsOfThatKind) {
  card().free_bytes = 1000;
  EXPECT_THAT(refusal(ErrorKind::out_of_memory), HasSubstr("CUDA_ERROR_OUT_OF_MEMORY"));
}

TEST_F(CudaDevices, OrdinaryMemoryTakesThePlaceOfPinned) {
  script.pins = false;
  EXPECT_EQ(run_event(start()), right_result());
  EXPECT_GT(nvidia::record().pageable_transfers, 0);
}

TEST_F(CudaDevices, LaterRoundsUseTheSameEventsAndPinnedMemory) {
  settings.set("timers", "off");
  const auto numbers = start().allocate<u32>("numbers", 2);
  auto stream = rec->fork();
  stream.zero(numbers).synchronize();
  const long pageable_before = nvidia::record().pageable_transfers;
  for (u32 round = 0; round < 200; ++round)
    EXPECT_EQ(stream.fill(numbers, round).read(numbers).get()[1], round);
  EXPECT_EQ(nvidia::record().pageable_transfers, pageable_before);
  EXPECT_GE(calls_of("cuEventRecord"), 200);
  EXPECT_LT(calls_of("cuEventCreate"), 20);
  EXPECT_EQ(calls_of("cuEventElapsedTime"), 0);
}

TEST_F(CudaDevices, TimersComeFromEvents) {
  constexpr auto delay = 50ms;
  script.holds_kernels = true;
  const auto x = start().allocate<float>("x", 1);
  const auto line = rec->constant<Line>("line");
  auto stream = rec->fork();
  const auto y =
      stream.set(line, {2, 1}).fill(x, 9).launch<kernels::apply_line>(1, line, x, x).read(x);
  while (nvidia::record().held_kernels == 0) std::this_thread::sleep_for(1ms);
  EXPECT_FALSE(y.event().wait(delay));
  nvidia::release_kernels();
  EXPECT_EQ(y.get(30s)[0], 7);
  stream.synchronize();
  const auto timers = rec->timers();
  const auto timer = std::ranges::find(timers, "apply_line", &Timer::name);
  ASSERT_NE(timer, timers.end());
  EXPECT_GE(timer->total, delay - 1ms);
  EXPECT_LT(timer->total, 30s);
  EXPECT_GT(calls_of("cuEventElapsedTime"), 0);
}

}  // namespace
}  // namespace gpureco::test
