// A stream: its commands on the host, and the task that takes them to the device.
#pragma once

#include <condition_variable>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "Base/detail/exec/executor.hpp"
#include "Base/detail/exec/runtime.hpp"

namespace gpureco::detail {

/// It has a worker only while it can go on. Before a wait or a marker the device's queue is
/// drained, so no driver ever sees a dependency, and the stream may go on with another worker.
class StreamState : public Task,
                    public Waiter,
                    public StartListener,
                    public std::enable_shared_from_this<StreamState> {
 public:
  StreamState(std::shared_ptr<Runtime> runtime, unsigned id)
      : runtime_(std::move(runtime)), id_(id) {}

  [[nodiscard]] Runtime& runtime() const { return *runtime_; }
  [[nodiscard]] unsigned id() const { return id_; }

  /// `record(list)` adds commands, or throws before it adds any.
  template <class Record>
  void enqueue(Record record) {
    std::unique_lock lock(mutex_);
    record(queued_);
    if (!error_) error_ = refusal_;
    has_new_work_ = has_unreported_work_ = true;
    schedule(lock, false);
  }
  Event checkpoint();
  Event join();
  /// A handle that ends with the work so far; one that is done if there is none.
  Event unfinished();
  /// A checkpoint, if there was any work since the last call.
  Event unreported();
  /// Fails all checkpoints, present and future.
  void abort(const Error& error);
  /// Once the workers are gone: fails unfinished and later work. What is finished stays so.
  void close(const Error& reason);

  void run(Executor& executor) noexcept override;
  void conclude() noexcept override;
  void wake() override;
  void work_started() override { advance(EventStatus::running); }

 private:
  using Lock = std::unique_lock<std::mutex>;
  /// A slot whose error record the next marker has to look at.
  struct LaunchedSlot {
    std::shared_ptr<const BufferState> anchor;
    u32 clearings;
    u32 launches = 0;
  };

  void schedule(Lock& lock, bool is_urgent);
  void recycle_if_over(Lock& lock);
  void advance(EventStatus status);

  bool take_commands(Executor& executor);
  bool work_on_front(Executor& executor);
  void submit_front(Executor& executor);
  void begin_lease(Executor& executor);
  void end_lease(Executor& executor) noexcept;
  std::optional<Error> take_kernel_error(Executor& executor, const LaunchedSlot& launched);
  /// Ends the lease.
  void check_launched_slots(Executor& executor) noexcept;
  void end_marker(Executor& executor);
  /// From now on, checkpoints fail at once.
  void publish_failure();
  template <class Action>
  void attempt(Action action) noexcept;

  const std::shared_ptr<Runtime> runtime_;
  const unsigned id_;

  std::mutex mutex_;
  std::condition_variable urged_;
  CommandList queued_;
  Fifo<std::shared_ptr<Completion>> markers_;  ///< Those that have not ended.
  std::optional<Error> error_;
  std::optional<Error> refusal_;              ///< For work that races with `close`.
  EventStatus status_ = EventStatus::queued;  ///< Of the work before the next marker.
  bool has_new_work_ = false;                 ///< Since the last checkpoint.
  bool has_unreported_work_ = false;
  bool is_scheduled_ = false;  ///< It has a worker, or waits for one or for a completion.
  bool is_urgent_ = false;
  bool is_joined_ = false;

  // The rest belongs to the worker.
  CommandList taken_;
  std::optional<Error> own_error_;
  std::optional<Arena::Lease> lease_;
  std::size_t commands_in_lease_ = 0;
  std::vector<LaunchedSlot> launched_;
  std::optional<TimeSpan> times_;
};

}  // namespace gpureco::detail
