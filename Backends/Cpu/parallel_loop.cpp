#include "Backends/Cpu/parallel_loop.hpp"

#include <algorithm>
#include <thread>

#include "Backends/Cpu/float_mode.hpp"
#include "Base/detail/util/process_mark.hpp"
#include "Base/detail/util/shortage.hpp"

#if defined(__SANITIZE_THREAD__)
#define GPURECO_PLAIN_THREADS
#elif defined(__has_feature)
#if __has_feature(thread_sanitizer)
#define GPURECO_PLAIN_THREADS
#endif
#endif

#ifdef GPURECO_PLAIN_THREADS
#include <vector>
#else
#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>

#include <map>
#endif

namespace gpureco::cpu {
namespace {

/// Few enough to be cheap, and enough to keep the threads level and to notice a cancellation.
constexpr u64 chunks_per_thread = 64;
/// A queue that is between two commands or two events will want its core back at once. A helper
/// that took the core would be put aside with its chunk unfinished, and hold its loop up.
constexpr std::chrono::milliseconds crowd_memory{2};

#ifdef GPURECO_PLAIN_THREADS
void start_helpers(unsigned /*threads*/) {}
#else
/// TBB prints a warning if it is asked for more threads than the process allows.
int allowed_of(unsigned threads) {
  using Control = tbb::global_control;
  return static_cast<int>(
      std::min<std::size_t>(threads, Control::active_value(Control::max_allowed_parallelism)));
}

/// TBB starts its threads at need, and ends the process if it cannot. So they start now, while
/// there is known to be room: each is held until the last has come. They then stay.
void start_helpers(unsigned threads) {
  constexpr std::chrono::milliseconds patience{20};  // The host may be keeping them busy.
  const int allowed = allowed_of(threads);
  detail::check_room_for_threads(
      "for the CPU backend", static_cast<unsigned>(allowed - 1),
      tbb::global_control::active_value(tbb::global_control::thread_stack_size));
  const auto deadline = std::chrono::steady_clock::now() + patience;
  std::atomic<int> arrived = 0;
  const auto meet = [&](int /*index*/) {
    ++arrived;
    while (arrived < allowed && std::chrono::steady_clock::now() < deadline)
      std::this_thread::yield();
  };
  tbb::task_arena(allowed).execute(
      [&] { tbb::parallel_for(0, allowed, meet, tbb::simple_partitioner()); });
}
#endif

}  // namespace

unsigned start_threads(unsigned wanted, const Logger& log) {
  if (wanted == 1) return 1;
  static const detail::ProcessMark first_caller;
  if (first_caller.is_inherited()) {
    log.warning(
        "each event runs on one thread, because oneTBB's were started before fork(); fork before "
        "the first Reconstruction, or give the parent's threads = 1");
    return 1;
  }
  start_helpers(wanted);
  return wanted;
}

unsigned Cores::begin_loop(std::chrono::steady_clock::time_point now) {
  const unsigned loops = ++loops_;
  unsigned crowd = crowd_.load(std::memory_order_relaxed);
  if (loops >= crowd || now - crowd_time_.load(std::memory_order_relaxed) > crowd_memory) {
    crowd_.store(crowd = loops, std::memory_order_relaxed);
    crowd_time_.store(now, std::memory_order_relaxed);
  }
  return std::max(1U, threads_ / crowd);
}

struct ParallelLoop::Threads {
#ifdef GPURECO_PLAIN_THREADS
  template <class Work>
  void share_out(unsigned threads, u64 chunks, const Work& work) {
    std::atomic<u64> next = 0;
    const auto take = [&] {
      for (u64 chunk = next++; chunk < chunks; chunk = next++) work(chunk);
    };
    std::vector<std::jthread> helpers;
    while (helpers.size() + 1 < threads) helpers.emplace_back(take);
    take();
  }
#else
  template <class Work>
  void share_out(unsigned threads, u64 chunks, const Work& work) {
    const int allowed = allowed_of(threads);
    arenas.try_emplace(allowed, allowed).first->second.execute([&] {
      tbb::parallel_for(u64{0}, chunks, work, tbb::simple_partitioner());
    });
  }
  std::map<int, tbb::task_arena> arenas;  ///< By their number of threads.
#endif
};

ParallelLoop::ParallelLoop(Cores& cores) : cores_(cores), threads_(std::make_unique<Threads>()) {}

ParallelLoop::~ParallelLoop() = default;

void ParallelLoop::run(u32 count, const Body& body) {
  const unsigned threads = cores_.begin_loop(std::chrono::steady_clock::now());
  const u64 chunks = std::min<u64>(count, threads * chunks_per_thread);
  const auto work = [&](u64 chunk) {
    if (cores_.is_cancelled()) return;
    const ExactFloatMode mode;
    body(static_cast<u32>(count * chunk / chunks), static_cast<u32>(count * (chunk + 1) / chunks));
  };
  if (threads == 1 || chunks == 1) {  // One thread never starts TBB.
    for (u64 chunk = 0; chunk < chunks; ++chunk) work(chunk);
  } else {
    threads_->share_out(threads, chunks, work);
  }
  cores_.end_loop();
}

}  // namespace gpureco::cpu
