// Finding and choosing devices, on scripted platforms.
#include <algorithm>
#include <cstdio>

#include "test/Backends/OpenCL/fixture.hpp"

namespace gpureco::test {
namespace {

class OpenclDevices : public OnTestDriver {
 protected:
  std::string refusal() {
    return message_of(ErrorKind::no_device, [&] { start(); });
  }
  std::string used_device() {
    std::string name = start().device().name;
    EXPECT_EQ(driver::record().device.name, name);
    return name;
  }
};

TEST_F(OpenclDevices, NoPlatformIsAnErrorByNameAndTheHostForAuto) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");  // A fresh process, with a fresh loader.
  script.has_platforms = false;
  const auto try_both = [&] {
    const std::string error = refusal();
    settings.set("backend", "auto");
    std::fputs((error + " -> " + start().device().backend).c_str(), stderr);
    std::filesystem::remove(cache.path());
    std::_Exit(0);
  };
  EXPECT_EXIT(try_both(), testing::ExitedWithCode(0), "no OpenCL platform is installed.* -> cpu");
}

TEST_F(OpenclDevices, PlatformsWithoutDevices) {
  script.platforms = {};
  EXPECT_THAT(refusal(), HasSubstr("no OpenCL platform has a device"));
}

TEST_F(OpenclDevices, OnlyTheSecondPlatformIsUsable) {
  script.platforms = {{{{.name = "away", .available = CL_FALSE}}, {{.name = "second"}}, {}}};
  EXPECT_EQ(used_device(), "second");
}

TEST_F(OpenclDevices, EveryWayToIdentifyACardGivesTheSameText) {
  device().pci_bus = 0xc3;
  device().uuid_byte = 0x0a;
  EXPECT_THAT(list().at(0).pci_address + list().at(0).uuid, IsEmpty());
  for (const char* extension :
       {"cl_khr_pci_bus_info", "cl_amd_device_attribute_query", "cl_nv_device_attribute_query"}) {
    device().extensions = std::string("cl_khr_device_uuid ") + extension;
    EXPECT_EQ(list().at(0).pci_address, "0000:c3:00.0") << extension;
    EXPECT_EQ(list().at(0).uuid, "0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a");
  }
  device().failing_query = CL_DEVICE_UUID_KHR;
  EXPECT_THAT(list().at(0).unusable, IsEmpty());
}

TEST_F(OpenclDevices, EveryOrderGivesTheSameRanking) {
  const std::vector<driver::Device> best_first = {
      {.name = "large GPU", .compute_units = 80},
      {.name = "small GPU", .compute_units = 4},
      {.name = "accelerator", .type = CL_DEVICE_TYPE_ACCELERATOR, .compute_units = 5000},
      {.name = "CPU", .type = CL_DEVICE_TYPE_CPU, .compute_units = 9000}};
  std::array<std::size_t, 4> order{0, 1, 2, 3};
  do {
    script.platforms = {};
    for (std::size_t place = 0; place < order.size(); ++place) {
      script.platforms.at(place % driver::platform_count).push_back(best_first[order.at(place)]);
    }
    ASSERT_EQ(used_device(), "large GPU");
    rec.reset();
    for (const DeviceInfo& listed : list())
      EXPECT_EQ(listed.name, best_first.at(listed.rank - 1).name);
  } while (std::ranges::next_permutation(order).found);
}

TEST_F(OpenclDevices, ATieDoesNotGoByOrder) {
  script.platforms[0] = {{.name = "a"}, {.name = "b"}};
  const std::string first_choice = used_device();
  std::ranges::reverse(script.platforms[0]);
  EXPECT_EQ(used_device(), first_choice);
}

TEST_F(OpenclDevices, AnUnknownClockDoesNotRuleOutALargeDevice) {
  script.platforms[0] = {{.name = "small", .compute_units = 2},
                         {.name = "large", .compute_units = 64, .clock_mhz = 0}};
  EXPECT_EQ(used_device(), "large");
}

TEST_F(OpenclDevices, UnusableOnesAreListedWithTheReasonAndPassedOver) {
  const std::pair<driver::Device, std::string> cases[] = {
      {{.address_bits = 32}, "32-bit"},
      {{.little_endian = CL_FALSE}, "big-endian"},
      {{.has_compiler = CL_FALSE}, "no compiler"},
      {{.version = "OpenCL 1.1 old"}, "OpenCL 1.2 is needed"},
      {{.failing_query = CL_DEVICE_MAX_COMPUTE_UNITS},
       "clGetDeviceInfo(CL_DEVICE_MAX_COMPUTE_UNITS) failed with CL_OUT_OF_RESOURCES"}};
  for (const auto& [unusable, reason] : cases) {
    script.platforms[0] = {unusable};
    EXPECT_THAT(refusal(), HasSubstr(reason));
    script.platforms[0].push_back({.name = "plain", .type = CL_DEVICE_TYPE_CPU});
    EXPECT_THAT(list().at(1).unusable, HasSubstr(reason));
    EXPECT_EQ(used_device(), "plain");
  }
}

TEST_F(OpenclDevices, TheListedIdIsTheOneUsed) {
  script.platforms = {{{{.name = "a", .compute_units = 1}, {.name = "b", .compute_units = 4}},
                       {},
                       {{.name = "c", .compute_units = 2}, {.name = "d", .compute_units = 3}}}};
  const auto listed = list();
  ASSERT_EQ(listed.size(), 4);
  for (const DeviceInfo& entry : listed) {
    settings.set("device", entry.id);
    EXPECT_EQ(used_device(), entry.name);
  }
}

TEST_F(OpenclDevices, SettingsForceAPlatformADeviceOrAGpu) {
  script.platforms[2] = {{.name = "Slow CPU", .type = CL_DEVICE_TYPE_CPU}};
  for (const char* platform : {"2", "PLATFORM 2"}) {
    settings.set("opencl.platform", platform);
    EXPECT_EQ(used_device(), "Slow CPU");
  }
  settings.set("gpu_only", "true");
  EXPECT_THAT(refusal(), HasSubstr("GPU"));
  settings.set("gpu_only", "false").set("opencl.platform", "nowhere");
  EXPECT_THAT(refusal(), HasSubstr("'nowhere'"));
  settings.set("opencl.platform", "").set("device", "Slow");
  EXPECT_EQ(used_device(), "Slow CPU");
}

TEST_F(OpenclDevices, AutoTakesAGpuAndNoOtherDevice) {
  settings.set("backend", "auto");
  EXPECT_EQ(start().device().backend, "opencl");
  device().type = CL_DEVICE_TYPE_CPU;
  EXPECT_EQ(start().device().backend, "cpu");
}

TEST_F(OpenclDevices, AnArenaAboveTheAllocationLimitGivesBothSizes) {
  device().max_allocation = 3 << 20;
  settings.set("memory.initial", "5M");
  EXPECT_THAT(message_of(ErrorKind::out_of_memory, [&] { start(); }),
              AllOf(HasSubstr("5242880"), HasSubstr("3145728")));
}

TEST_F(OpenclDevices, InexactArithmeticRunsWithAWarning) {
  start().load(kernels::module());
  EXPECT_THAT(driver::record().build_options, HasSubstr("correctly-rounded-divide-sqrt"));
  EXPECT_THAT(warnings, IsEmpty());
  device().float_config = CL_FP_DENORM;
  start().load(kernels::module());
  EXPECT_THAT(driver::record().build_options, Not(HasSubstr("correctly-rounded")));
  EXPECT_THAT(warnings, HasSubstr("exact division"));
}

TEST_F(OpenclDevices, AnArenaThatGrowsKeepsToACoarseAlignment) {
  script.forwards = true;
  device().alignment_bits = 32768;
  settings.set("memory.initial", "5000").set("memory.constants", "100");
  EXPECT_EQ(run_event(start()), right_result());
  EXPECT_GT(rec->memory().growths, 0);
}

TEST_F(OpenclDevices, ALackOfMemoryThatShowsOnlyAtFirstUseDoesNotFailTheDevice) {
  script.forwards = true;
  device().free_bytes = 1 << 20;
  start();
  message_of(ErrorKind::out_of_memory, [&] { std::ignore = rec->allocate<u8>("large", 2 << 20); });
  EXPECT_EQ(run_event(*rec), right_result());
}

TEST_F(OpenclDevices, OneThatAnotherProcessHoldsIsNoUsableDevice) {
  script.is_taken = true;
  EXPECT_THAT(refusal(), AllOf(HasSubstr("Scripted GPU"), HasSubstr("CL_DEVICE_NOT_AVAILABLE")));
}

TEST_F(OpenclDevices, AGpuGetsPinnedMemoryAndACpuNeedsNone) {
  run_event(start());
  EXPECT_GT(driver::calls_of("clEnqueueMapBuffer"), 0);
  device().type = CL_DEVICE_TYPE_CPU;
  run_event(start());
  EXPECT_EQ(driver::calls_of("clEnqueueMapBuffer"), 0);
}

TEST_F(OpenclDevices, AConstantBlockAboveTheLimitGivesBothSizes) {
  device().max_constant_bytes = 1000;
  settings.set("memory.constants", "2000");
  EXPECT_THAT(message_of(ErrorKind::settings, [&] { start(); }),
              AllOf(HasSubstr("2000"), HasSubstr("1000")));
}

TEST_F(OpenclDevices, GroupsKeepToTheKernelsLimit) {
  device().max_group_size = 32;
  run_event(start());
  EXPECT_EQ(driver::record().group_size, 32);
  device().type = CL_DEVICE_TYPE_CPU;
  run_event(start());
  EXPECT_EQ(driver::record().group_size, 1);
}

}  // namespace
}  // namespace gpureco::test
