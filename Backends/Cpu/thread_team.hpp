// The one way to a parallel loop.
#pragma once

#include <functional>
#include <memory>

namespace gpureco::cpu {

/// Borrows threads from oneTBB, so that a host that uses it shares its cores with the kernels.
/// Under ThreadSanitizer, which cannot see into TBB, it starts plain threads.
class ThreadTeam {
 public:
  using Work = std::function<void(unsigned thread)>;

  explicit ThreadTeam(unsigned most_threads);
  ~ThreadTeam();

  /// Calls `work` with each number below `threads`, at once as far as cores are free. The caller
  /// begins with 0.
  /// `work` must take its items from a common store, and must not throw.
  void run(unsigned threads, const Work& work);

 private:
  struct Threads;
  unsigned most_threads_;
  std::unique_ptr<Threads> threads_;  ///< Made at the first need: one thread never starts TBB.
};

}  // namespace gpureco::cpu
