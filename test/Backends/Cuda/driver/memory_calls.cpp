// Memory, transfers and fills.
#include <algorithm>
#include <cstring>

#include "test/Backends/Cuda/driver/state.hpp"

namespace gpureco::test::nvidia {
namespace {

/// A part of a block, which it keeps alive. Pageable memory has no block.
struct Range {
  std::shared_ptr<Block> block;
  std::span<std::byte> bytes;
};

Range on_device(const Call& call, CUdeviceptr address, std::size_t bytes) {
  const u64 window = address >> ptx::window_shift;
  const u64 offset = address - ptx::base_of(window);
  const auto block = window < state().allocations.size() ? state().allocations[window] : nullptr;
  call.require(block && block->owner == &call.context(), "memory must be of the current context");
  call.require(offset + bytes <= block->bytes.size(), "a range must lie in one allocation");
  return {block, block->bytes.subspan(offset, bytes)};
}

Range on_host(const Call& call, const void* address, std::size_t bytes) {
  const std::span range(static_cast<std::byte*>(const_cast<void*>(address)), bytes);
  const auto after = state().pinned.upper_bound(range.data());
  if (after == state().pinned.begin()) return {nullptr, range};
  const std::shared_ptr<Block>& block = std::prev(after)->second;
  const std::byte* const end = block->bytes.data() + block->bytes.size();
  if (range.data() >= end) return {nullptr, range};
  call.require(range.data() + bytes <= end, "a range must not be pinned only in part");
  return {block, range};
}

CUresult transfer(Call& call, const Range& to, const Range& from, CUstream stream) {
  const auto end_of = [](const Range& range) { return range.bytes.data() + range.bytes.size(); };
  call.require(end_of(to) <= from.bytes.data() || end_of(from) <= to.bytes.data(),
               "the two ranges must not overlap");
  call.enqueue(stream, [to, from] {
    std::memcpy(to.bytes.data(), from.bytes.data(), to.bytes.size());
    return CUDA_SUCCESS;
  });
  if (to.block && from.block) return CUDA_SUCCESS;
  ++state().record.pageable_transfers;
  return call.wait_for(stream);
}

template <class T>
CUresult fill(const Call& call, CUdeviceptr address, T value, std::size_t count, CUstream stream,
              std::size_t pitch = sizeof(T)) {
  call.require(address % sizeof(T) == 0 && pitch % sizeof(T) == 0, "a fill must be aligned");
  const Range to = on_device(call, address, (count - 1) * pitch + sizeof(T));
  return call.enqueue(stream, [=] {
    for (std::size_t i = 0; i < count; ++i) std::memcpy(&to.bytes[i * pitch], &value, sizeof value);
    return CUDA_SUCCESS;
  });
}

/// The driver may wait for the context, and may as well not, so the caller must not rely on it.
CUresult prepare_to_free(Call& call, const std::shared_ptr<Block>& block) {
  call.require(block.use_count() == 1, "memory must not be freed while a transfer uses it");
  return call.wait_for(call.context());
}

}  // namespace
}  // namespace gpureco::test::nvidia

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
extern "C" {

CUresult cuMemAlloc(CUdeviceptr* address, size_t bytes) {
  GR_CALL(context);
  call.require(bytes != 0, "the size must not be 0");
  CardState& card = *call.context().card;
  if (card.used_bytes + bytes > card.script.free_bytes) return CUDA_ERROR_OUT_OF_MEMORY;
  card.used_bytes += bytes;
  *address = ptx::base_of(state().allocations.size());
  state().allocations.push_back(std::make_shared<Block>(&call.context(), bytes));
  return CUDA_SUCCESS;
}

CUresult cuMemFree(CUdeviceptr address) {
  GR_CALL(context);
  const std::size_t window = address >> ptx::window_shift;
  const std::size_t bytes = on_device(call, address, 0).block->bytes.size();
  call.require(address == ptx::base_of(window), "an address must come from cuMemAlloc");
  const CUresult result = prepare_to_free(call, state().allocations[window]);
  state().allocations[window] = nullptr;
  call.context().card->used_bytes -= bytes;
  return result;
}

CUresult cuMemHostAlloc(void** address, size_t bytes, unsigned /*flags*/) {
  GR_CALL(context);
  if (!state().script.pins) return CUDA_ERROR_OUT_OF_MEMORY;
  const auto block = std::make_shared<Block>(&call.context(), bytes);
  state().pinned[block->bytes.data()] = block;
  *address = block->bytes.data();
  return CUDA_SUCCESS;
}

CUresult cuMemFreeHost(void* address) {
  GR_CALL(context);
  const auto found = state().pinned.find(static_cast<std::byte*>(address));
  call.require(found != state().pinned.end(), "an address must come from cuMemHostAlloc");
  const CUresult result = prepare_to_free(call, found->second);
  state().pinned.erase(found);
  return result;
}

CUresult cuMemcpyHtoDAsync(CUdeviceptr to, const void* from, size_t bytes, CUstream stream) {
  GR_CALL(context);
  return transfer(call, on_device(call, to, bytes), on_host(call, from, bytes), stream);
}

CUresult cuMemcpyDtoHAsync(void* to, CUdeviceptr from, size_t bytes, CUstream stream) {
  GR_CALL(context);
  return transfer(call, on_host(call, to, bytes), on_device(call, from, bytes), stream);
}

CUresult cuMemcpyDtoDAsync(CUdeviceptr to, CUdeviceptr from, size_t bytes, CUstream stream) {
  GR_CALL(context);
  return transfer(call, on_device(call, to, bytes), on_device(call, from, bytes), stream);
}

CUresult cuMemsetD8Async(CUdeviceptr to, unsigned char value, size_t count, CUstream stream) {
  GR_CALL(context);
  return fill(call, to, value, count, stream);
}

CUresult cuMemsetD16Async(CUdeviceptr to, unsigned short value, size_t count, CUstream stream) {
  GR_CALL(context);
  return fill(call, to, value, count, stream);
}

CUresult cuMemsetD32Async(CUdeviceptr to, unsigned value, size_t count, CUstream stream) {
  GR_CALL(context);
  return fill(call, to, value, count, stream);
}

CUresult cuMemsetD2D32Async(CUdeviceptr to, size_t pitch, unsigned value, size_t width,
                            size_t height, CUstream stream) {
  GR_CALL(context);
  call.require(width * sizeof value <= pitch, "a row must fit in the pitch");
  for (std::size_t column = 0; column < width; ++column)
    fill(call, to + column * sizeof value, value, height, stream, pitch);
  return CUDA_SUCCESS;
}

}  // extern "C"
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
