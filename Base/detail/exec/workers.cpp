#include "Base/detail/exec/workers.hpp"

#include <fmt/core.h>

#include <utility>

#include "Base/detail/exec/executor.hpp"
#include "Base/detail/exec/runtime.hpp"
#include "Base/detail/util/shortage.hpp"
#include "Base/detail/util/waiting.hpp"

namespace gpureco::detail {

void Workers::post(std::shared_ptr<Task> task) {
  std::unique_lock lock(mutex_);
  if (is_stopped_) return;
  ++unconcluded_;
  if (free_.empty() && workers_.size() < most_) add_worker();
  if (free_.empty()) return waiting_.push(std::move(task));
  Worker* const worker = free_.back();
  free_.pop_back();
  worker->task = std::move(task);
  lock.unlock();
  worker->called.notify_one();
}

// If there is none to be had, tasks wait for those that there are.
void Workers::add_worker() {
  try {
    free_.reserve(most_);
    std::list<Worker> added(1);
    Worker& worker = added.front();
    auto body = [self = runtime_.shared_from_this(), this, &worker,
                 executor = std::make_shared<Executor>(runtime_)] { work(worker, *executor); };
    worker.thread = start_thread("for streams and events", std::move(body));
    workers_.splice(workers_.end(), added);
    free_.push_back(&worker);
  } catch (...) {
    const Error error = current_error(ErrorKind::out_of_memory, "a stream's thread");
    if (workers_.empty()) {
      runtime_.watchdog().fail(error);
    } else {
      most_ = workers_.size();
      shortage_ = fmt::format("only {} streams or events run at once: {}", most_, error.what());
    }
  }
}

void Workers::work(Worker& worker, Executor& executor) {
  std::unique_lock lock(mutex_);
  while (true) {
    worker.called.wait(lock, [&] { return worker.task || is_stopped_; });
    if (is_stopped_) return;
    std::shared_ptr<Task> task = std::move(worker.task);
    worker.is_running = true;
    const std::string shortage = std::exchange(shortage_, {});
    lock.unlock();
    if (!shortage.empty()) runtime_.log().warning(shortage);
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
    have_all_ended_ &= !worker.is_running;
    returning.push_back(std::move(worker.thread));
  }
  lock.unlock();
  for (std::thread& thread : returning) join_unless_current(thread);
}

}  // namespace gpureco::detail
