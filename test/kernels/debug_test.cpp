// What a kernel, and a launch of it, say when something is wrong.
#include <gmock/gmock.h>

#include "test/kernels/device.hpp"

namespace gpureco::test {
namespace {

using Debugging = DeviceTest;
GPURECO_ON_EVERY_BACKEND(Debugging);

TEST_P(Debugging, AFailedAssertionGivesItsPlaceAndText) {
  EXPECT_THAT(
      [&] {
        launch<library::check_and_print>(2, upload<float>({1, 1}), 1);
      },
      fails_with("kernel check_and_print: library_debug.h:5: "
                 "GR_ASSERT(work, work.items <= min_u(pads, 9)) failed"));
}

TEST_P(Debugging, AnAssertionMaySpanLines) {
  EXPECT_THAT(
      [&] {
        launch<library::check_and_print>(2, upload<float>({1, -1}), 2);
      },
      fails_with("library_debug.h:8: GR_ASSERT(work,"));
}

TEST_P(Debugging, AKernelPrints) {
  const auto charges = upload<float>({1, 2.25F, 0});
  testing::internal::CaptureStdout();
  launch<library::check_and_print>(3, charges, 3);
  EXPECT_EQ(testing::internal::GetCapturedStdout(), "pad 1 of 12884901888: 2.25\n");
}

TEST_P(Debugging, ALaunchNamesTheArgumentThatItRefuses) {
  EXPECT_THAT([&] { launch<library::check_and_print>(1, upload<float>({1}), -1); },
              fails_with("kernel check_and_print: the value for pads does not fit"));
  EXPECT_THAT([&] { launch<library::check_and_print>(1, Buffer<float>(), 1); },
              fails_with("kernel check_and_print: the buffer for charges"));
}

}  // namespace
}  // namespace gpureco::test
