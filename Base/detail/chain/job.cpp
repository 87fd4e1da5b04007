#include "Base/detail/chain/job.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "Base/detail/chain/chain_state.hpp"

namespace gpureco::detail {
namespace {

void move_into(const Delivery& delivery, Download& download) {
  if (download.bytes.size > delivery.memory.size) {
    throw Error(ErrorKind::out_of_memory,
                fmt::format("the destination of {} has room for {} elements, but the event has {}",
                            download.buffer->name, delivery.memory.size / download.type.size,
                            download.bytes.size / download.type.size));
  }
  const std::size_t size = download.bytes.size;
  if (size != 0) std::memcpy(delivery.memory.data, download.bytes.data, size);
  download.bytes = {delivery.memory.owner, delivery.memory.data, size};
}

}  // namespace

void Job::run(Executor& executor) noexcept {
  std::shared_ptr<Workspace> workspace;
  try {
    workspace = chain->workspace();
    run_within_memory(executor, *workspace);
  } catch (...) {
    error_ = current_error(ErrorKind::usage);
  }
  times_ = executor.finish();
  if (!chain->claim(*this, error_ ? std::span<const u32>() : workspace->least_capacities)) return;
  try {
    if (!error_) deliver(*workspace);
  } catch (...) {
    error_ = current_error(ErrorKind::usage);
  }
  // By the time the future is ready, the caller's memory is the caller's alone.
  request = {};
  deliveries.clear();
  output.reset();
}

// What earlier events taught the chain must not keep out one that fits without it.
void Job::run_within_memory(Executor& executor, Workspace& workspace) {
  const bool has_learnt =
      std::ranges::any_of(workspace.least_capacities, [](u32 least) { return least != 0; });
  try {
    return run_until_it_fits(executor, workspace);
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::out_of_memory || !has_learnt) throw;
  }
  std::ranges::fill(workspace.least_capacities, 0);
  run_until_it_fits(executor, workspace);
}

void Job::run_until_it_fits(Executor& executor, Workspace& workspace) {
  EventRequest asked = request;
  while (!attempt(executor, workspace, asked)) {
    asked.fault = Fault::none;
    ++reruns_;
  }
}

// False if a capacity was too small.
bool Job::attempt(Executor& executor, Workspace& workspace, const EventRequest& asked) {
  const Runtime& runtime = *binding->runtime;
  runtime.watchdog().throw_if_failed();
  const Arena::Lease lease = runtime.arena().lease_slot(chain->lay_out(*binding, asked, workspace));
  chain->record(*binding, asked, workspace, lease.slot());

  completion->advance(EventStatus::submitted);
  executor.serve(executor.own_stream(), this);
  while (!workspace.commands.empty()) executor.run_front(workspace.commands);
  const ErrorRecord record = executor.read_errors(lease.slot());
  lease.slot().constants_image = asked.parameters;
  if (record.code != no_kernel_error) {
    enlarge(workspace, record);
    return false;
  }
  complete_downloads(workspace, runtime.host_pool(), executor);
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
  runtime.log().info(
      fmt::format("the capacity {} of {} was too small; the event runs again with {}",
                  chain->plan().capacities[id].name, size, workspace.least_capacities[id]));
}

void Job::deliver(Workspace& workspace) {
  for (PendingDownload& pending : workspace.downloads) {
    Download& download = output->downloads.emplace_back(std::move(pending.download));
    const auto wanted = std::ranges::find(deliveries, download.buffer->index, &Delivery::buffer);
    if (wanted != deliveries.end() && download.step.empty()) move_into(*wanted, download);
  }
  output->backend = binding->runtime->device().info().backend;
  output->reruns = reruns_;
  output->has_steps = request.keep_steps;
}

void Job::conclude() noexcept {
  if (!is_claimed) return;
  chain->make_way();
  completion->end(error_, times_);
  chain->forget(*this);
}

void Job::reset() {
  request = {};
  deliveries.clear();
  completion.reset();
  output.reset();
  chain.reset();
  binding.reset();
  is_claimed = false;
  reruns_ = 0;
  error_.reset();
}

}  // namespace gpureco::detail
