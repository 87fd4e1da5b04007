// The threads that take frames through their stages, so that `submit` need not wait.
#pragma once

#include <condition_variable>
#include <deque>
#include <list>
#include <thread>

#include "Base/detail/exec/device_set.hpp"
#include "Base/reconstruction.hpp"

namespace gpureco::tpc::detail {

/// The Reconstruction knows it as it does a chain, so it waits for these frames too.
class FrameQueue : public gpureco::detail::EventSource {
 public:
  using Work = std::function<Results()>;
  /// Empty until the event is done.
  struct Submitted {
    Event event;
    std::shared_ptr<std::optional<Results>> results;
  };

  explicit FrameQueue(Reconstruction& rec) : rec_(rec) {}
  FrameQueue(const FrameQueue&) = delete;
  FrameQueue& operator=(const FrameQueue&) = delete;
  ~FrameQueue() override { FrameQueue::close(); }

  /// So many frames are worked on at once, and one more may wait.
  void start(std::size_t threads);
  [[nodiscard]] std::size_t max_pending() const { return max_pending_; }

  Submitted submit(Work work, const SubmitOptions& options);
  [[nodiscard]] bool is_closed() const;

  void collect_unfinished(std::vector<Event>& events) override;
  void close() override;

 private:
  struct Frame {
    Work work;
    UserEvent done;
    std::shared_ptr<std::optional<Results>> results;
  };

  void serve();

  Reconstruction& rec_;
  std::size_t max_pending_ = 0;
  mutable std::mutex mutex_;
  std::condition_variable changed_;
  std::list<Frame> waiting_;
  std::list<Frame> running_;
  bool is_closed_ = false;
  std::vector<std::jthread> threads_;
};

}  // namespace gpureco::tpc::detail
