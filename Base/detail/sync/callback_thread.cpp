#include "Base/detail/sync/callback_thread.hpp"

#include "Base/detail/util/fifo.hpp"
#include "Base/detail/util/shortage.hpp"
#include "Base/detail/util/waiting.hpp"

namespace gpureco::detail {

struct CallbackThread::Shared {
  Logger log;
  std::mutex mutex;
  std::condition_variable changed;
  Fifo<std::function<void()>> callbacks;
  std::size_t posted = 0;
  std::size_t returned = 0;
  bool stopping = false;
};

void call_contained(const std::function<void()>& callback, const Logger& log) {
  try {
    callback();
  } catch (const std::exception& error) {
    log.error(std::string("a completion callback threw: ") + error.what());
  } catch (...) {
    log.error("a completion callback threw");
  }
}

CallbackThread::CallbackThread(Logger log) : shared_(std::make_shared<Shared>()) {
  shared_->log = std::move(log);
}

CallbackThread::~CallbackThread() {
  {
    const std::lock_guard lock(shared_->mutex);
    shared_->stopping = true;
  }
  shared_->changed.notify_all();
  join_unless_current(thread_);
}

void CallbackThread::start() {
  const std::lock_guard lock(shared_->mutex);
  if (!thread_.joinable()) thread_ = start_thread("for callbacks", std::bind_front(serve, shared_));
}

void CallbackThread::post(std::function<void()> callback) {
  const std::lock_guard lock(shared_->mutex);
  shared_->callbacks.push(std::move(callback));
  ++shared_->posted;
  shared_->changed.notify_all();
}

void CallbackThread::drain(Deadline deadline) {
  std::unique_lock lock(shared_->mutex);
  if (thread_.get_id() == std::this_thread::get_id()) return;
  const std::size_t target = shared_->posted;
  wait_until(shared_->changed, lock, deadline, [&] { return shared_->returned >= target; });
}

void CallbackThread::serve(const std::shared_ptr<Shared>& shared) {
  std::unique_lock lock(shared->mutex);
  while (true) {
    shared->changed.wait(lock, [&] { return shared->stopping || !shared->callbacks.empty(); });
    if (shared->callbacks.empty()) return;
    std::function<void()> callback = shared->callbacks.pop();
    lock.unlock();
    call_contained(callback, shared->log);
    callback = nullptr;  // Its captures may own this object, whose destructor takes the lock.
    lock.lock();
    ++shared->returned;
    shared->changed.notify_all();
  }
}

}  // namespace gpureco::detail
