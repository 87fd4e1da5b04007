// Modules, launches, streams and events.
#include <cstdio>
#include <cstring>
#include <stdexcept>
#include <utility>

#include "test/Backends/Cuda/driver/state.hpp"

namespace gpureco::test::nvidia {
namespace {

struct JitLog {
  char* text = nullptr;
  std::size_t capacity = 0;

  CUresult refuse(CUresult code, const std::string& why) const {
    if (text != nullptr) std::snprintf(text, capacity, "%s", why.c_str());
    return code;
  }
};

JitLog log_among(std::span<const CUjit_option> options, void** values) {
  JitLog log;
  for (std::size_t i = 0; i < options.size(); ++i) {
    if (options[i] == CU_JIT_ERROR_LOG_BUFFER) log.text = static_cast<char*>(values[i]);
    if (options[i] == CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES)
      log.capacity = reinterpret_cast<std::uintptr_t>(values[i]);
  }
  return log;
}

/// CUDA 12.4 reads PTX 8.4.
int newest_ptx_of(int driver_version) {
  return (driver_version / 1000 - 4) * 10 + driver_version / 10 % 100;
}

CUresult result_of(ptx::Fault fault) {
  if (fault == ptx::Fault::none) return CUDA_SUCCESS;
  if (fault == ptx::Fault::illegal_address) return CUDA_ERROR_ILLEGAL_ADDRESS;
  return fault == ptx::Fault::trap ? CUDA_ERROR_LAUNCH_FAILED : CUDA_ERROR_MISALIGNED_ADDRESS;
}

struct KernelRun {
  Context* context;  ///< Its stream keeps it alive.
  std::shared_ptr<ptx::Code> code;
  const ptx::Kernel* kernel;
  u32 blocks;
  u32 threads;
  std::vector<std::byte> parameters;
  std::vector<std::shared_ptr<Block>> allocations;

