#include "Base/detail/exec/workers.hpp"

#include <utility>

#include "Base/detail/exec/executor.hpp"
#include "Base/detail/exec/runtime.hpp"
#include "Base/detail/util/waiting.hpp"

namespace gpureco::detail {

void Workers::post(std::shared_ptr<Task> task) {
  std::unique_lock lock(mutex_);
  if (is_stopped_) return;
  ++unconcluded_;
  Worker* const worker = free_worker();
  if (worker == nullptr) return waiting_.push(std::move(task));
  worker->task = std::move(task);
  lock.unlock();
  worker->called.notify_one();
}

Workers::Worker* Workers::free_worker() {
  if (!free_.empty()) {
    Worker* const worker = free_.back();
    free_.pop_back();
    return worker;
  }
  if (workers_.size() == most_) return nullptr;
  free_.reserve(most_);
  Worker& worker = workers_.emplace_back();
  try {
    worker.thread =
        std::thread([self = runtime_.shared_from_this(), this, &worker] { work(worker); });
    return &worker;
  } catch (const std::system_error& error) {
    workers_.pop_back();
    if (!workers_.empty()) return nullptr;
    runtime_.watchdog().fail(Error(
        ErrorKind::device, std::string("cannot start a thread for streams: ") + error.what()));
    return nullptr;
  }
}

void Workers::work(Worker& worker) {
  Executor executor(runtime_);
  std::unique_lock lock(mutex_);
  while (true) {
    worker.called.wait(lock, [&] { return worker.task || is_stopped_; });
    if (is_stopped_) return;
    std::shared_ptr<Task> task = std::move(worker.task);
    worker.is_running = true;
    lock.unlock();
    task->run(executor);
    lock.lock();
    worker.is_running = false;
    if (waiting_.empty()) {
      free_.push_back(&worker);
    } else {
      worker.task = waiting_.pop();
    }
    lock.unlock();
    task->conclude();
    task.reset();
    lock.lock();
    if (--unconcluded_ == 0) at_rest_.notify_all();
  }
}

void Workers::await_rest(std::unique_lock<std::mutex>& lock) {
  constexpr std::chrono::milliseconds between_looks{10};
  constexpr std::chrono::milliseconds to_notice_failure{200};
  const auto is_at_rest = [&] { return unconcluded_ == 0; };
  const Watchdog& watchdog = runtime_.watchdog();
  while (!watchdog.has_failed()) {
    if (at_rest_.wait_for(lock, between_looks, is_at_rest)) return;
  }
  // The timeout has passed already if the device is stuck.
  at_rest_.wait_for(lock,
                    watchdog.is_stuck() ? to_notice_failure : settling_time + to_notice_failure,
                    is_at_rest);
}

void Workers::stop() {
  std::vector<std::thread> returning;
  std::vector<std::shared_ptr<Task>> dropped;
  std::unique_lock lock(mutex_);
  if (is_stopped_) return;
  await_rest(lock);
  is_stopped_ = true;
  while (!waiting_.empty()) dropped.push_back(waiting_.pop());
  for (Worker& worker : workers_) {
    dropped.push_back(std::move(worker.task));
    worker.called.notify_one();
    if (worker.is_running) worker.thread.detach();
    returning.push_back(std::move(worker.thread));
  }
  lock.unlock();
  for (std::thread& thread : returning) join_unless_current(thread);
}

}  // namespace gpureco::detail
