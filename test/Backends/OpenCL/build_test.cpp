// Building programs: SPIR-V or source, flags, logs and the cache.
#include "test/Backends/OpenCL/fixture.hpp"

namespace gpureco::test {
namespace {

class OpenclBuild : public OnTestDriver {
 protected:
  void offer_spirv() { device().il_version = "SPIR-V_1.0 SPIR-V_1.1 SPIR-V_1.2"; }
  std::string loaded_program() {
    start().load(kernels::module());
    return rec->program();
  }
  bool comes_from_cache() {
    loaded_program();
    return driver::calls_of("clCreateProgramWithSource") == 0;
  }
  std::string only_entry() { return std::filesystem::directory_iterator(cache.path())->path(); }
};

#define NEEDS_EMBEDDED_SPIRV() \
  if (kernels::module().spirv.empty()) GTEST_SKIP() << "this build embeds no SPIR-V"

TEST_F(OpenclBuild, SpirvIsTakenWhereItsVersionIsListed) {
  NEEDS_EMBEDDED_SPIRV();
  device().il_version = "SPIR-V_1.5";
  EXPECT_EQ(loaded_program(), "source");
  offer_spirv();
  EXPECT_EQ(loaded_program(), "spirv");
  settings.set("opencl.program", "source");
  EXPECT_EQ(loaded_program(), "source");
}

TEST_F(OpenclBuild, SourceIsUsedWhenAdvertisedIlDoesNotWork) {
  NEEDS_EMBEDDED_SPIRV();
  offer_spirv();
  script.forwards = true;
  for (const auto il : {driver::Il::refused, driver::Il::without_kernels}) {
    script.il = il;
    warnings.clear();
    EXPECT_EQ(run_event(start()), right_result());
    EXPECT_EQ(rec->program(), "source");
    EXPECT_THAT(warnings, HasSubstr("from SPIR-V"));
  }
}

TEST_F(OpenclBuild, ForcedSpirvNeverFallsBack) {
  settings.set("opencl.program", "spirv");
  EXPECT_THAT(message_of(ErrorKind::no_device, [&] { start(); }), HasSubstr("no SPIR-V"));
  offer_spirv();
  script.il = driver::Il::refused;
  EXPECT_THAT(message_of(ErrorKind::build, [&] { loaded_program(); }), HasSubstr("SPIR-V"));
}

TEST_F(OpenclBuild, AFailureReportsAMegabyteOfLogWhole) {
  script.failed_build_log = "first {} line\n" + std::string(1 << 20, 'x') + "\nlast line";
  const std::string message = message_of(ErrorKind::build, [&] { loaded_program(); });
  EXPECT_NE(message.find(script.failed_build_log), std::string::npos);
  EXPECT_NE(message.find("CL_BUILD_PROGRAM_FAILURE"), std::string::npos);
}

TEST_F(OpenclBuild, FlagsCanBeOverridden) {
  settings.set("opencl.build_flags", "-cl-fast-relaxed-math");
  loaded_program();
  EXPECT_EQ(driver::record().build_options, "-cl-std=CL1.2 -w -DGR_LANES=1 -cl-fast-relaxed-math");
  EXPECT_THAT(warnings, HasSubstr("-cl-fast-relaxed-math"));
}

TEST_F(OpenclBuild, TheLaneWidthIsTheDevicesUnlessItIsForced) {
  device() = {.type = CL_DEVICE_TYPE_CPU, .vector_width = 8};
  loaded_program();
  EXPECT_THAT(driver::record().build_options, HasSubstr("-DGR_LANES=8 "));
  settings.set("opencl.lanes", "4");
  loaded_program();
  EXPECT_THAT(driver::record().build_options, HasSubstr("-DGR_LANES=4 "));
}

TEST_F(OpenclBuild, ACpuDeviceMeetsEveryKernelWhileItLoads) {
  device().type = CL_DEVICE_TYPE_CPU;
  loaded_program();
  EXPECT_EQ(driver::calls_of("clEnqueueNDRangeKernel"), kernels::module().kernels.size());
}

TEST_F(OpenclBuild, TheCacheMissesWhenTheDriverDeviceOrFlagsChange) {
  EXPECT_FALSE(comes_from_cache());
  EXPECT_TRUE(comes_from_cache());
  device().driver_version = "1.1";
  EXPECT_FALSE(comes_from_cache());
  device().name = "Another GPU";
  EXPECT_FALSE(comes_from_cache());
  settings.set("opencl.build_flags", "-w");
  EXPECT_FALSE(comes_from_cache());
  EXPECT_TRUE(comes_from_cache());
  settings.set("opencl.cache", "false");
  EXPECT_FALSE(comes_from_cache());
}

TEST_F(OpenclBuild, ABinaryThatTheDriverRefusesIsReplaced) {
  script.forwards = true;
  loaded_program();
  script.forwards = false;  // The same device by every name, but it cannot read that binary.
  EXPECT_FALSE(comes_from_cache());
  EXPECT_EQ(driver::calls_of("clCreateProgramWithBinary"), 1);
  EXPECT_TRUE(comes_from_cache());
}

TEST_F(OpenclBuild, ACachedProgramAndADamagedOneGiveTheRightResult) {
  script.forwards = true;
  loaded_program();
  EXPECT_EQ(run_event(start()), right_result());
  EXPECT_EQ(driver::calls_of("clCreateProgramWithSource"), 0);
  std::filesystem::resize_file(only_entry(), std::filesystem::file_size(only_entry()) / 2);
  EXPECT_EQ(run_event(start()), right_result());
  EXPECT_EQ(driver::calls_of("clCreateProgramWithBinary"), 0);
}

TEST_F(OpenclBuild, AnUnwritableCacheIsOnlyAWarning) {
  settings.set("opencl.cache_folder", cache.write("a file", "") + "/below it");
  EXPECT_EQ(loaded_program(), "source");
  EXPECT_THAT(warnings, HasSubstr("opencl.cache_folder"));
}

}  // namespace
}  // namespace gpureco::test
