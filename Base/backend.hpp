// What a backend implements. Dependencies between streams, user events, deadlines, failure and the
// watchdog are Base's job, because drivers disagree on them: a backend has in-order queues only.
//
// Failures are thrown as `Error`. Base destroys a Device last, after all that it made. After a
// failure it leaks whatever unfinished commands might still touch, so no destructor has to wait.
#pragma once

#include <chrono>
#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "Base/launch_shape.hpp"
#include "Base/log.hpp"
#include "Base/module.hpp"
#include "Base/settings.hpp"

namespace gpureco {

/// In the order of preference.
enum class DeviceKind { gpu, accelerator, cpu };

std::string_view to_string(DeviceKind kind);

/// One line of `gpureco devices`.
struct DeviceInfo {
  std::string backend;  ///< Set by Base.
  std::string id;       ///< Unique within the backend; the setting `device` takes it.
  std::string name;
  DeviceKind kind = DeviceKind::cpu;
  double speed = 0;  ///< An estimate, to order the devices of one kind.
  std::vector<std::pair<std::string, std::string>> properties;  ///< For people to read.
  std::string unusable;                                         ///< Why; empty if it is usable.
  unsigned rank = 0;  ///< Set by Base: 1 for the backend's best, 0 if unusable.
  u32 vendor_id = 0;  ///< On the PCI bus; 0 if unknown.
  /// These two tell one card behind two drivers, and are empty if unknown. The drivers of one
  /// vendor agree on the UUID, and all on the address, which the partitions of a card share.
  std::string uuid{};         ///< 32 hexadecimal digits.
  std::string pci_address{};  ///< As "0000:65:00.0".
  /// Why its results may differ from the CPU's in their last bits; empty if they may not.
  std::string inexact{};
  std::string cache_folder{};  ///< For the verdicts on its proofs. Empty keeps none.
  /// A setting, as "key=value", with which it builds other code that may work if the first fails.
  std::string other_program{};
};

namespace backend {

/// Changes with every change to this file that a compiled backend would notice.
constexpr unsigned interface_version = 3;

/// The arena, or a part of it. Commands only ever name parts.
class Memory {
 public:
  virtual ~Memory() = default;
  /// Of the arena only. `offset` is a multiple of DeviceLimits::alignment; `bytes` is not 0.
  virtual std::unique_ptr<Memory> part(std::size_t offset, std::size_t bytes) = 0;
  /// Not null only if kernels can address all host memory by its distance from here.
  /// Base then leaves an event's input where it is.
  [[nodiscard]] virtual std::byte* host_address() { return nullptr; }
};

/// Host memory that transfers fast, aligned to 64 bytes. May be destroyed on any thread.
class PinnedMemory {
 public:
  virtual ~PinnedMemory() = default;
  [[nodiscard]] virtual std::byte* data() = 0;
};

/// A module, built for one device. All queues share it.
class Program {
 public:
  virtual ~Program() = default;
  /// For the report: "native", "spirv", "source" or "ptx".
  [[nodiscard]] virtual std::string_view origin() const = 0;
  [[nodiscard]] virtual u32 max_group_size(u32 kernel) const = 0;
};

struct Launch {
  Program& program;
  u32 kernel;  ///< Its place in the module's table.
  LaunchShape shape;
  Memory& slot;
  Memory& permanent;
  Memory& constants;
  /// A LaunchHeader, then eight bytes for each argument. Valid during the call only.
  std::span<const std::byte> argument_block;
};

/// Nanoseconds on the device's clock.
struct DeviceTimes {
  u64 start = 0;
  u64 end = 0;
};

struct CommandState {
  enum Status { waiting, running, done };
  Status status = waiting;
  std::optional<DeviceTimes> times;  ///< Of a command that is done, if profiling works.
};

/// Runs commands in order. One thread at a time uses a queue; different queues are used at once.
/// No transfer has 0 bytes. One that leaves its Memory must fail: `inject_fault` relies on that.
class Queue {
 public:
  virtual ~Queue() = default;

  virtual void write(Memory& to, std::size_t offset, std::span<const std::byte> from) = 0;
  virtual void read(Memory& from, std::size_t offset, std::span<std::byte> to) = 0;
  /// The two ranges never overlap.
  virtual void copy(Memory& from, std::size_t from_offset, Memory& to, std::size_t to_offset,
                    std::size_t bytes) = 0;
  /// The pattern has 1, 2, 4 or 8 bytes, which divides `offset` and `bytes`. Valid during the call.
  virtual void fill(Memory& to, std::size_t offset, std::size_t bytes,
                    std::span<const std::byte> pattern) = 0;
  virtual void launch(const Launch& launch) = 0;

  /// Sets all commands going. Base calls it before `wait` and `retire`.
  virtual void flush() = 0;
  /// Returns when the oldest `count` unretired commands have ended, or after about `patience`.
  /// It may return early. Base learns of progress only between two calls.
  virtual void wait(std::size_t count, std::chrono::microseconds patience) = 0;
  /// The state of the oldest unretired command, without blocking. One that is done is retired, and
  /// what it wrote is then visible to the host. One that failed is retired, and the call throws.
  virtual CommandState retire() = 0;
};

struct DeviceLimits {
  std::size_t max_allocation = 0;
  std::size_t max_constant_bytes = 0;
  std::size_t alignment = 0;  ///< Of a part of the arena, in bytes.
  /// A queue runs each command within the call, on the stream's thread. Base then times the
  /// commands itself, and never calls flush, wait or retire.
  bool runs_inline = false;
};

/// An opened device. Any thread may call it, also several at once.
class Device {
 public:
  virtual ~Device() = default;
  [[nodiscard]] virtual DeviceLimits limits() const = 0;
  /// Aligned to 64 bytes or more. Base touches it where the settings ask for that.
  virtual std::unique_ptr<Memory> allocate(std::size_t bytes) = 0;
  /// Null where ordinary memory is as good. Must not wait for kernels.
  virtual std::unique_ptr<PinnedMemory> allocate_pinned(std::size_t /*bytes*/) { return nullptr; }
  /// Called once for each set of arguments. The GPU style has one lane. Each kernel will be
  /// launched with its entry of `group_sizes`, or with its `max_group_size` if that is less.
  virtual std::unique_ptr<Program> load(const Module& module, ShapeStyle style,
                                        std::span<const u32> group_sizes) = 0;
  /// `timed` asks for profiling. A queue that cannot have it works without.
  virtual std::unique_ptr<Queue> make_queue(bool timed) = 0;
  /// The device has failed: drop what can be dropped. Must not block.
  virtual void cancel() noexcept {}
};

/// One family of devices.
class Backend {
 public:
  virtual ~Backend() = default;
  /// Every device, in any order. Those that the backend's own settings rule out are `unusable`.
  /// With no device at all, it may throw an error of the kind `no_device` that says why.
  virtual std::vector<DeviceInfo> devices(const Settings& settings, const Logger& log) = 0;
  /// `device` is a usable one of the last listing. The Backend outlives the Device.
  virtual std::unique_ptr<Device> open(const DeviceInfo& device, const Settings& settings,
                                       const Logger& log) = 0;
};

}  // namespace backend
}  // namespace gpureco
