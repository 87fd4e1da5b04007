#include "Backends/Cpu/thread_team.hpp"

#if defined(__SANITIZE_THREAD__)
#define GPURECO_PLAIN_THREADS
#elif defined(__has_feature)
#if __has_feature(thread_sanitizer)
#define GPURECO_PLAIN_THREADS
#endif
#endif

#ifdef GPURECO_PLAIN_THREADS
#include <thread>
#include <vector>
#else
#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/task_arena.h>
#include <oneapi/tbb/task_group.h>

#include <algorithm>
#endif

namespace gpureco::cpu {

#ifdef GPURECO_PLAIN_THREADS

struct ThreadTeam::Threads {
  explicit Threads(unsigned /*most*/) {}

  static void run(unsigned threads, const Work& work) {
    std::vector<std::jthread> helpers;
    for (unsigned i = 1; i < threads; ++i) helpers.emplace_back(work, i);
    work(0);
  }
};

#else

struct ThreadTeam::Threads {
  // TBB prints a warning if it is asked for more threads than the process allows.
  explicit Threads(unsigned most)
      : arena(static_cast<int>(std::min<std::size_t>(
            most,
            tbb::global_control::active_value(tbb::global_control::max_allowed_parallelism)))) {}

  void run(unsigned threads, const Work& work) {
    arena.execute([&] {
      tbb::task_group helpers;
      for (unsigned i = 1; i < threads; ++i) helpers.run([&, i] { work(i); });
      helpers.run_and_wait([&] { work(0); });
    });
  }

  tbb::task_arena arena;
};

#endif

ThreadTeam::ThreadTeam(unsigned most_threads) : most_threads_(most_threads) {}

ThreadTeam::~ThreadTeam() = default;

void ThreadTeam::run(unsigned threads, const Work& work) {
  if (threads <= 1) return work(0);
  if (!threads_) threads_ = std::make_unique<Threads>(most_threads_);
  threads_->run(threads, work);
}

}  // namespace gpureco::cpu
