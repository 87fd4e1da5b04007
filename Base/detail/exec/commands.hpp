// Commands as plain data, checked when they are recorded and run later by an Executor.
#pragma once

#include <array>
#include <memory>
#include <span>
#include <vector>

#include "Base/commands.hpp"
#include "Base/detail/device/shared_device.hpp"

namespace gpureco::detail {

/// Bytes in a region, wherever that lies when the command runs.
struct Place {
  const BufferState* buffer = nullptr;
  Region* region = nullptr;
  Space space = Space::slot;
  Extent extent;
  Extent guard;  ///< Empty if there is none.
};

struct FillPattern {
  std::array<std::byte, sizeof(u64)> storage{};
  std::size_t size = 0;
  [[nodiscard]] std::span<const std::byte> bytes() const { return {storage.data(), size}; }
};

/// Repeats a pattern to the widest that the extent allows, which drivers fill fastest.
FillPattern fill_pattern(std::span<const std::byte> pattern, Extent extent);

struct ArgumentBlock {
  LaunchHeader header;
  std::array<u64, max_kernel_arguments> values;
};

struct Command {
  enum class Kind { write, read, copy, fill, launch, check_guard, wait, marker };
  Kind kind = Kind::marker;
  TimerId step = no_timer;
  Place place{};              ///< A launch's is any place in its slot.
  Place source{};             ///< Of a copy.
  std::byte* host = nullptr;  ///< Of a write or a read.
  FillPattern pattern{};
  const LoadedKernel* kernel = nullptr;  ///< Of a launch, and of the guard checks after it.
  LaunchShape shape{};
  ArgumentBlock arguments{};
  std::shared_ptr<EventState> event{};  ///< Of a wait or a marker.
  std::size_t kept_end = 0;             ///< It needs the list's kept objects up to here.
};

/// Transfers of no bytes are left out.
class CommandList {
 public:
  /// For the commands that follow.
  void set_step(TimerId step) { step_ = step; }
  /// Holds an object until the last command so far is done.
  void keep(std::shared_ptr<const void> object);

  void write(const Place& to, HostBytes from);
  void read(const Place& from, HostBytes to);
  void copy(const Place& from, const Place& to);
  void fill(const Place& to, std::span<const std::byte> pattern);
  void fill(const Place& to, std::byte value) { fill(to, {&value, 1}); }
  /// `places` has one for each argument; those of values are ignored.
  void launch(const LoadedKernel& kernel, const LaunchRequest& request,
              std::span<const Place> places);
  void add_event(Command::Kind kind, std::shared_ptr<EventState> event);

  [[nodiscard]] bool empty() const { return next_ == commands_.size(); }
  [[nodiscard]] std::size_t size() const { return commands_.size() - next_; }
  [[nodiscard]] Command& front() { return commands_[next_]; }
  /// Passes what the first command needs to `keep`, and drops the command.
  template <class Keep>
  void pop(Keep keep) {
    for (; next_kept_ < front().kept_end; ++next_kept_) keep(std::move(kept_[next_kept_]));
    commands_[next_++].event.reset();
    if (empty()) clear();
  }
  void clear();

 private:
  Command& add(Command::Kind kind, const Place& place);

  std::vector<Command> commands_;
  std::vector<std::shared_ptr<const void>> kept_;
  std::size_t next_ = 0;
  std::size_t next_kept_ = 0;
  TimerId step_ = no_timer;
};

/// The place of a range of a buffer that begins at `offset`.
Place place_of(const BufferRange& range, Region& region, std::size_t offset, Footprint footprint,
               bool is_guarded);

/// The same for a buffer of a heap. Throws if it is a chain's, or on another device.
Place held_place(const BufferRange& range, const SharedDevice& device);

}  // namespace gpureco::detail
