// The real drivers, with nothing in between: the installed one, and the one that takes SPIR-V.
#include <cstdio>

#include "test/Backends/OpenCL/fixture.hpp"

namespace gpureco::test {
namespace {

struct Start {
  std::string program;
  bool has_built = false;
};

class RealDriver : public testing::Test {
 protected:
  /// The loader reads its list of drivers once, so each needs a process of its own.
  template <class Checks>
  void in_fresh_process(Checks checks) {
    GTEST_FLAG_SET(death_test_style, "threadsafe");
    const auto check_and_exit = [&] {
      checks();
      std::filesystem::remove_all(cache_.path());
      const auto& result = *testing::UnitTest::GetInstance()->current_test_info()->result();
      for (int part = 0; part < result.total_part_count(); ++part) {
        std::fputs(result.GetTestPartResult(part).message(), stderr);
      }
      std::_Exit(HasFailure() ? 1 : 0);
    };
    EXPECT_EXIT(check_and_exit(), testing::ExitedWithCode(0), "");
  }

  Start run(const std::string& program) {
    Settings settings;
    settings.set("backend", "opencl").set("opencl.program", program);
    settings.set("opencl.cache_folder", cache_.path());
    Start start;
    Reconstruction rec(settings, [&](LogLevel level, std::string_view message) {
      EXPECT_LT(level, LogLevel::warning) << message;
      start.has_built |= message.starts_with("building");
    });
    EXPECT_EQ(run_event(rec), right_result());
    start.program = rec.program();
    return start;
  }

  void expect_one_build_then_the_cache(const std::string& wanted, const std::string& taken) {
    for (const bool is_first : {true, false}) {
      const Start start = run(wanted);
      EXPECT_EQ(start.program, taken);
      EXPECT_EQ(start.has_built, is_first);
    }
  }

 private:
  ScratchFolder cache_;
};

TEST_F(RealDriver, TheInstalledOneBuildsSourceOnce) {
  in_fresh_process([&] {
    unsetenv("OCL_ICD_VENDORS");
    expect_one_build_then_the_cache("source", "source");
  });
}

TEST_F(RealDriver, OneThatTakesSpirvGetsItUnlessSourceIsForced) {
  const auto vendors = source_path(".deps/pocl/etc/OpenCL/vendors");
  GPURECO_SKIP_UNLESS(std::filesystem::exists(vendors), "scripts/test has not made .deps/pocl");
  GPURECO_SKIP_UNLESS(!kernels::module().spirv.empty(), "this build embeds no SPIR-V");
  in_fresh_process([&] {
    setenv("OCL_ICD_VENDORS", vendors.c_str(), 1);
    expect_one_build_then_the_cache("auto", "spirv");
    expect_one_build_then_the_cache("source", "source");
  });
}

}  // namespace
}  // namespace gpureco::test
