#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>

#include "Standalone/Runner/detail/process/supervisor.hpp"
#include "Standalone/Runner/detail/ranks/network.hpp"

namespace gpureco::runner::detail {

/// The one thread that calls MPI. It sleeps between polls, so that the cores stay with the kernels.
/// Any thread may call it.
class MpiThread {
 public:
  struct Listener {
    std::function<void(const Message&)> on_message;
    /// Once a second of its own running, so time in which the job is suspended does not count.
    std::function<void()> on_tick;
    std::chrono::microseconds longest_pause{};
  };

  /// Returns once all ranks have joined. Throws a usage error if they are not `ranks` many.
  MpiThread(int ranks, Supervisor& supervisor);
  /// Without `leave`, the launcher takes this rank for failed and ends the job.
  ~MpiThread();

  [[nodiscard]] const Place& place() const { return place_; }

  /// Once only.
  void listen(Listener listener);
  /// It looks for messages only while one is expected.
  void expect(bool is_expected);
  void send(Message message);

  /// After the last message. With a code, it ends every rank; else it waits for them all.
  void leave(std::optional<int> abort_code);

  /// Spent on receiving, handling and sending messages.
  [[nodiscard]] double busy_seconds() const { return busy_seconds_; }

 private:
  void serve(Network& network);
  bool exchange(Network& network, std::unique_lock<std::mutex>& lock);
  void stop();

  Place place_;
  std::atomic<double> busy_seconds_ = 0;
  std::mutex mutex_;
  std::condition_variable changed_;
  Listener listener_;
  std::deque<Message> outbox_;
  bool is_expecting_ = false;
  bool is_stopping_ = false;
  bool is_leaving_ = false;
  std::optional<int> abort_code_;
  std::thread thread_;
};

}  // namespace gpureco::runner::detail
