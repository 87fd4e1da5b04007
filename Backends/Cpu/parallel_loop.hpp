// Spreads a command over the threads that the other queues of its device leave free.
#pragma once

#include <atomic>
#include <chrono>
#include <functional>
#include <memory>

#include "Base/kernel/types.h"
#include "Base/log.hpp"

namespace gpureco::cpu {

constexpr std::size_t cache_line = 64;

/// Returns how many threads a device can have. Throws if the host has no room for them.
unsigned start_threads(unsigned wanted, const Logger& log);

/// What the queues of a device have in common.
class Cores {
 public:
  explicit Cores(unsigned threads) : threads_(threads) {}
  [[nodiscard]] unsigned threads() const { return threads_; }

  /// The threads that a loop gets, which begins at this time.
  unsigned begin_loop(std::chrono::steady_clock::time_point now);
  void end_loop() { --loops_; }

  void cancel() { is_cancelled_ = true; }
  [[nodiscard]] bool is_cancelled() const { return is_cancelled_.load(std::memory_order_relaxed); }

 private:
  const unsigned threads_;
  std::atomic<bool> is_cancelled_ = false;
  alignas(cache_line) std::atomic<unsigned> loops_ = 0;  ///< Going on now.
  // The most loops at once of late. Races between these two only cost a poor guess.
  std::atomic<unsigned> crowd_ = 0;
  std::atomic<std::chrono::steady_clock::time_point> crowd_time_{};
};

/// For one queue. It borrows threads from oneTBB, so that a host that uses it shares its cores with
/// the kernels. Under ThreadSanitizer, which cannot see into TBB, it starts plain threads.
class ParallelLoop {
 public:
  /// Takes the indices from `first` to before `end`, and must not throw.
  using Body = std::function<void(u32 first, u32 end)>;

  explicit ParallelLoop(Cores& cores);
  ~ParallelLoop();

  /// Covers the indices below `count`, which is not 0, unless the device is cancelled. Bodies run
  /// in the exact floating-point mode.
  void run(u32 count, const Body& body);

 private:
  struct Threads;
  Cores& cores_;
  const std::unique_ptr<Threads> threads_;
};

}  // namespace gpureco::cpu
