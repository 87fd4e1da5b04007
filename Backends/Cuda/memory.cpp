#include "Backends/Cuda/memory.hpp"

#include <fmt/core.h>

#include <utility>

namespace gpureco::cuda {
namespace {

void check_allocation(Outcome outcome, const Context& context, std::size_t bytes) {
  if (!outcome.failed() || outcome.is_sticky()) return outcome.check();
  throw Error(ErrorKind::out_of_memory,
              fmt::format("cannot allocate {} bytes for {}: {}", bytes, context.card().info.name,
                          outcome.error().what()));
}

CUdeviceptr allocate_on_card(const Context& context, std::size_t bytes) {
  CUdeviceptr address = 0;
  check_allocation(context.call(cu().cuMemAlloc, &address, bytes), context, bytes);
  return address;
}

}  // namespace

std::unique_ptr<backend::Memory> DeviceMemory::part(std::size_t offset, std::size_t bytes) {
  return std::make_unique<DeviceMemory>(address_in(*this, offset, bytes), bytes);
}

CUdeviceptr DeviceMemory::address_in(backend::Memory& memory, std::size_t offset,
                                     std::size_t bytes) {
  const auto& self = static_cast<DeviceMemory&>(memory);  // Base hands a device only what it made.
  if (offset <= self.bytes_ && bytes <= self.bytes_ - offset) return self.address_ + offset;
  throw Error(ErrorKind::device, fmt::format("{} bytes at offset {} leave a region of {} bytes",
                                             bytes, offset, self.bytes_));
}

Allocation::Allocation(SharedContext context, std::size_t bytes)
    : DeviceMemory(allocate_on_card(*context, bytes), bytes), context_(std::move(context)) {}

Allocation::~Allocation() { context_->warn_of(context_->call(cu().cuMemFree, address_in(*this))); }

PageLockedMemory::PageLockedMemory(SharedContext context, detail::CallbackThread& janitor,
                                   std::size_t bytes)
    : context_(std::move(context)), janitor_(janitor) {
  janitor_.start();
  // Portable: it is pinned for the other cards as well, to which its event may go.
  check_allocation(context_->call(cu().cuMemHostAlloc, &data_, bytes, CU_MEMHOSTALLOC_PORTABLE),
                   *context_, bytes);
}

PageLockedMemory::~PageLockedMemory() {
  janitor_.post([context = context_, data = data_] {
    context->warn_of(context->call(cu().cuMemFreeHost, data));
  });
}

}  // namespace gpureco::cuda
