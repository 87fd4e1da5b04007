#include "Base/detail/chain/event_recorder.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace gpureco::detail {
namespace {

using BufferRole = PlannedBuffer::Role;

/// Above this, a second wait costs less than downloading a buffer's unused capacity.
constexpr std::size_t most_blind_download = 256 << 10;

/// The offset by which kernels on the host reach `data` from a region.
std::size_t distance_from(const Region& region, const std::byte* data) {
  return reinterpret_cast<std::uintptr_t>(data) -
         reinterpret_cast<std::uintptr_t>(region.data->host_address());
}

}  // namespace

bool inputs_stay_on_host(const Runtime& runtime, Batch batch) {
  return batch.size() == 1 && runtime.arena().addresses_host();
}

EventRecorder::EventRecorder(ChainState& chain, const ChainBinding& binding, Batch batch,
                             Workspace& workspace, const Arena::Lease& lease, Executor& executor)
    : chain_(chain),
      plan_(chain.plan()),
      binding_(binding),
      runtime_(*binding.runtime),
      batch_(batch),
      configuration_(batch.front()->configuration),
      parameters_(*configuration_.parameters),
      workspace_(workspace),
      commands_(workspace.commands),
      slot_(lease.slot()),
      conditions_(lease.conditions()),
      executor_(executor) {}

void EventRecorder::record(Fault fault) {
  static constexpr std::string_view building = "the build of a module";
  workspace_.begin_attempt();
  commands_.set_step(no_timer);
  if (conditions_ != nullptr) configuration_.conditions->upload(*conditions_, commands_, executor_);
  for (record_once(fault); unbuilt_ != nullptr; record_once(fault)) {
    const WatchedCall call(runtime_.watchdog(), building);
    runtime_.kernels().of(*std::exchange(unbuilt_, nullptr));
    workspace_.begin_attempt();
  }
}

void EventRecorder::record_once(Fault fault) {
  for (Submission* event : batch_) {
    event->outcome.rejected_by.clear();
    event->outcome.rejection.clear();
  }
  record_start();
  record_fault(fault);
  try {
    for (step_ = 0; step_ < plan_.steps.size(); ++step_) {
      record_step();
      if (std::ranges::any_of(batch_, &Submission::is_rejected)) break;
      end_step();
    }
    record_results();
  } catch (const Interruption&) {
    commands_.set_step(no_timer);
  }
}

void EventRecorder::record_start() {
  commands_.fill(header_of(slot_), std::byte{0});
  if (slot_.constants_image != configuration_.parameters) {
    slot_.constants_image = nullptr;
    const std::vector<std::byte>& image = parameters_.constants;
    commands_.write(
        {nullptr, &slot_, Space::constant, {0, image.size()}, {}},
        {configuration_.parameters, const_cast<std::byte*>(image.data()), image.size()});
  }
  commands_.keep(configuration_.conditions);
  for (u32 i = 0; i < plan_.buffers.size(); ++i) {
    if (plan_.buffers[i].role == BufferRole::input) record_input(i);
    if (plan_.buffers[i].role == BufferRole::event_starts) record_starts(i);
  }
}

void EventRecorder::record_input(u32 index) {
  if (const HostBytes* input = on_host(index)) return commands_.keep(input->owner);
  Place rest = whole(index);
  for (const Submission* event : batch_) {
    const HostBytes& input = event->inputs[plan_.buffers[index].input];
    commands_.write(rest, input);
    rest.extent = {rest.extent.offset + input.size, rest.extent.bytes - input.size};
  }
}

void EventRecorder::record_starts(u32 index) {
  const auto starts = workspace_.layout.starts(plan_.buffers[index].input);
  if (!std::in_range<u32>(starts.back())) {
    throw Error(ErrorKind::input, fmt::format("the {} cannot count {} elements in 32 bits",
                                              plan_.buffers[index].state->name, starts.back()));
  }
  HostBytes words = runtime_.host_pool().acquire(starts.size() * sizeof(u32));
  std::ranges::copy(starts, reinterpret_cast<u32*>(words.data));
  commands_.write(whole(index), std::move(words));
}

void EventRecorder::record_fault(Fault fault) {
  Place place = header_of(slot_);
  if (fault == Fault::device_error) {
    place.extent.offset = slot_.data_bytes;
    commands_.fill(place, std::byte{0});
  } else if (fault == Fault::hang) {
    const Module& endless = *runtime_.parts().registry.endless_module();
    const BufferRange any_buffer;
    const Argument zero_word{&any_buffer};
    place.extent.offset = sizeof(ErrorRecord);
    commands_.launch(runtime_.kernels().of(endless).front(), {endless, 0, 1, {&zero_word, 1}},
                     {&place, 1});
  }
}

void EventRecorder::record_step() {
  const bool is_off = std::ranges::count(parameters_.steps_off, step_name()) != 0;
  prepare_new_buffers(is_off);
  commands_.set_step(binding_.step_timers[step_]);
  Step step(*this);
  std::unique_lock lock = chain_.lock_users_code();
  users_code_ = &lock;
  const std::shared_ptr<const Processor> processor = chain_.processor(step_);
  is_off ? processor->bypass(step) : processor->enqueue(step);
  commands_.set_step(no_timer);
}

