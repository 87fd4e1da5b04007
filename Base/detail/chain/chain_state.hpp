// A chain's events: their admission, their turn on the device, and their fate when it fails.
#pragma once

#include <condition_variable>
#include <functional>
#include <memory>
#include <mutex>
#include <vector>

#include "Base/chain.hpp"
#include "Base/detail/chain/job.hpp"

namespace gpureco::detail {

class ChainState : public EventSource,
                   public FailureListener,
                   public std::enable_shared_from_this<ChainState> {
 public:
  ChainState(std::shared_ptr<Runtime> runtime, std::string_view name, std::string_view input_name,
             ElementType input_type);

  /// Changes only before the first event, and on one thread.
  ChainPlan& plan() { return plan_; }
  /// If anything throws, the chain is as it was.
  Processor& add_step(std::string_view name,
                      const std::function<std::unique_ptr<Processor>()>& construct);
  /// Builds the modules and uploads the permanent data that were declared since the last call.
  void prepare();
  /// Waits for the events, and destroys the processors.
  void dismantle();

  [[nodiscard]] std::shared_ptr<const Parameters> parameters() const;
  void change_parameters(const std::function<void(Parameters&)>& change);

  struct Submitted {
    std::shared_ptr<Completion> completion;
    std::shared_ptr<EventOutput> output;
  };
  /// Input without an owner is copied.
  Submitted submit(HostBytes input, const SubmitOptions& options);

  void collect_unfinished(std::vector<Event>& events) override;
  void close() override;
  void device_failed(const Error& error) override;

  // What a job calls, in this order.
  std::shared_ptr<Workspace> workspace();
  SlotRequest lay_out(const ChainBinding& binding, const EventRequest& request,
                      Workspace& workspace);
  void record(const ChainBinding& binding, const EventRequest& request, Workspace& workspace,
              Region& slot);
  /// False if the device has failed, and so the event is no longer the job's.
  bool claim(Job& job, std::span<const u32> learnt_capacities);
  void make_way();
  void forget(const Job& job);

 private:
  using Lock = std::unique_lock<std::mutex>;

  void bind(ChainBinding& binding) const;
  void open();
  std::shared_ptr<Job> make_job(const SubmitOptions& options);
  void stage(Job& job, HostBytes input);
  void await_room(Lock& lock, const SubmitOptions& options);
  void start_waiting(Lock& lock);
  void take_back_unclaimed();
  void go_on_with(const std::shared_ptr<Runtime>& fallback);
  void give_up(const Error& error);
  void throw_if_dismantled() const;

  const std::shared_ptr<Runtime> runtime_;
  const std::size_t most_running_;
  const std::size_t most_admitted_;
  ChainPlan plan_;
  const std::shared_ptr<ChainBinding> home_;
  Pool<Job> jobs_;
  Pool<EventOutput> outputs_;
  Pool<Workspace> workspaces_;

  std::mutex users_code_;  ///< Held while a processor or a Count runs; never for a driver.
  std::vector<std::unique_ptr<Processor>> processors_;
  std::atomic<bool> is_open_ = false;

  mutable std::mutex mutex_;
  std::condition_variable has_room_;
  std::shared_ptr<const ChainBinding> binding_;  ///< Where events go now.
  Fifo<std::shared_ptr<Job>> waiting_;
  std::vector<std::shared_ptr<Job>> started_;  ///< Until their events have ended.
  std::size_t running_ = 0;
  std::size_t admitted_ = 0;  ///< Waiting or running.
  std::vector<u32> least_capacities_;
  std::optional<Error> failure_;  ///< What every event gets from now on.
  bool is_closed_ = false;
};

}  // namespace gpureco::detail
