// One event's run on one device.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "Base/detail/chain/event_recorder.hpp"

namespace gpureco::detail {

class ChainState;

/// The caller's memory for a downloaded buffer.
struct Delivery {
  u32 buffer = 0;
  HostBytes memory;
};

/// When its device fails, the chain takes the event away from the job, whose thread may be lost.
/// So a job touches the event's output only after it has claimed the event from the chain.
class Job : public Task, public StartListener {
 public:
  void run(Executor& executor) noexcept override;
  void conclude() noexcept override;
  void work_started() override { completion->advance(EventStatus::running); }
  void reset();

  EventRequest request;
  std::vector<Delivery> deliveries;
  std::shared_ptr<Completion> completion;
  std::shared_ptr<EventOutput> output;

  // Set by the chain, under its mutex.
  std::shared_ptr<ChainState> chain;
  std::shared_ptr<const ChainBinding> binding;
  bool is_claimed = false;

 private:
  void run_within_memory(Executor& executor, Workspace& workspace);
  void run_until_it_fits(Executor& executor, Workspace& workspace);
  bool attempt(Executor& executor, Workspace& workspace, const EventRequest& asked);
  void enlarge(Workspace& workspace, const ErrorRecord& record);
  void deliver(Workspace& workspace);

  unsigned reruns_ = 0;
  std::optional<Error> error_;
  std::optional<TimeSpan> times_;
};

}  // namespace gpureco::detail
