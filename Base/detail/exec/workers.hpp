// The threads that run streams and events, each with a queue of the device.
#pragma once

#include <condition_variable>
#include <list>
#include <memory>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

#include "Base/detail/util/fifo.hpp"

namespace gpureco::detail {

class Executor;
class Runtime;

class Task {
 public:
  virtual ~Task() = default;
  virtual void run(Executor& executor) noexcept = 0;
  /// Follows `run`, and must not block. The worker counts as free by then, so that whatever this
  /// sets going runs on the same thread, with warm caches and no further hand-over.
  virtual void conclude() noexcept = 0;
};

/// Threads start when they are first needed, and never spin.
class Workers {
 public:
  Workers(Runtime& runtime, std::size_t most) : runtime_(runtime), most_(most) {}

  /// After `stop`, the task is dropped.
  void post(std::shared_ptr<Task> task);
  /// Waits until all tasks are concluded. Of a failed device, it leaves behind the threads that do
  /// not come back soon; each keeps the runtime alive.
  void stop();
  /// After `stop`: whether it has left none behind.
  [[nodiscard]] bool have_all_ended() const { return have_all_ended_; }

 private:
  struct Worker {
    std::thread thread;
    std::condition_variable called;
    std::shared_ptr<Task> task;
    bool is_running = false;
  };
  void add_worker();
  void work(Worker& worker, Executor& executor);
  void await_rest(std::unique_lock<std::mutex>& lock);

  Runtime& runtime_;
  std::mutex mutex_;
  std::size_t most_;
  std::string shortage_;  ///< For a worker to log, since the caller of `post` may hold locks.
  std::condition_variable at_rest_;
  std::list<Worker> workers_;
  std::vector<Worker*> free_;  ///< The most recently used last.
  Fifo<std::shared_ptr<Task>> waiting_;
  std::size_t unconcluded_ = 0;
  bool is_stopped_ = false;
  bool have_all_ended_ = true;
};

}  // namespace gpureco::detail
