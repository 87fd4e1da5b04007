// Drivers that stall, lie and fail.
#include <set>
#include <thread>

#include "test/Backends/OpenCL/fixture.hpp"

namespace gpureco::test {
namespace {

using namespace std::chrono_literals;

class OpenclFaults : public OnTestDriver {
 protected:
  OpenclFaults() { script.forwards = true; }
  void TearDown() override { driver::set_kernels(driver::Kernels::finish); }

  Timer kernel_timer() {
    const auto timers = rec->timers();
    const auto found = std::ranges::find(timers, "apply_line", &Timer::name);
    return found == timers.end() ? Timer{} : *found;
  }

  /// A start, one event and a shutdown. Gives the error, if there was one.
  std::string whole_life() {
    std::string error;
    try {
      EXPECT_EQ(run_event(start()), right_result());
    } catch (const Error& thrown) {
      error = thrown.what();
    }
    rec.reset();
    return error;
  }

  /// Returns the calls that were made to fail.
  std::set<std::string> fail_each_call(bool empties_cache) {
    const long handles_before = driver::live_handles();
    std::set<std::string> failed_calls;
    for (script.failing_call = 1;; ++script.failing_call) {
      if (empties_cache) std::filesystem::remove_all(cache.path());
      const std::string error = whole_life();
      const std::string call = driver::record().failed_call;
      SCOPED_TRACE("call " + std::to_string(script.failing_call) + ", " + call);
      EXPECT_THAT(error, testing::AnyOf(IsEmpty(),
                                        AllOf(HasSubstr(call), HasSubstr("CL_OUT_OF_RESOURCES"))));
      if (call == "clEnqueueMapBuffer") {
        EXPECT_THAT(error, IsEmpty());  // Ordinary memory takes the place of pinned.
      }
      EXPECT_EQ(driver::live_handles(), handles_before);
      if (call.empty() || HasFailure()) return failed_calls;
      failed_calls.insert(call);
    }
  }
};

TEST_F(OpenclFaults, TimersComeFromProfilingWhereItWorks) {
  run_event(start());
  EXPECT_EQ(kernel_timer().total.count(), driver::command_nanoseconds);
}

TEST_F(OpenclFaults, TimersComeFromTheHostWhereProfilingIsRefused) {
  for (const auto refusal : {driver::Profiling::queue_refused, driver::Profiling::times_refused}) {
    script.profiling = refusal;
    EXPECT_EQ(run_event(start()), right_result());
    EXPECT_EQ(kernel_timer().calls, 1);
    EXPECT_NE(kernel_timer().total.count(), driver::command_nanoseconds);
  }
}

TEST_F(OpenclFaults, WorkThatMovesOnlyAfterAFlush) {
  script.needs_flush = true;
  EXPECT_EQ(run_event(start()), right_result());

  const auto numbers = rec->allocate<u32>("numbers", 2);
  auto first = rec->fork();
  auto second = rec->fork();
  first.fill(numbers, 7);
  const auto read = second.after(first.checkpoint()).read(numbers);
  while (!read.is_ready()) std::this_thread::sleep_for(1ms);  // Polling alone has to be enough.
  EXPECT_THAT(read.get().span(), testing::ElementsAre(7, 7));
}

TEST_F(OpenclFaults, CallbacksThatComeEarlyLateOrNeverChangeNothing) {
  using driver::Callbacks;
  for (const auto timing : {Callbacks::early, Callbacks::late, Callbacks::never}) {
    script.callbacks = timing;
    script.kernels = driver::Kernels::never_finish;
    const auto x = start().allocate<float>("x", 1);
    const auto line = rec->constant<Line>("line");
    auto stream = rec->fork();
    stream.set(line, {2, 1}).fill(x, 9).launch<kernels::apply_line>(1, line, x, x);
    const auto y = stream.read(x);
    while (driver::calls_of("clEnqueueNDRangeKernel") == 0) std::this_thread::sleep_for(1ms);
    EXPECT_FALSE(y.event().wait(50ms));
    driver::set_kernels(driver::Kernels::finish);
    EXPECT_EQ(y.get(30s)[0], 7);
    EXPECT_GT(driver::calls_of("clSetEventCallback"), 0);
  }
}

TEST_F(OpenclFaults, AnEventThatNeverFinishesIsAStuckDevice) {
  script = {.kernels = driver::Kernels::never_finish};
  settings.set("timeout_ms", "1000");
  EXPECT_THAT(message_of(ErrorKind::stuck, [&] { run_event(start()); }),
              AllOf(HasSubstr("apply_line"), HasSubstr("stream")));
  rec.reset();  // This driver's clFinish, clWaitForEvents and clReleaseCommandQueue would hang.
}

TEST_F(OpenclFaults, ACallThatNeverReturnsIsAStuckDevice) {
  script = {.blocking_call = "clEnqueueNDRangeKernel"};
  settings.set("timeout_ms", "1000");
  EXPECT_THAT(message_of(ErrorKind::stuck, [&] { run_event(start()); }), HasSubstr("stream"));
  settings.set("on_failure", "fallback");
  EXPECT_EQ(run_event(start()), right_result());
}

TEST_F(OpenclFaults, ADeviceThatHangsFromItsFirstLaunchFallsBack) {
  script = {.kernels = driver::Kernels::never_finish};
  device().type = CL_DEVICE_TYPE_CPU;
  settings.set("timeout_ms", "1000").set("on_failure", "fallback");
  EXPECT_EQ(run_event(start()), right_result());
}

TEST_F(OpenclFaults, ANegativeStatusFailsTheEventThoughTheLastReadSucceeds) {
  const long handles_before = driver::live_handles();
  script.kernels = driver::Kernels::fail;
  EXPECT_THAT(message_of(ErrorKind::device, [&] { run_event(start()); }),
              AllOf(HasSubstr("apply_line"), HasSubstr("CL_OUT_OF_RESOURCES")));
  settings.set("on_failure", "fallback");
  EXPECT_EQ(run_event(start()), right_result());
  rec.reset();
  EXPECT_EQ(driver::live_handles(), handles_before);
}

TEST_F(OpenclFaults, ADeviceThatIsLostDuringAKernelFallsBack) {
  script.kernels = driver::Kernels::never_finish;
  settings.set("timeout_ms", "0").set("on_failure", "fallback");
  start();
  const std::jthread accident([] {
    while (driver::calls_of("clEnqueueNDRangeKernel") == 0) std::this_thread::sleep_for(1ms);
    driver::lose_device();
  });
  EXPECT_EQ(run_event(*rec), right_result());
  EXPECT_THAT(rec->failure().value().what(), HasSubstr("CL_OUT_OF_RESOURCES"));
  rec.reset();
}

TEST_F(OpenclFaults, AFailedCommandAlsoReportsTheKernelsOwnError) {
  script.kernels = driver::Kernels::fail_after_running;
  const auto table = start().permanent<u32>("table", std::vector<u32>{1, 2});
  const auto values = rec->allocate<u32>("values", 1);
  auto stream = rec->fork();
  stream.fill(values, 5).launch<kernels::look_up>(1, table, table.size(), Capacity{1, 0}, values);
  EXPECT_THAT(message_of(ErrorKind::device, [&] { stream.synchronize(); }),
              AllOf(HasSubstr("clEnqueueNDRangeKernel"), HasSubstr("CL_OUT_OF_RESOURCES"),
                    HasSubstr("element 0 is 5")));
}

TEST_F(OpenclFaults, AFailureInAnyCallOnAGpuWithAColdCache) {
  EXPECT_THAT(fail_each_call(true),
              testing::IsSupersetOf({"clGetDeviceIDs", "clCreateContext", "clBuildProgram",
                                     "clGetProgramInfo", "clEnqueueMapBuffer", "clSetKernelArg",
                                     "clEnqueueReadBuffer", "clReleaseContext"}));
}

TEST_F(OpenclFaults, AFailureInAnyCallOnACpuWithAWarmCache) {
  device().type = CL_DEVICE_TYPE_CPU;
  ASSERT_THAT(whole_life(), IsEmpty());
  EXPECT_THAT(fail_each_call(false),
              testing::IsSupersetOf({"clCreateProgramWithBinary", "clEnqueueNDRangeKernel",
                                     "clFlush", "clGetEventInfo", "clReleaseContext"}));
}

}  // namespace
}  // namespace gpureco::test
