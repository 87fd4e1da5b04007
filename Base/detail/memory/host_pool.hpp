// Pinned host memory, recycled.
#pragma once

#include <memory>
#include <vector>

#include "Base/buffer.hpp"
#include "Base/detail/device/device.hpp"

namespace gpureco::detail {

class HostPool : public ControlBlocks, public std::enable_shared_from_this<HostPool> {
 public:
  explicit HostPool(const std::shared_ptr<Device>& device) : device_(device) {}

  /// Aligned to 64 bytes. Comes back when its last owner goes, which may be after the device.
  HostBytes acquire(std::size_t bytes);
  HostBytes copy_of(std::span<const std::byte> bytes);
  /// Frees the spare blocks, and from now on those that come back.
  void close();

 private:
  struct Block {
    std::shared_ptr<void> memory;
    std::byte* data = nullptr;
    std::size_t size = 0;
  };
  Block take_spare(std::size_t bytes);
  Block make_block(std::size_t bytes);
  void give_back(Block block);

  const std::weak_ptr<Device> device_;
  std::vector<Block> spare_;  ///< The longest unused first.
  std::size_t spare_bytes_ = 0;
  std::size_t used_bytes_ = 0;
  std::size_t peak_bytes_ = 0;
  bool is_closed_ = false;
};

}  // namespace gpureco::detail
