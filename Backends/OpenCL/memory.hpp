// The arena, its parts, and pinned host memory.
#pragma once

#include "Backends/OpenCL/context.hpp"

namespace gpureco::opencl {

class DeviceMemory final : public backend::Memory {
 public:
  /// Given a queue that runs no kernels, it makes the driver find the room at once.
  DeviceMemory(SharedContext context, std::size_t bytes, cl_command_queue queue = nullptr);
  DeviceMemory(const DeviceMemory& arena, cl_buffer_region region);

  std::unique_ptr<backend::Memory> part(std::size_t offset, std::size_t bytes) override;

  /// Base hands a device only what that device made.
  static cl_mem handle_of(backend::Memory& memory) {
    return static_cast<DeviceMemory&>(memory).handle_.get();
  }

 private:
  SharedContext context_;
  Owned<cl_mem> handle_;
};

/// A buffer in host memory that stays mapped: core OpenCL has no other way to pin.
class MappedMemory final : public backend::PinnedMemory {
 public:
  /// `queue` outlives it and runs no kernels, so that mapping waits for none.
  MappedMemory(SharedContext context, cl_command_queue queue, std::size_t bytes);
  MappedMemory(const MappedMemory&) = delete;
  MappedMemory& operator=(const MappedMemory&) = delete;
  ~MappedMemory() override;

  std::byte* data() override;

 private:
  SharedContext context_;
  cl_command_queue queue_;
  Owned<cl_mem> handle_;
  void* mapped_ = nullptr;
};

}  // namespace gpureco::opencl
