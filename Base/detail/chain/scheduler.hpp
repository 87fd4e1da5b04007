// A chain's events: their admission, their batches, their turn on a device, and their fate when
// that fails.
#pragma once

#include <chrono>
#include <condition_variable>
#include <memory>
#include <mutex>
#include <vector>

#include "Base/detail/chain/job.hpp"
#include "Base/detail/chain/tally.hpp"

namespace gpureco::detail {

class Scheduler : public EventSource,
                  public FailureListener,
                  public std::enable_shared_from_this<Scheduler> {
 public:
  Scheduler(const std::shared_ptr<DeviceSet>& devices, std::string_view name);

  ChainState& chain() { return chain_; }
  [[nodiscard]] Concurrency concurrency() const;
  [[nodiscard]] std::size_t max_pending() const;
  [[nodiscard]] ChainStatistics statistics() const;

  /// Ends the declarations, as the first event does.
  void open();
  struct Submitted {
    std::shared_ptr<Completion> completion;
    std::shared_ptr<EventOutput> output;
  };
  Submitted submit(std::span<const NamedInput> inputs, const SubmitOptions& options);

  void collect_unfinished(std::vector<Event>& handles) override;
  void close() override;
  void prove_on(const std::shared_ptr<Runtime>& runtime) override;
  void device_returned() override;
  void device_failed(const Error& error) override;

  // What a job calls, in this order.
  /// Waits for events that were announced, and up to `batch_wait_ms` for others to fill its batch.
  /// After this, it gets no more events.
  std::shared_ptr<Workspace> begin(const Job& job);
  /// True if the error makes the chain leave this device, whose events then go elsewhere.
  bool pass_over(const ChainBinding& binding, const Error& error);
  /// False if the binding is lost, and so the events are no longer the job's.
  bool claim(Job& job, const Workspace* workspace);
  void make_way(Job& job);
  void forget(const Job& job);

 private:
  using Lock = std::unique_lock<std::mutex>;
  using Submissions = std::vector<std::shared_ptr<Submission>>;

  [[nodiscard]] std::size_t batch_size() const;
  void warn_of_unused_batch() const;
  std::shared_ptr<Submission> make_submission();
  std::shared_ptr<Job> make_job();
  void await_room(Lock& lock, const SubmitOptions& options);
  void stage(Lock& lock, Submission& event);
  void throw_if_closed() const;
  void fail(Submission& event, const Error& error);
  void fill_batch();
  [[nodiscard]] const SharedBinding* least_busy() const;
  void start_waiting(Lock& lock);
  bool is_declared();
  void reroute();
  void take_back_lost(Submissions& ended);
  void follow(Route route, std::uint64_t turn);

  ChainState chain_;
  const std::size_t device_count_;  ///< The chosen ones.
  const Concurrency wanted_;        ///< On each device.
  const std::size_t backlog_;
  const std::chrono::duration<double, std::milli> batch_wait_;
  Pool<Submission> submissions_;
  Pool<EventOutput> outputs_;
  Pool<Job> jobs_;
  Pool<Workspace> workspaces_;
  std::atomic<bool> is_open_ = false;

  mutable std::mutex mutex_;
  std::condition_variable changed_;
  Route route_;  ///< With neither bindings nor an error, a stand-in is being started.
  std::uint64_t reroutings_ = 0;
  std::shared_ptr<HostPool> staging_pool_;
  Fifo<std::shared_ptr<Submission>> waiting_;
  std::vector<std::shared_ptr<Job>> started_;  ///< Until their events have ended.
  Job* filling_ = nullptr;  ///< The last that was started, while it takes more events.
  std::size_t filled_elements_ = 0;
  std::size_t admitted_ = 0;  ///< Events that are waiting or running.
  /// Events that have room, and are being copied. A stuck device may hold them up for ever, so
  /// nobody waits for them, and a failure begins the count again.
  std::size_t staging_ = 0;
  unsigned failures_ = 0;
  std::vector<u32> learnt_capacities_;
  Tally tally_;
  bool is_closed_ = false;
};

}  // namespace gpureco::detail
