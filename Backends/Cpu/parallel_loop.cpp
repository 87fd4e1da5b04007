#include "Backends/Cpu/parallel_loop.hpp"

#include <algorithm>

#include "Backends/Cpu/float_mode.hpp"

namespace gpureco::cpu {
namespace {

/// A thread takes this share of a stretch at a time: rarely enough to be cheap, and often enough
/// to keep the threads level and to notice a cancellation.
constexpr u32 chunks_per_stretch = 64;
/// A queue that is between two commands or two events will want its core back at once. A helper
/// that took the core would be put aside with its chunk unfinished, and hold its loop up.
constexpr std::chrono::milliseconds crowd_memory{2};

}  // namespace

unsigned Cores::begin_loop(std::chrono::steady_clock::time_point now) {
  const unsigned loops = ++loops_;
  unsigned crowd = crowd_.load(std::memory_order_relaxed);
  if (loops >= crowd || now - crowd_time_.load(std::memory_order_relaxed) > crowd_memory) {
    crowd_.store(crowd = loops, std::memory_order_relaxed);
    crowd_time_.store(now, std::memory_order_relaxed);
  }
  return std::max(1U, threads_ / crowd);
}

void ParallelLoop::run(u32 count, const Body& body) {
  const unsigned threads = std::min(cores_.begin_loop(std::chrono::steady_clock::now()), count);
  for (unsigned i = 0; i < threads; ++i) {
    stretches_[i].next.store(u64{count} * i / threads, std::memory_order_relaxed);
    stretches_[i].end = u64{count} * (i + 1) / threads;
  }
  const auto work = [&](unsigned thread) {
    const ExactFloatMode mode;
    const u32 chunk = std::max(1U, count / (threads * chunks_per_stretch));
    for (unsigned i = 0; i < threads; ++i) work_on(stretches_[(thread + i) % threads], chunk, body);
  };
  team_.run(threads, std::cref(work));
  cores_.end_loop();
}

void ParallelLoop::work_on(Stretch& stretch, u32 chunk, const Body& body) const {
  while (!cores_.is_cancelled() && stretch.next.load(std::memory_order_relaxed) < stretch.end) {
    const u64 first = stretch.next.fetch_add(chunk, std::memory_order_relaxed);
    if (first >= stretch.end) return;
    body(static_cast<u32>(first), static_cast<u32>(std::min(first + chunk, stretch.end)));
  }
}

}  // namespace gpureco::cpu
