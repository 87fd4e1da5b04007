// CUDA's driver API. The driver is loaded at run time, so that this backend builds without one and
// can say why it is missing.
#pragma once

#include <cuda.h>

#include <string_view>

#include "Base/error.hpp"

// The header's versions of these two are absent from drivers before CUDA 12.8. All have these.
#undef cuEventElapsedTime
extern "C" CUresult cuEventElapsedTime(float* milliseconds, CUevent start, CUevent end);
extern "C" CUresult cuCtxCreate_v2(CUcontext* context, unsigned flags, CUdevice device);

// clang-format off
#define GR_CUDA_FUNCTIONS(X)                                                                     \
  X(cuGetErrorName) X(cuGetErrorString) X(cuInit) X(cuDriverGetVersion)                          \
  X(cuDeviceGetCount) X(cuDeviceGet) X(cuDeviceGetName) X(cuDeviceGetUuid)                       \
  X(cuDeviceGetAttribute) X(cuDeviceTotalMem)                                                    \
  X(cuCtxCreate_v2) X(cuCtxDestroy) X(cuCtxPushCurrent) X(cuCtxPopCurrent)                       \
  X(cuMemAlloc) X(cuMemFree) X(cuMemHostAlloc) X(cuMemFreeHost)                                  \
  X(cuModuleLoadDataEx) X(cuModuleUnload) X(cuModuleGetFunction) X(cuFuncGetAttribute)           \
  X(cuStreamCreate) X(cuStreamDestroy) X(cuStreamQuery)                                          \
  X(cuEventCreate) X(cuEventDestroy) X(cuEventRecord) X(cuEventQuery) X(cuEventElapsedTime)      \
  X(cuMemcpyHtoDAsync) X(cuMemcpyDtoHAsync) X(cuMemcpyDtoDAsync)                                 \
  X(cuMemsetD8Async) X(cuMemsetD16Async) X(cuMemsetD32Async) X(cuMemsetD2D32Async)               \
  X(cuEventSynchronize) X(cuLaunchKernel)
// clang-format on

namespace gpureco::cuda {

/// What a call returned.
struct [[nodiscard]] Outcome {
  CUresult code = CUDA_SUCCESS;
  std::string_view call;

  [[nodiscard]] bool failed() const { return code != CUDA_SUCCESS; }
  /// Such an error ends all work of the context, and every later call returns it again.
  [[nodiscard]] bool is_sticky() const;
  /// Of the kind `device`. `subject` is what the call was about, such as a kernel's name.
  [[nodiscard]] Error error(std::string_view subject = {}) const;
  void check(std::string_view subject = {}) const {
    if (failed()) throw error(subject);
  }
};

template <class Signature>
struct Function;

template <class... Parameter>
struct Function<CUresult(Parameter...)> {
  std::string_view name;
  CUresult (*address)(Parameter...) = nullptr;

  Outcome operator()(Parameter... arguments) const { return {address(arguments...), name}; }
};

struct Driver {
#define GR_MEMBER(function) Function<decltype(::function)> function{#function};
  GR_CUDA_FUNCTIONS(GR_MEMBER)
#undef GR_MEMBER
};

/// Loads the driver for good at the first call. If it cannot, the error is of the kind `no_device`.
const Driver& cu();

}  // namespace gpureco::cuda
