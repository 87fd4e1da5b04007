#include "Backends/OpenCL/context.hpp"

#include <utility>

#include "Backends/OpenCL/host_guard.hpp"

namespace gpureco::opencl {

Context::Context(FoundDevice device, Logger log)
    : device_(std::move(device)), log_(std::move(log)) {
  const HostGuard guard;
  // The device implies its platform. The loader would refuse one that has no ICD file.
  handle_ = create(log_, "clCreateContext", clCreateContext, nullptr, 1U, &device_.handle, nullptr,
                   nullptr);
}

// The call of OpenCL 1.2, which later drivers keep; its successor is absent from older ones.
Owned<cl_command_queue> Context::make_queue(cl_command_queue_properties properties) const {
  return create(log_, "clCreateCommandQueue", clCreateCommandQueue, handle(), device(), properties);
}

}  // namespace gpureco::opencl