  CUresult operator()() {
    {
      std::unique_lock lock(state().mutex);
      if (state().script.holds_kernels) ++state().record.held_kernels;
      state().changed.wait(lock, [] { return !state().script.holds_kernels; });
    }
    ptx::Windows windows;
    for (const auto& block : allocations)
      windows.push_back(block ? block->bytes : std::span<std::byte>());
    windows[ptx::parameters] = parameters;
    windows[ptx::module_data] = code->data;
    std::string printed;
    const ptx::Fault fault = ptx::run(*kernel, blocks, threads, std::move(windows), printed);
    const std::scoped_lock lock(state().mutex);
    context->printed += printed;
    return result_of(fault);
  }
};

CUresult state_of(const Event& event) {
  return !event.moment || *event.moment ? CUDA_SUCCESS : CUDA_ERROR_NOT_READY;
}

}  // namespace
}  // namespace gpureco::test::nvidia

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
extern "C" {

CUresult cuModuleLoadDataEx(CUmodule* module, const void* image, unsigned option_count,
                            CUjit_option* options, void** values) {
  GR_CALL(context);
  const JitLog log = log_among({options, option_count}, values);
  try {
    auto code = std::make_shared<ptx::Code>(ptx::read(static_cast<const char*>(image)));
    if (code->version > newest_ptx_of(state().script.driver_version))
      return log.refuse(CUDA_ERROR_UNSUPPORTED_PTX_VERSION, "the PTX is of a later version");
    if (code->target > call.context().card->script.capability)
      return log.refuse(CUDA_ERROR_INVALID_PTX, "the PTX is for a later card");
    return call.add(state().modules, module, std::move(code));
  } catch (const std::exception& error) {
    return log.refuse(CUDA_ERROR_INVALID_PTX, error.what());
  }
}

CUresult cuModuleUnload(CUmodule module) {
  GR_CALL(context);
  call.find(state().modules, module);
  state().modules.entries.erase(module);
  return call.wait_for(call.context());
}

CUresult cuModuleGetFunction(CUfunction* function, CUmodule module, const char* name) {
  GR_CALL(context);
  const auto code = call.find(state().modules, module);
  const auto kernel = code->kernels.find(name);
  if (kernel == code->kernels.end()) return CUDA_ERROR_NOT_FOUND;
  return call.add(state().functions, function,
                  std::make_shared<Function>(Function{code, &kernel->second}));
}

CUresult cuFuncGetAttribute(int* value, CUfunction_attribute attribute, CUfunction function) {
  GR_CALL(context);
  call.find(state().functions, function);
  if (attribute != CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK) return CUDA_ERROR_INVALID_VALUE;
  *value = call.context().card->script.max_group_size;
  return CUDA_SUCCESS;
}

CUresult cuLaunchKernel(CUfunction handle, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                        unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                        CUstream stream, void** parameters, void** extra) {
  GR_CALL(context);
  const auto function = call.find(state().functions, handle);
  const auto most_threads = static_cast<unsigned>(call.context().card->script.max_group_size);
  call.require(!function->code.expired(), "a function's module must be loaded");
  call.require(grid_x > 0 && grid_x <= INT32_MAX, "a grid has 1 to 2^31 - 1 blocks");
  call.require(block_x > 0 && block_x <= most_threads, "a block must keep to its kernel's limit");
  if (grid_y * grid_z * block_y * block_z != 1 || shared_bytes != 0 || extra != nullptr)
    return CUDA_ERROR_NOT_SUPPORTED;
  KernelRun run{&call.context(),    function->code.lock(), function->kernel, grid_x, block_x, {},
                state().allocations};
  for (auto& block : run.allocations) {
    if (block && block->owner != &call.context()) block = nullptr;
  }
  run.parameters.resize(run.kernel->window_bytes[ptx::parameters]);
  for (const auto& [offset, bytes] : run.kernel->parameters)
    std::memcpy(&run.parameters[offset], *parameters++, bytes);
  return call.enqueue(stream, std::move(run));
}

CUresult cuStreamCreate(CUstream* stream, unsigned /*flags*/) {
  GR_CALL(context);
  return call.create_stream(stream);
}

CUresult cuStreamDestroy(CUstream stream) {
  GR_CALL(context);
  call.find(state().streams, stream)->is_destroyed = true;
  state().streams.entries.erase(stream);
  state().changed.notify_all();
  return CUDA_SUCCESS;
}

CUresult cuStreamQuery(CUstream stream) {
  GR_CALL(context);
  return call.find(state().streams, stream)->tasks.empty() ? CUDA_SUCCESS : CUDA_ERROR_NOT_READY;
}

CUresult cuEventCreate(CUevent* event, unsigned flags) {
  GR_CALL(context);
  return call.add(state().events, event,
                  std::make_shared<Event>(Event{(flags & CU_EVENT_DISABLE_TIMING) == 0, nullptr}));
}

CUresult cuEventDestroy(CUevent event) {
  GR_CALL(context);
  call.find(state().events, event);
  state().events.entries.erase(event);
  return CUDA_SUCCESS;
}

CUresult cuEventRecord(CUevent event, CUstream stream) {
  GR_CALL(context);
  const auto moment = call.find(state().events, event)->moment = std::make_shared<Event::Moment>();
  return call.enqueue(stream, [moment] {
    const std::scoped_lock lock(state().mutex);
    *moment = std::chrono::steady_clock::now();
    return CUDA_SUCCESS;
  });
}

CUresult cuEventQuery(CUevent event) {
  GR_CALL(context);
  return state_of(*call.find(state().events, event));
}

CUresult cuEventSynchronize(CUevent event) {
  GR_CALL(context);
  call.require(state_of(*call.find(state().events, event)) == CUDA_SUCCESS,
               "ours, that a call with no time limit must have nothing to wait for");
  std::fputs(std::exchange(call.context().printed, {}).c_str(), stdout);
  return CUDA_SUCCESS;
}

#undef cuEventElapsedTime
CUresult cuEventElapsedTime(float* milliseconds, CUevent first, CUevent second) {
  GR_CALL(context);
  const auto moment_of = [&](CUevent handle) {
    const auto event = call.find(state().events, handle);
    call.require(event->is_timed && event->moment && *event->moment,
                 "an event must have timing, and have been recorded and reached");
    return **event->moment;
  };
  *milliseconds =
      std::chrono::duration<float, std::milli>(moment_of(second) - moment_of(first)).count();
  return CUDA_SUCCESS;
}

}  // extern "C"
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
