// Kernels that fault or hang, and calls that fail.
#include <future>
#include <thread>

#include "Backends/backend_library.hpp"
#include "test/Backends/Cuda/fixture.hpp"

namespace gpureco::test {
namespace {

using namespace std::chrono_literals;

class CudaFaults : public OnStandIn {
 protected:
  void TearDown() override { nvidia::release_kernels(); }

  template <class T>
  void fill_and_read(T value) {
    const auto numbers = rec->allocate<T>("numbers", 3);
    EXPECT_THAT(rec->fork().fill(numbers, value).read(numbers).get().span(), testing::Each(value));
  }

  /// A start, every kind of command and a shutdown. Gives the error, if there was one.
  std::string whole_life() {
    std::string error;
    try {
      EXPECT_EQ(run_event(start()), right_result());
      fill_and_read<u8>(0x01);
      fill_and_read<u16>(0x0102);
      fill_and_read<u32>(0x01020304);
      fill_and_read<u64>(0x0102030405060708);
    } catch (const Error& thrown) {
      error = thrown.what();
    }
    rec.reset();
    return error;
  }

  /// The result is right, or the error names the code. The stand-in aborts at a broken rule.
  void fail_each_call(const std::string& code) {
    ASSERT_THAT(whole_life(), IsEmpty());
    const auto calls = nvidia::record().calls;
    EXPECT_THAT(calls, testing::SizeIs(36)) << "all but the two for texts, and cuStreamQuery";
    for (const auto& [function, count] : calls) {
      script.failing_function = function;
      // Those that polling repeats have no fixed number.
      for (script.failing_call = 1; script.failing_call <= std::min(count, 300L);
           ++script.failing_call) {
        SCOPED_TRACE(function + ", call " + std::to_string(script.failing_call));
        const std::string error = whole_life();
        if (!error.empty()) {
          ASSERT_THAT(error, testing::ContainsRegex("cu[A-Z][^\n]* failed with " + code));
        }
        ASSERT_EQ(nvidia::record().live_contexts, function == "cuCtxDestroy" ? 1 : 0);
      }
    }
  }
};

TEST_F(CudaFaults, AFailureInAnyCall) { fail_each_call("CUDA_ERROR_UNKNOWN"); }

TEST_F(CudaFaults, AStickyErrorAtAnyCall) {
  script.failure_is_sticky = true;
  fail_each_call("CUDA_ERROR_(LAUNCH_FAILED|UNKNOWN)");
}

TEST_F(CudaFaults, AKernelThatLeavesItsMemoryFailsTheCardForGood) {
  const auto table = start().permanent<u32>("table", std::vector<u32>{1, 2});
  const auto values = rec->allocate<u32>("values", 1);
  auto stream = rec->fork();
  stream.fill(values, 1U << 30U).launch<kernels::look_up>(1, table, ~0U, Capacity{1, 0}, values);
  EXPECT_THAT(message_of(ErrorKind::device, [&] { stream.synchronize(); }),
              AllOf(HasSubstr("CUDA_ERROR_ILLEGAL_ADDRESS"), HasSubstr("process is restarted")));
  EXPECT_THAT(message_of(ErrorKind::no_device, [&] { const Reconstruction again(settings); }),
              HasSubstr("CUDA_ERROR_ILLEGAL_ADDRESS"));
}

TEST_F(CudaFaults, AfterAStickyErrorEventsFallBackAndTheContextIsFreed) {
  script = {.failing_function = "cuMemcpyDtoHAsync", .failing_call = 1, .failure_is_sticky = true};
  settings.set("on_failure", "fallback");
  EXPECT_EQ(run_event(start()), right_result());
  EXPECT_THAT(rec->failure().value().what(), HasSubstr("CUDA_ERROR_LAUNCH_FAILED"));
  rec.reset();
  EXPECT_EQ(nvidia::record().live_contexts, 0);
  EXPECT_THAT(warnings, Not(HasSubstr("cuEventDestroy")));
}

TEST_F(CudaFaults, AKernelThatNeverEndsIsAStuckDevice) {
  script.holds_kernels = true;
  settings.set("timeout_ms", "500");
  EXPECT_THAT(refusal(ErrorKind::stuck), AllOf(HasSubstr("apply_line"), HasSubstr("stream")));
  settings.set("on_failure", "fallback");
  EXPECT_EQ(run_event(start()), right_result());
  rec.reset();  // Freeing, unloading or destroying the context would hang.
}

TEST_F(CudaFaults, DroppingPinnedMemoryWaitsForNoKernel) {
  script.holds_kernels = true;
  nvidia::play(script);
  const auto cuda = detail::load_backend("cuda");
  const auto device = cuda->open(cuda->devices(settings, {}).at(0), settings, {});
  const auto memory = device->allocate(1024);
  const auto program = device->load(kernels::module(), ShapeStyle::gpu, {});
  const auto queue = device->make_queue(false);
  const std::array<std::byte, 256> no_items{};
  queue->fill(*memory, 0, 1024, std::span(no_items).first(1));
  queue->launch({*program, kernels::apply_line::index, {}, *memory, *memory, *memory, no_items});

  auto dropping = std::async([&] { device->allocate_pinned(64); });
  EXPECT_EQ(dropping.wait_for(30s), std::future_status::ready);
  while (calls_of("cuMemFreeHost") == 0) std::this_thread::sleep_for(1ms);
  nvidia::release_kernels();
  for (int done = 0; done < 2;)
    done += queue->retire().status == backend::CommandState::done ? 1 : 0;
}

}  // namespace
}  // namespace gpureco::test
