// The kernel of the benchmarks on a bare OpenCL queue, without the framework.
#pragma once

#include <array>

#include "Backends/OpenCL/context.hpp"
#include "Base/reconstruction.hpp"

namespace gpureco::benchmarks {

/// Has the device, code and launch shape that `rec` uses, so that only the framework differs.
struct RawDevice {
  struct Arguments {
    LaunchHeader header;
    u64 values;
  };

  RawDevice(const Reconstruction& rec, u32 items);

  opencl::Context context;
  opencl::Owned<cl_command_queue> queue;
  opencl::Owned<cl_program> program;
  opencl::Owned<cl_kernel> kernel;
  std::array<opencl::Owned<cl_mem>, 3> buffers;  ///< The slot, permanent data and constants.
  Arguments arguments;
  std::size_t threads = 1;
  std::size_t group_size = 1;
};

}  // namespace gpureco::benchmarks
