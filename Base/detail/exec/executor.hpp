// Turns commands into calls of one backend queue.
#pragma once

#include <optional>

#include "Base/detail/exec/commands.hpp"

namespace gpureco::detail {

class Runtime;

/// One for each worker. Commands may be run only during a lease of the arena, which must last until
/// `drain` has returned or anything has thrown. After a throw, no command is left on the device.
class Executor {
 public:
  explicit Executor(Runtime& runtime);

  /// Whose commands follow.
  void serve(unsigned stream, StartListener* listener);
  /// The stream on which this worker runs the events of chains.
  unsigned own_stream();

  /// Runs the first command, which is no wait and no marker, and drops it.
  void run_front(CommandList& commands);
  /// Runs all, and waits for them.
  void run_all(CommandList& commands);
  void poll() { queue_.poll(); }
  void drain() { queue_.drain(); }
  /// After `drain` or a throw: gives the times to the timers, and drops what the commands held.
  /// Returns the time from the first to the last.
  enum class Times { counted, dropped };
  std::optional<TimeSpan> finish(Times use = Times::counted);

  /// Waits for all commands, and gives the slot's error record. Fails the device if that shows
  /// fewer launches than it was given: in a user's slot, `least_launches` since the slot was made.
  ErrorRecord read_errors(Region& slot, u32 least_launches = 0);
  void clear_errors(Region& slot);

 private:
  Command take_front(CommandList& commands);
  void transfer(const Command& command);
  void launch(Command& command);
  void launch_and_check(Command& command, std::span<const Place> outputs);
  HostBytes read_now(const Place& place);
  void sync_if_debugging(std::string_view name);

  Runtime& runtime_;
  WatchedQueue queue_;
  unsigned stream_ = 0;
  u32 launches_ = 0;  ///< Since it last zeroed the header of a slot, as an event begins by doing.
  std::optional<unsigned> own_stream_;
};

/// The first bytes of a slot.
Place header_of(Region& slot, std::size_t bytes = slot_header_bytes);

}  // namespace gpureco::detail
