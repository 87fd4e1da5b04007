#include "Base/detail/chain/event_recorder.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <utility>

namespace gpureco::detail {
namespace {

/// Above this, a second wait costs less than downloading a buffer's unused capacity.
constexpr std::size_t most_blind_download = 256 << 10;

std::size_t used_bytes(const PendingDownload& pending) {
  u32 count = 0;
  std::memcpy(&count, pending.counter.data, sizeof count);
  const std::size_t bytes = count * pending.download.type.size;
  if (bytes <= pending.place.extent.bytes) return bytes;
  if (!pending.download.step.empty()) return pending.place.extent.bytes;
  throw Error(ErrorKind::kernel,
              fmt::format("the counter of the buffer {} says {}, but it has room for {} elements, "
                          "and no kernel asked whether they fit",
                          pending.download.buffer->name, count,
                          pending.place.extent.bytes / pending.download.type.size));
}

}  // namespace

EventRecorder::EventRecorder(const ChainPlan& plan, const ChainBinding& binding,
                             const EventRequest& request, Workspace& workspace, Region& slot)
    : plan_(plan),
      binding_(binding),
      runtime_(*binding.runtime),
      request_(request),
      workspace_(workspace),
      commands_(workspace.commands),
      slot_(slot),
      input_stays_on_host_(runtime_.arena().addresses_host()) {}

void EventRecorder::record(const RunStep& run_step) {
  static constexpr std::string_view building = "the build of a module";
  for (record_once(run_step); unbuilt_ != nullptr; record_once(run_step)) {
    const WatchedCall call(runtime_.watchdog(), building);
    runtime_.kernels().of(*std::exchange(unbuilt_, nullptr));
  }
}

void EventRecorder::record_once(const RunStep& run_step) {
  workspace_.reset();
  commands_.set_step(no_timer);
  record_start();
  record_fault();
  for (step_ = 0; step_ < plan_.steps.size(); ++step_) record_step(run_step);
  for (u32 i = 0; i < plan_.buffers.size(); ++i) {
    if (plan_.buffers[i].is_downloaded) record_download(i, {});
  }
}

void EventRecorder::record_start() {
  commands_.fill(header_of(slot_), std::byte{0});
  if (slot_.constants_image != request_.parameters) {
    slot_.constants_image = nullptr;
    const std::vector<std::byte>& image = request_.parameters->constants;
    commands_.write({nullptr, &slot_, Space::constant, {0, image.size()}, {}},
                    {request_.parameters, const_cast<std::byte*>(image.data()), image.size()});
  }
  if (!input_stays_on_host_) commands_.write(whole(input_index), request_.input);
  commands_.keep(request_.input.owner);
}

void EventRecorder::record_fault() {
  Place place = header_of(slot_);
  if (request_.fault == Fault::device_error) {
    place.extent.offset = slot_.data_bytes;
    commands_.fill(place, std::byte{0});
  } else if (request_.fault == Fault::hang) {
    const Module& endless = *runtime_.parts().registry.endless_module();
    const BufferRange any_buffer;
    const Argument zero_word{&any_buffer};
    place.extent.offset = sizeof(ErrorRecord);
    commands_.launch(runtime_.kernels().of(endless).front(), {endless, 0, 1, {&zero_word, 1}},
                     {&place, 1});
  }
}

void EventRecorder::record_step(const RunStep& run_step) {
  const bool is_off = request_.parameters->switched_off.test(step_);
  prepare_new_buffers(is_off);
  commands_.set_step(binding_.step_timers[step_]);
  Step step(*this);
  run_step(step_, is_off, step);
  commands_.set_step(no_timer);
  end_step();
}

void EventRecorder::prepare_new_buffers(bool is_off) {
  const DebugOptions debug = runtime_.debug();
  if (!is_off && !debug.poison && !debug.guards) return;
  for (u32 i = input_index + 1; i < plan_.buffers.size(); ++i) {
    if (plan_.buffers[i].first_step != step_) continue;
    Place place = whole(i);
    place.extent = workspace_.layout.ranges()[i].extent;
    if (is_off || debug.poison) commands_.fill(place, is_off ? std::byte{0} : poison_byte);
    place.extent = place.guard;
    commands_.fill(place, guard_byte);
  }
}

void EventRecorder::end_step() {
  if (!request_.keep_steps && !runtime_.debug().poison) return;
  for (u32 i = 0; request_.keep_steps && i < plan_.buffers.size(); ++i) {
    const PlannedBuffer& buffer = plan_.buffers[i];
    // Until its counter exists, nobody knows which of a buffer's elements mean anything.
    const bool has_length =
        !buffer.counter || plan_.buffers[buffer.counter->buffer].first_step <= step_;
    if (buffer.is_compared && buffer.writers.test(step_) && has_length) {
      record_download(i, plan_.steps[step_]);
    }
  }
  for (u32 i = 0; runtime_.debug().poison && i < plan_.buffers.size(); ++i) {
    const Place place = whole(i);
    if (plan_.buffers[i].last_step == step_ && !is_on_host(place))
      commands_.fill(place, poison_byte);
  }
}

void EventRecorder::record_download(u32 index, std::string_view step) {
  const PlannedBuffer& buffer = plan_.buffers[index];
  HostPool& host = runtime_.host_pool();
  PendingDownload& pending = workspace_.downloads.emplace_back();
  pending.download = {buffer.state, buffer.type, {}, std::string(step)};
  pending.place = whole(index);
  if (buffer.used_count) {
    const std::size_t used = workspace_.layout.used_count(index);
    pending.place = slot_place(BufferRange{buffer.state}.sub(0, used, buffer.type.size), index);
  } else if (buffer.counter) {
    const auto [counters, offset] = *buffer.counter;
    pending.counter = host.acquire(sizeof(u32));
    commands_.read(slot_place({plan_.buffers[counters].state, offset, sizeof(u32)}, counters),
                   pending.counter);
  }
  const bool waiting_is_free = runtime_.device().limits().runs_inline;
  const bool is_left = buffer.counter && step.empty() &&
                       (waiting_is_free || pending.place.extent.bytes > most_blind_download);
  if (!is_left) {
    pending.download.bytes = host.acquire(pending.place.extent.bytes);
    commands_.read(pending.place, pending.download.bytes);
  }
}

Place EventRecorder::whole(u32 index) const {
  return slot_place({plan_.buffers[index].state}, index);
}

Place EventRecorder::slot_place(const BufferRange& range, u32 index) const {
  const EventLayout& layout = workspace_.layout;
  std::size_t offset = layout.ranges()[index].extent.offset;
  if (index == input_index && input_stays_on_host_ && request_.input.size != 0) {
    offset = reinterpret_cast<std::uintptr_t>(request_.input.data) -
             reinterpret_cast<std::uintptr_t>(slot_.data->host_address());
  }
  return place_of(range, slot_, offset, layout.footprint_of(index),
                  runtime_.debug().guards && index != input_index);
}

Place EventRecorder::place(const BufferRange& range, bool is_written) const {
  const u32 index = plan_.index_of(range);
  const BufferState& buffer = *range.state;
  if (buffer.space == Space::constant) {
    return place_of(range, slot_, buffer.offset, buffer.footprint, false);
  }
  if (buffer.space == Space::permanent)
    return held_place(binding_.permanents[index], runtime_.arena());
  check_use(index, is_written);
  return slot_place(range, index);
}

void EventRecorder::check_use(u32 index, bool is_written) const {
  const PlannedBuffer& buffer = plan_.buffers[index];
  const bool is_alive = buffer.first_step <= step_ && step_ <= buffer.last_step;
  if (is_written ? buffer.writers.test(step_) : is_alive) return;
  throw Error(ErrorKind::usage,
              fmt::format("the step {} {} the buffer {}, but did not declare that with Plan::{}",
                          plan_.steps[step_], is_written ? "writes" : "reads", buffer.state->name,
                          is_written ? "update" : "input"));
}

bool EventRecorder::is_on_host(const Place& place) const {
  return input_stays_on_host_ && place.buffer == plan_.buffers[input_index].state.get();
}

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

}  // namespace gpureco::detail
