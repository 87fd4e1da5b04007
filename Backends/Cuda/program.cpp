#include "Backends/Cuda/program.hpp"

#include <fmt/core.h>

#include <array>
#include <string>
#include <utility>

#include "Backends/Cuda/memory.hpp"

namespace gpureco::cuda {
namespace {

struct Compilation {
  Outcome outcome;
  CUmodule handle = nullptr;
  std::string log;
};

Compilation compile(const Context& context, const std::string& ptx) {
  constexpr std::size_t log_bytes = 1 << 16;
  Compilation result{{}, nullptr, std::string(log_bytes, '\0')};
  std::array options{CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
  // The driver takes a number in a pointer's place.
  std::array<void*, 2> values{result.log.data(), reinterpret_cast<void*>(log_bytes - 1)};
  result.outcome = context.call(cu().cuModuleLoadDataEx, &result.handle, ptx.c_str(),
                                options.size(), options.data(), values.data());
  result.log.resize(result.log.find('\0'));
  return result;
}

/// nvcc marks PTX with its own version, which an older driver refuses unread, though the dialect
/// needs nothing new. Marked with the driver's, it is judged instruction by instruction.
std::string for_older_driver(std::string ptx, int driver_version) {
  constexpr int cuda_less_ptx = 4;  // CUDA 12.0 reads PTX 8.0.
  const std::size_t line = ptx.find("\n.version ");
  if (line == std::string::npos) return ptx;
  return ptx.replace(line, ptx.find('\n', line + 1) - line,
                     fmt::format("\n.version {}.0", driver_version / 1000 - cuda_less_ptx));
}

Owned<CUmodule> load_module(const Context& context, const Module& module) {
  const Card& card = context.card();
  if (module.ptx.empty()) {
    throw Error(
        ErrorKind::build,
        fmt::format("the module {} has no PTX, so only backend = opencl or cpu can run it: {}",
                    module.name, module.why_no_ptx));
  }
  const std::string ptx(module.ptx);
  Compilation result = compile(context, ptx);
  if (result.outcome.code == CUDA_ERROR_UNSUPPORTED_PTX_VERSION)
    result = compile(context, for_older_driver(ptx, card.driver_version));
  if (!result.outcome.failed()) return {result.handle, Release{&context}};
  if (result.outcome.is_sticky()) throw result.outcome.error(module.name);
  throw Error(ErrorKind::build,
              fmt::format("{} on {}. If the card is older than the toolkit allows, use "
                          "backend = opencl. The driver's log:\n{}",
                          result.outcome.error(module.name).what(), card.info.name, result.log));
}

}  // namespace

PtxProgram::PtxProgram(SharedContext context, const Module& module)
    : context_(std::move(context)), handle_(load_module(*context_, module)) {
  for (const detail::KernelInfo& kernel : module.kernels) add_kernel(kernel.name);
}

// A driver that loads lazily loads a kernel here, and so not at its first launch.
void PtxProgram::add_kernel(std::string_view name) {
  const std::string entry = fmt::format("gr_{}", name);
  CUfunction kernel = nullptr;
  context_->call(cu().cuModuleGetFunction, &kernel, handle_.get(), entry.c_str()).check(name);
  int most = 0;
  context_->call(cu().cuFuncGetAttribute, &most, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, kernel)
      .check(name);
  kernels_.push_back({name, kernel, static_cast<u32>(most)});
}

void PtxProgram::enqueue(CUstream stream, const backend::Launch& launch) const {
  CUdeviceptr slot = DeviceMemory::address_in(launch.slot);
  CUdeviceptr permanent = DeviceMemory::address_in(launch.permanent);
  CUdeviceptr constants = DeviceMemory::address_in(launch.constants);
  // The driver only reads them, and has copied them when it returns.
  std::array<void*, 4> parameters{&slot, &permanent, &constants,
                                  const_cast<std::byte*>(launch.argument_block.data())};
  const Kernel& kernel = kernels_[launch.kernel];
  context_
      ->call(cu().cuLaunchKernel, kernel.handle, launch.shape.groups, 1, 1, launch.shape.group_size,
             1, 1, 0, stream, parameters.data(), nullptr)
      .check(kernel.name);
}

}  // namespace gpureco::cuda
