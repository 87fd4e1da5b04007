// What a Reconstruction reports about its time and memory.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "Base/event.hpp"

namespace gpureco {

enum class TimerKind { kernel, transfer, step };

/// A kernel or step by its name; transfers are "upload", "download", "copy" and "fill".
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

struct BufferPlace {
  std::string name;
  std::size_t offset = 0;  ///< Within its slot.
  std::size_t bytes = 0;
  std::string lifetime;  ///< "permanent", "event", "held", or the steps, as "sort to fit".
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
};

/// The figures and the map, as lines of text.
std::string to_string(const MemoryStatistics& memory);

}  // namespace gpureco
