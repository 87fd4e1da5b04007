// An interpreter of PTX, so that the stand-in driver runs the very code that a GPU would get. It
// knows what nvcc makes of the dialect, and refuses all that could change a bit: fused, flushed,
// approximate or unrounded arithmetic.
#pragma once

#include <array>
#include <cstddef>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "Base/kernel/types.h"

namespace gpureco::test::ptx {

/// The high bits of an address choose a window, and the others are an offset in it. So no address
/// is the host's, and each access is checked.
enum Window : u64 { no_window, local, shared, parameters, module_data, first_allocation };
constexpr unsigned window_shift = 40;
constexpr u64 base_of(u64 window) { return window << window_shift; }
using Windows = std::vector<std::span<std::byte>>;

/// Empty if the range leaves its window.
inline std::span<std::byte> bytes_at(const Windows& windows, u64 address, std::size_t size) {
  const u64 window = address >> window_shift;
  const u64 offset = address - base_of(window);
  if (window >= windows.size() || offset + size > windows[window].size()) return {};
  return windows[window].subspan(offset, size);
}

struct Thread;
struct Instruction;
using Handler = void (*)(Thread&, const Instruction&);

/// Every operand is a register: constants have theirs, and these come first.
enum Register : u32 { always_true, thread_index, thread_count, block_index, block_count, fixed };

struct Instruction {
  Handler run = nullptr;
  u32 guard = always_true;
  bool runs_if = true;
  u32 operand_count = 0;
  std::array<u32, 5> operands{};  ///< The result first. Of an access, the address first.
  // An access goes to base + ((address + offset) & mask).
  u64 offset = 0;
  u64 mask = ~u64{0};
  u64 base = 0;
};

struct Kernel {
  std::vector<Instruction> code;
  std::vector<u64> registers;                                   ///< At a thread's start.
  std::vector<std::pair<std::size_t, std::size_t>> parameters;  ///< Offset and size.
  std::array<std::size_t, first_allocation> window_bytes{};
  bool has_barrier = false;
};

struct Code {
  int version = 0;  ///< As 84 for 8.4.
  int target = 0;   ///< As 75 for sm_75.
  std::map<std::string, Kernel, std::less<>> kernels;
  std::vector<std::byte> data;
};

/// Throws a std::runtime_error that names what it does not know.
Code read(std::string_view text);

enum class Fault { none, illegal_address, misaligned_address, trap };

/// `windows` holds the allocations, the parameters and the module's data. Blocks and threads run
/// one at a time and last first, which is an order that no other test device has.
Fault run(const Kernel& kernel, u32 blocks, u32 threads, Windows windows, std::string& printed);

}  // namespace gpureco::test::ptx
