// All that several Reconstruction objects share on one device, and the buffers that users hold.
#pragma once

#include <memory>
#include <string>

#include "Base/detail/device/device_logs.hpp"
#include "Base/detail/device/programs.hpp"
#include "Base/detail/memory/arena.hpp"
#include "Base/detail/memory/host_pool.hpp"

namespace gpureco::detail {

struct SharedDevice {
  SharedDevice(const BackendRegistry& registry, const Settings& settings, const Logger& first_log)
      : opened_with(settings.entries()),
        logs(std::make_shared<DeviceLogs>(first_log)),
        log(logs->all()),
        device(
            std::make_shared<OpenDevice>(open_best_device(registry, settings, log), settings, log)),
        events(std::make_shared<EventHub>(log)),
        host(std::make_shared<HostPool>(device)),
        programs(device),
        arena(device, settings, log) {}
  SharedDevice(const SharedDevice&) = delete;
  SharedDevice& operator=(const SharedDevice&) = delete;
  ~SharedDevice() { host->close(); }

  const Settings::Entries opened_with;
  const std::shared_ptr<DeviceLogs> logs;
  const Logger log;
  const std::shared_ptr<OpenDevice> device;
  const std::shared_ptr<EventHub> events;
  const std::shared_ptr<HostPool> host;
  Programs programs;
  Arena arena;
};

struct DebugOptions {
  bool sync = false;
  bool poison = false;
  bool guards = false;
};

/// A region from which users allocate: a Slot, or the permanent data.
class Heap : public std::enable_shared_from_this<Heap> {
 public:
  Heap(std::shared_ptr<SharedDevice> shared, Region& region, DebugOptions debug)
      : shared_(std::move(shared)), region_(region), debug_(debug) {}
  Heap(const Heap&) = delete;
  Heap& operator=(const Heap&) = delete;
  ~Heap();

  BufferRange allocate(std::string_view name, Space space, std::size_t count,
                       std::size_t element_size);
  void free(const BufferState& buffer) noexcept;
  [[nodiscard]] const SharedDevice& shared() const { return *shared_; }
  [[nodiscard]] Region& region() const { return region_; }

 private:
  const std::shared_ptr<SharedDevice> shared_;
  Region& region_;
  const DebugOptions debug_;
};

/// What a handle refers to: memory in a heap, or a declaration in a chain's plan.
struct BufferState : std::enable_shared_from_this<BufferState> {
  BufferState(std::string_view buffer_name, Space buffer_space)
      : name(buffer_name), space(buffer_space) {}
  BufferState(const BufferState&) = delete;
  BufferState& operator=(const BufferState&) = delete;
  ~BufferState() {
    if (heap) heap->free(*this);
  }

  std::string name;
  Space space;
  std::size_t offset = 0;  ///< This and the footprint are unset for a chain's slot buffer.
  Footprint footprint;
  bool is_guarded = false;
  std::shared_ptr<Heap> heap;  ///< Null for a chain's.
  u32 index = 0;               ///< In its chain's list for this space.
};

/// Throws for a handle that was never given a buffer.
const BufferState& state_of(const BufferRange& range);

/// The bytes that a range covers of a buffer with `whole` bytes. Throws if it reaches past them.
Extent extent_within(const BufferRange& range, std::size_t whole);

}  // namespace gpureco::detail
