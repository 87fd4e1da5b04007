#include "Kernels/Tpc/frames/frame_queue.hpp"

#include "Base/detail/sync/completion.hpp"
#include "Base/detail/util/waiting.hpp"

namespace gpureco::tpc::detail {

void FrameQueue::start(std::size_t threads) {
  max_pending_ = threads + 1;
  while (threads_.size() < threads) threads_.emplace_back([this] { serve(); });
}

FrameQueue::Submitted FrameQueue::submit(Work work, const SubmitOptions& options) {
  const std::stop_callback on_stop(options.stop, [this] {
    const std::lock_guard lock(mutex_);
    changed_.notify_all();
  });
  std::unique_lock lock(mutex_);
  const auto has_room = [&] { return waiting_.size() + running_.size() < max_pending_; };
  gpureco::detail::wait_until(changed_, lock, options.deadline, [&] {
    return is_closed_ || has_room() || options.stop.stop_requested();
  });
  if (is_closed_)
    throw Error(ErrorKind::usage, "the Reconstruction has ended, and takes no frames");
  if (!has_room()) {
    throw Error(options.stop.stop_requested() ? ErrorKind::cancelled : ErrorKind::timeout,
                "too many frames are still unfinished, so this one was not taken");
  }
  const Frame& frame = waiting_.emplace_back(
      Frame{std::move(work), rec_.user_event(), std::make_shared<std::optional<Results>>()});
  changed_.notify_all();
  return {frame.done.event(), frame.results};
}

void FrameQueue::serve() {
  for (std::unique_lock lock(mutex_);;) {
    changed_.wait(lock, [&] { return is_closed_ || !waiting_.empty(); });
    if (waiting_.empty()) return;
    const auto frame = waiting_.begin();
    running_.splice(running_.end(), waiting_, frame);
    lock.unlock();
    std::optional<Error> error;
    try {
      *frame->results = std::exchange(frame->work, nullptr)();
    } catch (...) {
      error = gpureco::detail::current_error(ErrorKind::input, "a time frame");
    }
    frame->results.reset();  // So that the future alone holds them.
    lock.lock();
    gpureco::detail::Access::completion(frame->done.event())->end(error);
    running_.erase(frame);
    changed_.notify_all();
  }
}

bool FrameQueue::is_closed() const {
  const std::lock_guard lock(mutex_);
  return is_closed_;
}

void FrameQueue::collect_unfinished(std::vector<Event>& events) {
  const std::lock_guard lock(mutex_);
  for (const Frame& frame : running_) events.push_back(frame.done.event());
  for (const Frame& frame : waiting_) events.push_back(frame.done.event());
}

void FrameQueue::close() {
  std::unique_lock lock(mutex_);
  is_closed_ = true;
  changed_.notify_all();
  changed_.wait(lock, [&] { return waiting_.empty() && running_.empty(); });
  const std::vector<std::jthread> ending = std::exchange(threads_, {});
  lock.unlock();
}

}  // namespace gpureco::tpc::detail
