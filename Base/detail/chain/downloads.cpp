#include "Base/detail/chain/downloads.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace gpureco::detail {
namespace {

std::span<const u32> words_of(const HostBytes& bytes) {
  return {reinterpret_cast<const u32*>(bytes.data), bytes.size / sizeof(u32)};
}

std::size_t used_bytes(const PendingDownload& pending) {
  const u32 count = words_of(pending.counter).back();
  const std::size_t bytes = count * pending.download.type.size;
  if (bytes <= pending.place.extent.bytes) return bytes;
  if (!pending.download.step.empty()) return pending.place.extent.bytes;
  throw Error(ErrorKind::kernel,
              fmt::format("the counter of the buffer {} says {}, but it has room for {} elements, "
                          "and no kernel asked whether they fit",
                          pending.download.buffer->name, count,
                          pending.place.extent.bytes / pending.download.type.size));
}

/// An event's first element, and the one after its last.
std::pair<std::size_t, std::size_t> range_of_event(const ChainPlan& plan, const EventLayout& layout,
                                                   const PendingDownload& pending,
                                                   std::size_t event) {
  const Download& all = pending.download;
  const PlannedBuffer& buffer = plan.buffers[all.buffer->index];
  const std::size_t count = all.bytes.size / all.type.size;
  const bool is_result = all.step.empty() && pending.place.region != nullptr;
  if (is_result && buffer.counter && buffer.counter->is_starts) {
    const std::span<const u32> starts = words_of(pending.counter);
    if (starts[event] <= starts[event + 1] && starts[event + 1] <= count)
      return {starts[event], starts[event + 1]};
    throw Error(ErrorKind::kernel,
                fmt::format("the used ranges of the buffer {} are out of order: one goes from {} "
                            "to {}, of {} elements",
                            all.buffer->name, starts[event], starts[event + 1], count));
  }
  if (!is_result || layout.sizes().events() == 1) return {0, count};
  const Share& share = ChainPlan::share_of(buffer);
  if (share.kind == Share::per_event) return {share.each * event, share.each * (event + 1)};
  const auto starts = layout.starts(plan.input_named(share.input));
  return {share.each * starts[event], share.each * starts[event + 1]};
}

}  // namespace

void complete_downloads(Workspace& workspace, HostPool& host, Executor& executor) {
  for (PendingDownload& pending : workspace.downloads) {
    if (pending.counter.size == 0) continue;
    HostBytes& bytes = pending.download.bytes;
    pending.place.extent.bytes = used_bytes(pending);
    if (bytes.data == nullptr) {
      bytes = host.acquire(pending.place.extent.bytes);
      workspace.commands.read(pending.place, bytes);
    }
    bytes.size = pending.place.extent.bytes;
  }
  executor.run_all(workspace.commands);
}

void divide_downloads(const ChainPlan& plan, Workspace& workspace, Batch batch) {
  const auto is_sum = [&](const PendingDownload& pending) {
    return plan.buffers[pending.download.buffer->index].role == PlannedBuffer::Role::accumulator;
  };
  for (std::size_t event = 0; event < batch.size(); ++event) {
    EventOutput& outcome = batch[event]->outcome;
    outcome.downloads.clear();
    outcome.batch_size = batch.size();
    for (const PendingDownload& pending : workspace.downloads) {
      if (is_sum(pending)) continue;
      const auto [first, end] = range_of_event(plan, workspace.layout, pending, event);
      Download& part = outcome.downloads.emplace_back(pending.download);
      part.bytes.data += first * part.type.size;
      part.bytes.size = (end - first) * part.type.size;
    }
    batch[event]->check_deliveries();
  }
  for (const PendingDownload& pending : workspace.downloads) {
    if (is_sum(pending)) workspace.sums.push_back({pending.download, batch.size()});
  }
}

}  // namespace gpureco::detail
