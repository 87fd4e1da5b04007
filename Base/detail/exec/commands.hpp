// Commands as plain data, checked when they are recorded and run later by an Executor.
#pragma once

#include <array>
#include <memory>
#include <span>

#include "Base/commands.hpp"
#include "Base/detail/memory/heap.hpp"
#include "Base/detail/util/fifo.hpp"

namespace gpureco::detail {

/// Bytes in a region, wherever that lies when the command runs.
struct Place {
  const BufferState* buffer = nullptr;
  Region* region = nullptr;
  Space space = Space::slot;
  Extent extent;
  Extent guard;           ///< Empty if there is none.
  Footprint footprint{};  ///< Of the whole buffer.
};

struct ArgumentBlock {
  LaunchHeader header;
  std::array<u64, max_kernel_arguments> values;
};

struct Command {
  /// A launch is followed by a `check_guard` for each guarded buffer that it writes.
  enum class Kind { write, read, copy, fill, launch, check_guard, wait, marker };
  Kind kind = Kind::marker;
  TimerId step = no_timer;
  Place place{};              ///< A launch's is any place in its slot.
  Place source{};             ///< Of a copy; of a launch, any of its permanent data.
  std::byte* host = nullptr;  ///< Of a write or a read.
  FillPattern pattern{};
  const LoadedKernel* kernel = nullptr;  ///< Of a launch.
  LaunchShape shape{};
  ArgumentBlock arguments{};
  std::shared_ptr<Completion> completion{};  ///< Of a wait or a marker.
  std::size_t kept = 0;                      ///< How many of the list's kept objects it needs.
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
  void add_completion(Command::Kind kind, std::shared_ptr<Completion> completion);

  [[nodiscard]] bool empty() const { return commands_.empty(); }
  [[nodiscard]] const Command& front() const { return commands_.front(); }
  /// Takes the first command, and passes what it needs to `take`.
  template <class Take>
  Command pop(Take take) {
    for (std::size_t i = 0; i < front().kept; ++i) take(kept_.pop());
    return commands_.pop();
  }
  void clear();

 private:
  Command& add(Command::Kind kind, const Place& place);

  Fifo<Command> commands_;
  Fifo<std::shared_ptr<const void>> kept_;
  TimerId step_ = no_timer;
};

/// The place of a range of a buffer that begins at `offset`.
Place place_of(const BufferRange& range, Region& region, std::size_t offset, Footprint footprint,
               bool is_guarded);

/// The same for a buffer of a heap. Throws if it is a chain's, or on another device.
Place held_place(const BufferRange& range, const Arena& arena);

}  // namespace gpureco::detail
