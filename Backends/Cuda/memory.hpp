// The arena, its parts, and pinned host memory.
#pragma once

#include "Backends/Cuda/context.hpp"
#include "Base/detail/sync/callback_thread.hpp"

namespace gpureco::cuda {

/// A range of device addresses.
class DeviceMemory : public backend::Memory {
 public:
  DeviceMemory(CUdeviceptr address, std::size_t bytes) : address_(address), bytes_(bytes) {}

  std::unique_ptr<backend::Memory> part(std::size_t offset, std::size_t bytes) override;

  /// Throws if the range leaves the memory: the driver knows only of the whole arena.
  static CUdeviceptr address_in(backend::Memory& memory, std::size_t offset = 0,
                                std::size_t bytes = 0);

 private:
  CUdeviceptr address_;
  std::size_t bytes_;
};

class Allocation final : public DeviceMemory {
 public:
  Allocation(SharedContext context, std::size_t bytes);
  Allocation(const Allocation&) = delete;
  Allocation& operator=(const Allocation&) = delete;
  ~Allocation() override;

 private:
  SharedContext context_;
};

/// Freeing it may wait for every kernel of the context, an endless one too. So that is left to
/// `janitor`, a thread that nobody waits for until the device is closed.
class PageLockedMemory final : public backend::PinnedMemory {
 public:
  PageLockedMemory(SharedContext context, detail::CallbackThread& janitor, std::size_t bytes);
  PageLockedMemory(const PageLockedMemory&) = delete;
  PageLockedMemory& operator=(const PageLockedMemory&) = delete;
  ~PageLockedMemory() override;

  std::byte* data() override { return static_cast<std::byte*>(data_); }

 private:
  SharedContext context_;
  detail::CallbackThread& janitor_;
  void* data_ = nullptr;
};

}  // namespace gpureco::cuda
