// Memory, jumps and barriers, and the loop that runs a launch.
#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstring>
#include <functional>
#include <thread>

#include "test/Backends/Cuda/ptx/instructions.hpp"

namespace gpureco::test::ptx {
namespace {

/// What memory holds before it is written.
constexpr std::byte garbage{0xcd};

/// Throws a Stop.
std::byte* target_of(const Thread& thread, const Instruction& access, std::size_t bytes) {
  const u64 address =
      access.base + ((thread.get<u64>(access.operands[0]) + access.offset) & access.mask);
  const std::span<std::byte> target = bytes_at(*thread.windows, address, bytes);
  if (target.empty()) throw Stop{Fault::illegal_address};
  if ((address & (bytes - 1)) != 0) throw Stop{Fault::misaligned_address};
  return target.data();
}

template <class T>
void load(Thread& thread, const Instruction& access) {
  const std::byte* from = target_of(thread, access, (access.operand_count - 1) * sizeof(T));
  for (u32 operand = 1; operand < access.operand_count; ++operand, from += sizeof(T)) {
    T value;
    std::memcpy(&value, from, sizeof value);
    thread.set(access.operands[operand], value);
  }
}

template <class T>
void store(Thread& thread, const Instruction& access) {
  std::byte* to = target_of(thread, access, (access.operand_count - 1) * sizeof(T));
  for (u32 operand = 1; operand < access.operand_count; ++operand, to += sizeof(T)) {
    const T value = thread.get<T>(access.operands[operand]);
    std::memcpy(to, &value, sizeof value);
  }
}

/// The operands are the address, the result and one or two values.
template <class T, class Combine>
Handler atomically(Combine /*combine*/) {
  return [](Thread& thread, const Instruction& access) {
    const std::atomic_ref target(*reinterpret_cast<T*>(target_of(thread, access, sizeof(T))));
    const T first = thread.get<T>(access.operands[2]);
    const T second = thread.get<T>(access.operands[3]);
    T seen = target.load();
    while (!target.compare_exchange_weak(seen, static_cast<T>(Combine{}(seen, first, second)))) {
    }
    thread.set(access.operands[1], seen);
  };
}

template <class T>
void add_atomics(InstructionSet& set, const std::string& type) {
  set["atom.add" + type] = atomically<T>([](u64 seen, u64 a, T) { return seen + a; });
  set["atom.min" + type] = atomically<T>([](T seen, T a, T) { return std::min(seen, a); });
  set["atom.max" + type] = atomically<T>([](T seen, T a, T) { return std::max(seen, a); });
  set["atom.and" + type] = atomically<T>([](T seen, T a, T) { return seen & a; });
  set["atom.or" + type] = atomically<T>([](T seen, T a, T) { return seen | a; });
  set["atom.xor" + type] = atomically<T>([](T seen, T a, T) { return seen ^ a; });
  set["atom.exch" + type] = atomically<T>([](T, T a, T) { return a; });
  set["atom.cas" + type] = atomically<T>([](T seen, T a, T b) { return seen == a ? b : seen; });
}

void jump(Thread& thread, const Instruction& instruction) {
  thread.next = &thread.kernel->code[thread.get<u64>(instruction.operands[0])];
  // A kernel that never ends must not take a core from the tests that follow it.
  constexpr u64 jumps_of_an_endless_thread = 1 << 26;
  if (++thread.jumps > jumps_of_an_endless_thread)
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
}

void start(Thread& thread, u32 index, u32 block) {
  thread.registers[thread_index] = index;
  thread.registers[block_index] = block;
  thread.next = thread.kernel->code.data();
  thread.jumps = 0;
}

/// Up to the thread's next barrier, or its end.
void resume(Thread& thread, Windows& windows) {
  windows[local] = thread.local_memory;
  for (thread.state = Thread::running; thread.state == Thread::running;) {
    const Instruction& instruction = *thread.next++;
    if (thread.get<bool>(instruction.guard) == instruction.runs_if)
      instruction.run(thread, instruction);
  }
}

void run_block(std::span<Thread> states, u32 block, u32 threads, Windows& windows) {
  std::ranges::fill(windows[shared], garbage);
  for (u32 index = threads; index-- > 0;) {
    Thread& thread = states[index % states.size()];
    start(thread, index, block);
    resume(thread, windows);
  }
  while (std::ranges::count(states, Thread::at_barrier, &Thread::state) != 0) {
    for (auto thread = states.rbegin(); thread != states.rend(); ++thread) {
      if (thread->state == Thread::at_barrier) resume(*thread, windows);
    }
  }
}

}  // namespace

void add_accesses_and_jumps(InstructionSet& set) {
  for_each_integer([&]<class T>(T, const std::string& type) {
    set["ld" + type] = load<T>;
    set["st" + type] = store<T>;
    if constexpr (sizeof(T) >= sizeof(u32)) add_atomics<T>(set, type);
  });
  set["ld.f32"] = load<u32>;
  set["st.f32"] = store<u32>;
  set["bra"] = set["bra.uni"] = jump;
  set["bar.sync"] = set["barrier.sync"] = [](Thread& thread, const Instruction&) {
    thread.state = Thread::at_barrier;
  };
  set["ret"] =
      set["exit"] = [](Thread& thread, const Instruction&) { thread.state = Thread::ended; };
  set["trap"] = [](Thread&, const Instruction&) { throw Stop{Fault::trap}; };
}

Fault run(const Kernel& kernel, u32 blocks, u32 threads, Windows windows, std::string& printed) {
  std::vector shared_memory(kernel.window_bytes[shared], garbage);
  windows[shared] = shared_memory;
  Thread first{
      &kernel, &windows, &printed, kernel.registers, {kernel.window_bytes[local], garbage}};
  first.registers[thread_count] = threads;
  first.registers[block_count] = blocks;
  // Without a barrier each thread ends before the next starts, so they can share one state.
  std::vector states(kernel.has_barrier ? threads : 1, first);
  try {
    for (u32 block = blocks; block-- > 0;) run_block(states, block, threads, windows);
  } catch (const Stop& stop) {
    return stop.fault;
  }
  return Fault::none;
}

}  // namespace gpureco::test::ptx
