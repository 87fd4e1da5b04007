#include "Base/detail/chain/job.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <utility>

#include "Base/detail/chain/chain_proof.hpp"

namespace gpureco::detail {
namespace {

bool is_partly_rejected(Batch batch) {
  return std::ranges::any_of(batch, &Submission::is_rejected) &&
         !std::ranges::all_of(batch, &Submission::is_rejected);
}

}  // namespace

void Job::run(Executor& executor) noexcept {
  std::shared_ptr<Workspace> workspace;
  try {
    workspace = scheduler->begin(*this);
    prove_chain(scheduler, binding, executor);
    for (const auto& event : events) workspace->events.push_back(event.get());
    run_batch(executor, *workspace, workspace->events);
    cross_check(*this);
  } catch (...) {
    workspace.reset();
    fail_all(current_error(ErrorKind::usage));
  }
  times_ = executor.finish();
  if (!scheduler->claim(*this, workspace.get())) return;
  try {
    if (workspace) deliver(*workspace);
  } catch (...) {
    fail_all(current_error(ErrorKind::usage));
  }
  for (const auto& event : events) event->release();
}

void Job::run_apart(Executor& executor, Submission& event) {
  Workspace workspace;
  workspace.learnt_capacities.resize(scheduler->chain().plan().capacities.size());
  workspace.events = {&event};
  run_batch(executor, workspace, workspace.events);
  executor.finish(Executor::Times::dropped);
}

// Leaves each event with an outcome or an error, and with the same as if it had run alone.
void Job::run_batch(Executor& executor, Workspace& workspace, Batch batch) {
  try {
    run_within_memory(executor, workspace, batch);
  } catch (...) {
    const Error error = current_error(ErrorKind::usage);
    if (binding->is_lost() || scheduler->pass_over(*binding, error)) throw;
    if (batch.size() == 1) {
      batch.front()->error = error;
    } else {
      for (Submission*& event : batch) run_batch(executor, workspace, {&event, 1});
    }
    return;
  }
  std::ranges::transform(workspace.learnt_capacities, workspace.least_capacities,
                         workspace.learnt_capacities.begin(), std::ranges::max);
  if (!is_partly_rejected(batch)) return;
  const auto kept =
      std::partition(batch.begin(), batch.end(), std::mem_fn(&Submission::is_rejected));
  run_batch(executor, workspace, {batch.begin(), kept});
  run_batch(executor, workspace, {kept, batch.end()});
}

// What earlier events taught the chain must not keep out one that fits without it. Nor may it show
// in the buffers of one that is compared, if that can do without.
void Job::run_within_memory(Executor& executor, Workspace& workspace, Batch batch) {
  const auto run = [&](bool as_learnt) {
    workspace.least_capacities = workspace.learnt_capacities;
    if (!as_learnt) std::ranges::fill(workspace.least_capacities, 0);
    run_until_it_fits(executor, workspace, batch);
  };
  const bool is_compared = batch.front()->keep_steps;
  const bool has_learnt =
      std::ranges::any_of(workspace.learnt_capacities, [](u32 least) { return least != 0; });
  try {
    return run(!is_compared);
  } catch (const Error& error) {
    const ErrorKind curable = is_compared ? ErrorKind::kernel : ErrorKind::out_of_memory;
    if (error.kind() != curable || !has_learnt) throw;
  }
  run(is_compared);
}

void Job::run_until_it_fits(Executor& executor, Workspace& workspace, Batch batch) {
  while (!attempt(executor, workspace, batch)) {
    for (Submission* event : batch) ++event->outcome.reruns;
  }
}

SlotRequest Job::lay_out(Workspace& workspace, Batch batch, Fault fault) {
  ChainState& chain = scheduler->chain();
  const Runtime& runtime = *binding->runtime;
  const auto lock = chain.lock_users_code();
  chain.throw_if_stopped();
  EventLayout& layout = workspace.layout;
  layout.compute(chain.plan(),
                 {batch, workspace.least_capacities, inputs_stay_on_host(runtime, batch),
                  runtime.debug().guards, fault == Fault::overflow});
  SlotRequest request{chain.plan().name, layout.slot_bytes(), layout.ranges(), chain.plan().labels};
  const auto& conditions = batch.front()->configuration.conditions;
  if (binding->uploads_conditions) request.conditions = {conditions, &conditions->layout};
  return request;
}

// False if a capacity was too small.
bool Job::attempt(Executor& executor, Workspace& workspace, Batch batch) {
  const Runtime& runtime = *binding->runtime;
  runtime.watchdog().throw_if_failed();
  const Fault fault = std::exchange(batch.front()->fault, Fault::none);
  const Arena::Lease lease = runtime.arena().lease_slot(lay_out(workspace, batch, fault));
  executor.serve(executor.own_stream(), this);
  EventRecorder(scheduler->chain(), *binding, batch, workspace, lease, executor).record(fault);

  advance(EventStatus::submitted);
  while (!workspace.commands.empty()) executor.run_front(workspace.commands);
  const ErrorRecord record = executor.read_errors(lease.slot());
  lease.slot().constants_image = batch.front()->configuration.parameters;
  if (record.code != no_kernel_error) {
    enlarge(workspace, record);
    return false;
  }
  if (is_partly_rejected(batch)) return true;
  complete_downloads(workspace, runtime.host_pool(), executor);
  divide_downloads(scheduler->chain().plan(), workspace, batch);
  return true;
}

// Throws any error but an overflow that more capacity can cure.
void Job::enlarge(Workspace& workspace, const ErrorRecord& record) {
  const Runtime& runtime = *binding->runtime;
  const u32 id = record.values[0];
  const u32 needed = record.values[2];
  const bool is_overflow =
      record.code == capacity_exceeded && id < workspace.least_capacities.size();
  const auto size = is_overflow ? static_cast<u32>(workspace.layout.sizes().capacity({id})) : 0;
  if (!is_overflow || enlarged_capacity(size, needed) == size || needed <= size) {
    throw Error(ErrorKind::kernel, runtime.device().programs().describe(record));
  }
  workspace.least_capacities[id] = enlarged_capacity(size, needed);
  runtime.log().info(fmt::format(
      "the capacity {} of {} was too small; the event runs again with {}",
      scheduler->chain().plan().capacities[id].name, size, workspace.least_capacities[id]));
}

void Job::deliver(Workspace& workspace) {
  const DeviceInfo& device = binding->runtime->device().info();
  for (const auto& event : events) {
    event->outcome.backend = device.backend;
    event->outcome.device_id = device.id;
    if (!event->error) event->deliver();
  }
  scheduler->chain().accumulators().add(workspace.sums);
}

void Job::fail_all(const Error& error) {
  for (const auto& event : events) event->error = error;
}

void Job::advance(EventStatus status) {
  for (const auto& event : events) {
    if (event->completion->status() < status) event->completion->advance(status);
  }
}

void Job::conclude() noexcept {
  if (!is_claimed) return;
  scheduler->make_way(*this);
  for (const auto& event : events) event->completion->end(event->error, times_);
  scheduler->forget(*this);
}

void Job::reset() {
  events.clear();
  scheduler.reset();
  binding.reset();
  is_claimed = has_made_way = false;
}

}  // namespace gpureco::detail
