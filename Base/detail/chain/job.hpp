// The run of one event, or of one batch, on one device.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "Base/detail/chain/event_recorder.hpp"

namespace gpureco::detail {

class Scheduler;

/// When its device fails, the scheduler takes the events away from the job, whose thread may be
/// lost. So a job delivers and counts nothing until it has claimed them.
class Job : public Task, public StartListener {
 public:
  void run(Executor& executor) noexcept override;
  void conclude() noexcept override;
  void work_started() override { advance(EventStatus::running); }
  void reset();
  /// Only gives an event that no scheduler knows its outcome or error. Throws if the device fails.
  void run_apart(Executor& executor, Submission& event);

  // Set by the scheduler, under its mutex.
  std::vector<std::shared_ptr<Submission>> events;
  std::shared_ptr<Scheduler> scheduler;
  SharedBinding binding;
  bool is_claimed = false;
  bool has_made_way = false;

 private:
  void run_batch(Executor& executor, Workspace& workspace, Batch batch);
  void run_within_memory(Executor& executor, Workspace& workspace, Batch batch);
  void run_until_it_fits(Executor& executor, Workspace& workspace, Batch batch);
  SlotRequest lay_out(Workspace& workspace, Batch batch, Fault fault);
  bool attempt(Executor& executor, Workspace& workspace, Batch batch);
  void enlarge(Workspace& workspace, const ErrorRecord& record);
  void deliver(Workspace& workspace);
  void fail_all(const Error& error);
  void advance(EventStatus status);

  std::optional<TimeSpan> times_;
};

}  // namespace gpureco::detail
