// What a Reconstruction reports about its time, memory and events.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <string>
#include <type_traits>
#include <vector>

#include "Base/event.hpp"

namespace gpureco {

enum class TimerKind { kernel, transfer, step };

/// A kernel or step by its name; transfers are "upload", "download", "copy" and "fill". Those that
/// share a name are called "module/kernel" or "chain/step", and a second chain of a name "chain#2".
struct Timer {
  TimerKind kind = TimerKind::kernel;
  std::string name;
  std::uint64_t calls = 0;
  std::chrono::nanoseconds total{};
  std::uint64_t bytes = 0;  ///< Of transfers.
};

/// One command or step on a timeline.
struct TraceSpan {
  TimerKind kind = TimerKind::kernel;
  std::string name;
  unsigned stream = 0;
  TimeSpan time;
};

/// A chain's events since it was added. Each that was taken is waiting, running, done or failed.
struct ChainStatistics {
  std::uint64_t waiting = 0;
  std::uint64_t running = 0;
  std::uint64_t done = 0;
  std::uint64_t failed = 0;    ///< Skipped ones included.
  std::uint64_t rejected = 0;  ///< Of those that are done.
  std::uint64_t rerun = 0;     ///< Of those that are done: they met a capacity that was too small.
  std::uint64_t on_fallback = 0;  ///< Of those that are done: on a device that stood in.
  /// From the call of `submit` to the result, over the last 1,024 events that were done.
  struct Latency {
    std::chrono::nanoseconds p50{}, p90{}, p99{}, max{};
  } latency;
};

/// What an accumulator has gathered.
template <class T>
struct Totals {
  std::vector<std::conditional_t<std::is_signed_v<T>, std::int64_t, std::uint64_t>> sums;
  std::uint64_t events = 0;
};

struct BufferPlace {
  std::string name;
  std::size_t offset = 0;  ///< Within its slot.
  std::size_t bytes = 0;
  std::string
      lifetime;  ///< "permanent", "conditions", "event", "held", or the steps, as "sort to fit".
};

/// The permanent data or a slot, with the buffers that it holds, or held for its last event.
struct SlotPlace {
  std::string name;
  std::size_t offset = 0;
  std::size_t bytes = 0;
  std::vector<BufferPlace> buffers;
};

struct MemoryStatistics {
  std::size_t arena_bytes = 0;
  std::size_t limit_bytes = 0;
  std::size_t used_bytes = 0;  ///< By live buffers and events in flight.
  std::size_t peak_bytes = 0;
  std::size_t growths = 0;
  std::vector<SlotPlace> map;
  /// The map when `peak_bytes` was reached. Slots that were idle then have no buffers in it.
  std::vector<SlotPlace> peak_map{};
};

/// The figures and the map, as lines of text.
std::string to_string(const MemoryStatistics& memory);

}  // namespace gpureco
