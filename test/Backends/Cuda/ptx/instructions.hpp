// What the interpreter's instructions have in common.
#pragma once

#include <bit>
#include <cmath>
#include <type_traits>

#include "test/Backends/Cuda/ptx/ptx.hpp"

namespace gpureco::test::ptx {

/// Thrown to end a launch.
struct Stop {
  Fault fault;
};

struct Thread {
  enum State { running, at_barrier, ended };

  const Kernel* kernel = nullptr;
  const Windows* windows = nullptr;
  std::string* printed = nullptr;
  std::vector<u64> registers;
  std::vector<std::byte> local_memory;
  const Instruction* next = nullptr;
  State state = ended;
  u64 jumps = 0;

  template <class T>
  [[nodiscard]] T get(u32 index) const {
    if constexpr (std::is_same_v<T, float>) {
      return std::bit_cast<float>(static_cast<u32>(registers[index]));
    } else {
      return static_cast<T>(registers[index]);
    }
  }

  /// Extends the sign, as a load into a wider register does. A GPU makes only one NaN.
  template <class T>
  void set(u32 index, T value) {
    if constexpr (std::is_same_v<T, float>) {
      constexpr u32 canonical_nan = 0x7fffffff;
      registers[index] = std::isnan(value) ? canonical_nan : std::bit_cast<u32>(value);
    } else {
      registers[index] = static_cast<u64>(+value);
    }
  }
};

/// By opcode, such as "add.rn.f32". An access stands without its space and its vector size.
using InstructionSet = std::map<std::string, Handler, std::less<>>;

/// Calls `visit(T{}, ".u32")` and so on, for each type that holds an integer.
template <class Visit>
void for_each_integer(Visit visit) {
  for (const char* name : {".u8", ".b8"}) visit(u8{}, name);
  for (const char* name : {".u16", ".b16"}) visit(u16{}, name);
  for (const char* name : {".u32", ".b32"}) visit(u32{}, name);
  for (const char* name : {".u64", ".b64"}) visit(u64{}, name);
  visit(std::int8_t{}, ".s8");
  visit(std::int16_t{}, ".s16");
  visit(std::int32_t{}, ".s32");
  visit(std::int64_t{}, ".s64");
}

void add_arithmetic(InstructionSet& set);
void add_accesses_and_jumps(InstructionSet& set);
void add_printing(InstructionSet& set);

}  // namespace gpureco::test::ptx