void EventRecorder::prepare_new_buffers(bool is_off) {
  const DebugOptions debug = runtime_.debug();
  for (u32 i = 0; i < plan_.buffers.size(); ++i) {
    const PlannedBuffer& buffer = plan_.buffers[i];
    if (buffer.first_step != step_ || buffer.is_submitted()) continue;
    const bool is_zeroed = is_off || buffer.role == BufferRole::accumulator;
    // What a kernel leaves unwritten must not compare as an earlier event left it.
    const bool is_poisoned = debug.poison || (buffer.is_compared && batch_.front()->keep_steps);
    if (!is_zeroed && !is_poisoned && !debug.guards) continue;
    Place place = whole(i);
    place.extent = workspace_.layout.ranges()[i].extent;
    if (is_zeroed || is_poisoned) commands_.fill(place, is_zeroed ? std::byte{0} : poison_byte);
    place.extent = place.guard;
    commands_.fill(place, guard_byte);
  }
}

void EventRecorder::end_step() {
  for (u32 i = 0; batch_.front()->keep_steps && i < plan_.buffers.size(); ++i) {
    const PlannedBuffer& buffer = plan_.buffers[i];
    // Until its counter exists, nobody knows which of a buffer's elements mean anything.
    const bool has_length =
        !buffer.counter || plan_.buffers[buffer.counter->buffer].first_step <= step_;
    if (buffer.is_compared && buffer.writers.test(step_) && has_length)
      record_download(i, step_name());
  }
  for (u32 i = 0; runtime_.debug().poison && i < plan_.buffers.size(); ++i) {
    if (plan_.buffers[i].last_step == step_ && on_host(i) == nullptr)
      commands_.fill(whole(i), poison_byte);
  }
}

void EventRecorder::record_results() {
  // A batch of which only some are rejected runs again, in two parts.
  if (step_ < plan_.steps.size() && !std::ranges::all_of(batch_, &Submission::is_rejected)) return;
  const auto is_finished = [&](u32 index) {
    return step_ == plan_.steps.size() || (plan_.buffers[index].writers >> step_).none();
  };
  for (u32 i = 0; i < plan_.buffers.size(); ++i) {
    const PlannedBuffer& buffer = plan_.buffers[i];
    if (buffer.role == BufferRole::accumulator) record_download(i, {});
    if (!buffer.is_downloaded) continue;
    if (is_finished(i) && (!buffer.counter || is_finished(buffer.counter->buffer))) {
      record_download(i, {});
    } else {
      workspace_.downloads.push_back({{buffer.state, buffer.type}});
    }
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
    const auto [counters, offset, is_starts] = *buffer.counter;
    pending.counter = host.acquire((is_starts ? batch_.size() + 1 : 1) * sizeof(u32));
    commands_.read(
        slot_place({plan_.buffers[counters].state, offset, pending.counter.size}, counters),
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

std::span<const std::byte> EventRecorder::read_now(const BufferRange& range) {
  const Place from = place(range, false);
  if (const HostBytes* input = on_host(range.state->index))
    return {input->data + range.offset, from.extent.bytes};
  if (unbuilt_ != nullptr) throw Interruption();
  users_code_->unlock();
  const HostBytes& value =
      workspace_.reads.emplace_back(runtime_.host_pool().acquire(from.extent.bytes));
  commands_.read(from, value);
  while (!commands_.empty()) executor_.run_front(commands_);
  const ErrorRecord record = executor_.read_errors(slot_);
  users_code_->lock();
  chain_.throw_if_stopped();
  if (record.code != no_kernel_error) throw Interruption();
  return {value.data, value.size};
}

Place EventRecorder::whole(u32 index) const {
  return slot_place({plan_.buffers[index].state}, index);
}

Place EventRecorder::slot_place(const BufferRange& range, u32 index) const {
  const EventLayout& layout = workspace_.layout;
  const HostBytes* input = on_host(index);
  const std::size_t offset = input != nullptr && input->size != 0
                                 ? distance_from(slot_, input->data)
                                 : layout.ranges()[index].extent.offset;
  return place_of(range, slot_, offset, layout.footprint_of(index),
                  runtime_.debug().guards && !plan_.buffers[index].is_submitted());
}

Place EventRecorder::permanent_place(const BufferRange& range, u32 index) const {
  const ConditionSet& conditions = *configuration_.conditions;
  const HostBytes& data = conditions.data[index];
  if (conditions_ != nullptr) {
    return place_of(range, *conditions_, conditions.layout[index].extent.offset, {data.size},
                    false);
  }
  if (!plan_.permanents[index].is_condition)
    return held_place(binding_.permanents[index], runtime_.arena());
  Region& base = runtime_.arena().permanent();
  return place_of(range, base, distance_from(base, data.data), {data.size}, false);
}

Place EventRecorder::place(const BufferRange& range, bool is_written) const {
  const u32 index = plan_.index_of(range);
  const BufferState& buffer = *range.state;
  if (buffer.space == Space::constant) {
    return place_of(range, slot_, buffer.offset, buffer.footprint, false);
  }
  if (buffer.space == Space::permanent) return permanent_place(range, index);
  check_use(index, is_written);
  return slot_place(range, index);
}

void EventRecorder::check_use(u32 index, bool is_written) const {
  const PlannedBuffer& buffer = plan_.buffers[index];
  const bool is_alive = buffer.first_step <= step_ && step_ <= buffer.last_step;
  if (is_written ? buffer.writers.test(step_) : is_alive) return;
  throw Error(ErrorKind::usage,
              fmt::format("the step {} {} the buffer {}, but did not declare that with Plan::{}",
                          step_name(), is_written ? "writes" : "reads", buffer.state->name,
                          is_written ? "update" : "input"));
}

const HostBytes* EventRecorder::on_host(u32 index) const {
  const PlannedBuffer& buffer = plan_.buffers[index];
  if (buffer.role != BufferRole::input || !inputs_stay_on_host(runtime_, batch_)) return nullptr;
  return &batch_.front()->inputs[buffer.input];
}

}  // namespace gpureco::detail
