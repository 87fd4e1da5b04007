// A module's PTX, compiled for one card by its driver.
#pragma once

#include <vector>

#include "Backends/Cuda/context.hpp"

namespace gpureco::cuda {

class PtxProgram final : public backend::Program {
 public:
  PtxProgram(SharedContext context, const Module& module);

  [[nodiscard]] std::string_view origin() const override { return "ptx"; }
  [[nodiscard]] u32 max_group_size(u32 kernel) const override {
    return kernels_.at(kernel).max_group_size;
  }

  /// Any thread may call it.
  void enqueue(CUstream stream, const backend::Launch& launch) const;

 private:
  struct Kernel {
    std::string_view name;
    CUfunction handle;
    u32 max_group_size;
  };

  void add_kernel(std::string_view name);

  SharedContext context_;
  Owned<CUmodule> handle_;
  std::vector<Kernel> kernels_;
};

}  // namespace gpureco::cuda
