#include "Base/detail/memory/host_pool.hpp"

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <cstring>
#include <utility>

#include "Base/detail/memory/placement.hpp"
#include "Base/detail/util/shortage.hpp"
#include "Base/detail/util/text.hpp"

namespace gpureco::detail {
namespace {

constexpr std::string_view pinning = "an allocation of pinned memory";
constexpr std::size_t smallest_block = 256;
/// A block serves requests down to this part of its size.
constexpr std::size_t most_waste = 4;
/// Spare blocks may add up to twice the peak in use, and this much more.
constexpr std::size_t spare_allowance = 1 << 20;

/// Four sizes in each doubling, so that events of about one size share blocks.
std::size_t block_size(std::size_t bytes) {
  return std::max(smallest_block,
                  round_up(bytes, std::max(std::bit_floor(bytes) / 4, buffer_alignment)));
}

}  // namespace

HostBytes HostPool::acquire(std::size_t bytes) {
  process.throw_if_inherited();
  if (bytes == 0) return {};
  Block block = take_spare(block_size(bytes));
  if (!block.memory) block = make_block(block_size(bytes));
  {
    const std::lock_guard lock(mutex);
    peak_bytes_ = std::max(peak_bytes_, used_bytes_ += block.size);
  }
  std::byte* const data = block.data;
  const ControlBlockAllocator<Block> allocator(shared_from_this());  // It keeps the pool alive.
  auto on_release = [this, held = std::move(block)](std::byte*) mutable {
    give_back(std::move(held));
  };
  return {std::shared_ptr<std::byte>(data, std::move(on_release), allocator), data, bytes};
}

HostBytes HostPool::copy_of(std::span<const std::byte> bytes) {
  HostBytes copy = acquire(bytes.size());
  if (!bytes.empty()) std::memcpy(copy.data, bytes.data(), bytes.size());
  return copy;
}

void HostPool::close() {
  std::vector<Block> freed;
  const std::lock_guard lock(mutex);
  is_closed_ = true;
  freed.swap(spare_);
}

HostPool::Block HostPool::take_spare(std::size_t bytes) {
  const std::lock_guard lock(mutex);
  auto best = spare_.end();
  for (auto block = spare_.end(); block != spare_.begin();) {
    --block;
    const bool suits = block->size >= bytes && block->size / most_waste <= bytes;
    if (suits && (best == spare_.end() || block->size < best->size)) best = block;
    if (block->size == bytes) break;
  }
  if (best == spare_.end()) return {};
  Block taken = std::move(*best);
  spare_.erase(best);
  spare_bytes_ -= taken.size;
  return taken;
}

HostPool::Block HostPool::make_block(std::size_t bytes) {
  try {
    const auto device = device_.lock();
    const auto pin = [&](backend::Device& d) {
      const WatchedCall call(device->watchdog(), pinning);
      return d.allocate_pinned(bytes);
    };
    if (const auto pinned = device ? device->create(pin) : nullptr) {
      return {pinned, pinned->data(), bytes};
    }
  } catch (const Error&) {  // Ordinary memory works too. A failed device shows in its events.
  }
  void* const plain = std::aligned_alloc(buffer_alignment, bytes);
  if (plain == nullptr) throw no_memory_for(format_bytes(bytes) + " of input or results");
  return {{plain, [](void* block) { std::free(block); }}, static_cast<std::byte*>(plain), bytes};
}

void HostPool::give_back(Block block) {
  if (process.is_inherited()) return;
  std::vector<Block> freed;  // Freeing calls the driver, so it follows the unlocking.
  const std::lock_guard lock(mutex);
  used_bytes_ -= block.size;
  if (is_closed_) return;
  spare_bytes_ += block.size;
  spare_.push_back(std::move(block));
  while (spare_bytes_ > 2 * peak_bytes_ + spare_allowance) {
    spare_bytes_ -= spare_.front().size;
    freed.push_back(std::move(spare_.front()));
    spare_.erase(spare_.begin());
  }
}

}  // namespace gpureco::detail
