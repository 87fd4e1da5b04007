// The stand-in is only worth as much as it is strict.
#include <gmock/gmock.h>

#include <stdexcept>

#include "test/Backends/Cuda/driver/script.hpp"
#include "test/Backends/Cuda/ptx/ptx.hpp"

namespace gpureco::test {
namespace {

/// Runs one statement, with %rd0 pointing at eight bytes.
ptx::Fault run_statement(const std::string& statement) {
  const std::string address = std::to_string(ptx::base_of(ptx::first_allocation));
  const ptx::Code code =
      ptx::read(".visible .entry test()\n{\n.reg .b64 %rd<1>;\n.reg .f32 %f<1>;\nmov.u64 %rd0, " +
                address + ";\n" + statement + ";\nret;\n}\n");
  std::array<std::byte, 8> memory{};
  ptx::Windows windows(ptx::first_allocation);
  windows.emplace_back(memory);
  std::string printed;
  return ptx::run(code.kernels.at("test"), 1, 1, windows, printed);
}

TEST(CudaStandIn, RefusesArithmeticThatCouldChangeABit) {
  EXPECT_EQ(run_statement("mul.rn.f32 %f0, %f0, %f0"), ptx::Fault::none);
  for (const std::string opcode : {"mul", "add", "fma.rn", "mul.rn.ftz", "div.full", "sqrt.approx"})
    EXPECT_THROW(run_statement(opcode + ".f32 %f0, %f0, %f0"), std::runtime_error) << opcode;
}

TEST(CudaStandIn, ChecksEveryAccess) {
  EXPECT_EQ(run_statement("st.global.f32 [%rd0+4], %f0"), ptx::Fault::none);
  EXPECT_EQ(run_statement("st.global.f32 [%rd0+8], %f0"), ptx::Fault::illegal_address);
  EXPECT_EQ(run_statement("ld.global.f32 %f0, [%rd0+-4]"), ptx::Fault::illegal_address);
  EXPECT_EQ(run_statement("ld.global.f32 %f0, [%rd0+2]"), ptx::Fault::misaligned_address);
}

TEST(CudaStandIn, AbortsAtABrokenRule) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  nvidia::play({});
  CUdeviceptr address = 0;
  EXPECT_DEATH(cuMemAlloc(&address, 1), "cuMemAlloc breaks a rule of CUDA: cuInit");
  cuInit(0);
  EXPECT_DEATH(cuMemAlloc(&address, 1), "must have a current context");
}

}  // namespace
}  // namespace gpureco::test
