// What `auto` does where OpenCL and CUDA both have drivers.
#include "Backends/card.hpp"
#include "Base/detail/device/device_choice.hpp"
#include "test/Backends/Cuda/fixture.hpp"
#include "test/Backends/OpenCL/driver/script.hpp"

namespace gpureco::test {
namespace {

class CudaUnderAuto : public OnStandIn {
 protected:
  CudaUnderAuto() {
    driver::install();
    settings.set("backend", "auto").set("opencl.cache_folder", cache.path());
    opencl_device().vendor_id = detail::nvidia_vendor_id;
    card().compute_units = 1000;  // By rank alone it would win.
  }

  driver::Device& opencl_device() { return opencl.platforms[0][0]; }

  std::string chosen_backend() {
    rec.reset();
    driver::play(opencl);
    return start().device().backend;
  }

  ScratchFolder cache;
  driver::Script opencl;
};

TEST_F(CudaUnderAuto, ACardThatHasBothKeepsToOpenclAndCudaIsNotStarted) {
  EXPECT_EQ(chosen_backend(), "opencl");
  EXPECT_EQ(detail::choose_device(builtin_backends(), settings, {}, {}).devices.size(), 1);
  EXPECT_THAT(nvidia::record().calls, IsEmpty());
  EXPECT_EQ(builtin_backends().devices(settings).back().name, card().name);
}

TEST_F(CudaUnderAuto, ACardThatOpenclLacksIsTakenBeforeASmallerGpu) {
  opencl_device().vendor_id = detail::intel_vendor_id;
  EXPECT_EQ(chosen_backend(), "cuda");
}

TEST_F(CudaUnderAuto, ACardThatOpenclCannotOpenIsTriedWithCuda) {
  opencl.is_taken = true;
  EXPECT_EQ(chosen_backend(), "cuda");
  EXPECT_THAT(warnings, HasSubstr("passing over"));
}

TEST_F(CudaUnderAuto, ADeviceOrPlatformThatIsAskedForIsNotOutranked) {
  opencl_device().vendor_id = detail::intel_vendor_id;
  settings.set("device", "GPU");
  EXPECT_EQ(chosen_backend(), "opencl");
  settings.set("device", "Stand-in");
  EXPECT_EQ(chosen_backend(), "cuda");
  settings.set("device", "").set("opencl.platform", "0");
  EXPECT_EQ(chosen_backend(), "opencl");
  EXPECT_THAT(nvidia::record().calls, IsEmpty());
}

}  // namespace
}  // namespace gpureco::test
