// A module's kernels, built for one device.
#pragma once

#include <deque>
#include <mutex>
#include <string>

#include "Backends/OpenCL/build_plan.hpp"
#include "Backends/OpenCL/context.hpp"

namespace gpureco::opencl {

class BuiltProgram final : public backend::Program {
 public:
  /// Builds the recipe's code or, if it is not empty, a `binary` that came from the same recipe.
  BuiltProgram(SharedContext context, const Module& module, const Recipe& recipe,
               std::string_view binary = {});

  [[nodiscard]] std::string_view origin() const override { return origin_; }
  [[nodiscard]] u32 max_group_size(u32 kernel) const override {
    return kernels_.at(kernel).max_group_size;
  }

  /// Empty if the driver has none.
  [[nodiscard]] std::string binary() const;
  /// Any thread may call it. The caller owns the event.
  cl_event enqueue(cl_command_queue queue, const backend::Launch& launch);

 private:
  struct Kernel {
    std::string_view name;
    Owned<cl_kernel> handle;
    u32 max_group_size = 1;
    std::mutex mutex;  ///< The arguments are state of the handle, from setting them to the launch.
  };

  void build(const std::string& flags);
  void add_kernel(std::string_view name);

  SharedContext context_;
  std::string_view origin_;
  Owned<cl_program> handle_;
  std::deque<Kernel> kernels_;
};

}  // namespace gpureco::opencl
