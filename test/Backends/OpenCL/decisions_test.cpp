// The backend's pure functions, without any driver.
#include "Backends/OpenCL/api.hpp"
#include "Backends/OpenCL/build_plan.hpp"
#include "test/Backends/OpenCL/fixture.hpp"

namespace gpureco::test {
namespace {

TEST(OpenclDecisions, VersionsCompareAsTwoNumbers) {
  EXPECT_TRUE(opencl::is_at_least("OpenCL 1.2 pocl 0.9", 1, 2));
  EXPECT_TRUE(opencl::is_at_least("OpenCL 1.10", 1, 2));
  EXPECT_TRUE(opencl::is_at_least("OpenCL 3.0", 2, 1));
  EXPECT_FALSE(opencl::is_at_least("OpenCL 2.0 AMD-APP (3.9)", 2, 1));
  EXPECT_FALSE(opencl::is_at_least("", 1, 2));
}

TEST(OpenclDecisions, ACardBeatsAnIntegratedGpuWithMoreUnits) {
  opencl::DeviceFacts card;
  card.vendor_id = 0x10de;
  card.compute_units = 46;
  opencl::DeviceFacts integrated;
  integrated.vendor_id = 0x8086;
  integrated.compute_units = 96;
  EXPECT_GT(opencl::estimated_speed(card), opencl::estimated_speed(integrated));
}

TEST(OpenclDecisions, LanesAreTheWidestThatFitAndOneInTheGpuShape) {
  opencl::DeviceFacts facts;
  for (const auto& [native, lanes] : {std::pair{0U, 1U}, {2, 1}, {4, 4}, {12, 8}, {32, 16}}) {
    facts.vector_width = native;
    EXPECT_EQ(opencl::lane_width(facts, ShapeStyle::cpu, 0), lanes);
    EXPECT_EQ(opencl::lane_width(facts, ShapeStyle::gpu, 8), 1);
  }
}

TEST(OpenclDecisions, AModuleWithoutSpirvTakesSourceOrSaysWhyNot) {
  Module module = kernels::module();
  module.spirv = {};
  opencl::DeviceFacts facts;
  facts.il_versions = "SPIR-V_1.0 SPIR-V_1.1 SPIR-V_1.2";
  opencl::BuildWishes wishes;
  const auto plan = [&] { return opencl::plan_build(module, facts, ShapeStyle::gpu, wishes); };
  ASSERT_EQ(plan().size(), 1);
  EXPECT_EQ(plan()[0].origin(), "source");
  wishes.program = "spirv";
  EXPECT_THAT(message_of(ErrorKind::build, plan), HasSubstr("built without clang"));
}

TEST(OpenclDecisions, TheCacheKeyFollowsTheCode) {
  EXPECT_NE(opencl::cache_key({false, "a + b", ""}, {}),
            opencl::cache_key({false, "a - b", ""}, {}));
}

TEST(OpenclDecisions, FlushedDenormalsAreInexact) {
  opencl::DeviceFacts facts;
  EXPECT_THAT(opencl::why_inexact(facts, {}), IsEmpty());
  facts.keeps_denormals = false;
  EXPECT_THAT(opencl::why_inexact(facts, {}), HasSubstr("denormals"));
}

TEST(OpenclDecisions, ErrorsNameTheCallAndTheCode) {
  EXPECT_STREQ(
      opencl::call_error(CL_INVALID_WORK_GROUP_SIZE, "clEnqueueNDRangeKernel", "fit").what(),
      "clEnqueueNDRangeKernel of fit failed with CL_INVALID_WORK_GROUP_SIZE (-54)");
  EXPECT_THAT(opencl::describe_code(-9999), HasSubstr("-9999"));
}

TEST(OpenclDecisions, TheEmbeddedSourceNamesNoPathOfTheBuild) {
  EXPECT_THAT(std::string(kernels::module().source),
              AllOf(HasSubstr("apply_line"), Not(HasSubstr("\"/"))));
}

}  // namespace
}  // namespace gpureco::test
