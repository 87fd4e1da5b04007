#include "Base/detail/exec/executor.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "Base/detail/exec/runtime.hpp"
#include "Base/detail/exec/stray_writes.hpp"

namespace gpureco::detail {
namespace {

constexpr std::string_view transfer_names[] = {"an upload", "a download", "a copy", "a fill"};
constexpr std::string_view checking = "a check for errors";

// A transfer's kind is also the index of its name and of its timer.
static_assert(static_cast<TimerId>(Command::Kind::write) == Timers::upload &&
              static_cast<TimerId>(Command::Kind::read) == Timers::download &&
              static_cast<TimerId>(Command::Kind::copy) == Timers::copy &&
              static_cast<TimerId>(Command::Kind::fill) == Timers::fill);

void enqueue_transfer(backend::Queue& queue, const Command& command) {
  backend::Memory& memory = command.place.region->memory(command.place.space);
  const auto [offset, bytes] = command.place.extent;
  switch (command.kind) {
    case Command::Kind::write:
      return queue.write(memory, offset, {command.host, bytes});
    case Command::Kind::read:
      return queue.read(memory, offset, {command.host, bytes});
    case Command::Kind::copy:
      return queue.copy(*command.source.region->data, command.source.extent.offset, memory, offset,
                        bytes);
    default:
      return queue.fill(memory, offset, bytes, command.pattern.bytes());
  }
}

}  // namespace

Place header_of(Region& slot, std::size_t bytes) {
  return {nullptr, &slot, Space::slot, {0, bytes}, {}};
}

Executor::Executor(Runtime& runtime)
    : runtime_(runtime), queue_(runtime.device().shared_from_this(), runtime.is_timed()) {}

void Executor::serve(unsigned stream, StartListener* listener) {
  stream_ = stream;
  queue_.serve(stream, listener);
}

unsigned Executor::own_stream() {
  if (!own_stream_) own_stream_ = runtime_.timers().next_stream_id();
  return *own_stream_;
}

Command Executor::take_front(CommandList& commands) {
  return commands.pop([&](std::shared_ptr<const void> object) { queue_.keep(std::move(object)); });
}

void Executor::run_front(CommandList& commands) {
  Command command = take_front(commands);
  if (command.kind != Command::Kind::launch) return transfer(command);
  std::vector<Place> guarded;
  while (!commands.empty() && commands.front().kind == Command::Kind::check_guard) {
    guarded.push_back(take_front(commands).place);
  }
  guarded.empty() ? launch(command) : launch_and_check(command, guarded);
}

void Executor::run_all(CommandList& commands) {
  while (!commands.empty()) run_front(commands);
  drain();
}

void Executor::transfer(const Command& command) {
  const auto kind = static_cast<TimerId>(command.kind);
  const Place& place = command.place;
  const bool is_header = place.buffer == nullptr && place.extent.end() == slot_header_bytes;
  if (command.kind == Command::Kind::fill && is_header) launches_ = 0;
  queue_.submit({&transfer_names[kind], kind, command.step, command.place.extent.bytes},
                [&](backend::Queue& queue) { enqueue_transfer(queue, command); });
  sync_if_debugging(transfer_names[kind]);
}

void Executor::launch(Command& command) {
  const LoadedKernel& kernel = *command.kernel;
  Region& slot = *command.place.region;
  command.arguments.header.sequence = slot.launches.fetch_add(1, std::memory_order_relaxed);
  const Region& permanent =
      command.source.region != nullptr ? *command.source.region : runtime_.arena().permanent();
  const std::size_t block_bytes = sizeof(LaunchHeader) + kernel.info->argument_count * sizeof(u64);
  queue_.submit({&kernel.label, kernel.timer, command.step}, [&](backend::Queue& queue) {
    queue_.note_launch_in(*slot.data);
    queue.launch({*kernel.program, kernel.index, command.shape, *slot.data, *permanent.data,
                  *slot.constants,
                  std::as_bytes(std::span(&command.arguments, 1)).first(block_bytes)});
  });
  ++launches_;
  sync_if_debugging(kernel.label);
}

void Executor::sync_if_debugging(std::string_view name) {
  if (!runtime_.debug().sync) return;
  drain();
  runtime_.log().debug(fmt::format("stream {}: {} is done", stream_, name));
}

// Other streams may be at work in a user's slot, so there only the guards tell anything.
void Executor::launch_and_check(Command& command, std::span<const Place> outputs) {
  const auto bytes = [](const HostBytes& host) { return std::span(host.data, host.size); };
  Region& slot = *command.place.region;
  const bool is_ours = slot.role == Region::Role::event;
  const HostBytes before = is_ours ? read_now(header_of(slot, slot.leased_bytes)) : HostBytes();
  launch(command);
  for (const Place& output : outputs) {
    Place guard = output;
    guard.extent = output.guard;
    check_guard(*command.kernel, output, bytes(read_now(guard)));
  }
  if (!is_ours) return;
  const HostBytes after = read_now(header_of(slot, slot.leased_bytes));
  check_rest_of_slot(*command.kernel, outputs, bytes(before), bytes(after));
}

HostBytes Executor::read_now(const Place& place) {
  HostBytes copy;
  try {
    copy = runtime_.host_pool().acquire(place.extent.bytes);
  } catch (...) {
    drain();
    throw;
  }
  // A read that the driver leaves out must not pass for one that an earlier event made.
  std::memset(copy.data, 0, std::min(copy.size, slot_header_bytes));
  queue_.keep(copy.owner);
  queue_.submit({&checking}, [&](backend::Queue& queue) {
    queue.read(*place.region->data, place.extent.offset, {copy.data, copy.size});
  });
  drain();
  return copy;
}

ErrorRecord Executor::read_errors(Region& slot, u32 least_launches) {
  // Other streams' kernels may be counting meanwhile, so the count is read only where it is needed.
  const bool checks_count = runtime_.proof_rules().is_on;
  const std::size_t bytes = checks_count ? sizeof(ErrorRecord) : offsetof(ErrorRecord, launches);
  ErrorRecord record{};
  std::memcpy(&record, read_now(header_of(slot, bytes)).data, bytes);
  if (slot.role == Region::Role::event) least_launches = launches_;
  const auto missing = static_cast<std::int32_t>(least_launches - record.launches);
  if (missing <= 0 || !checks_count) return record;
  throw runtime_.watchdog().fail(
      Error(ErrorKind::device, fmt::format("the device {} reported success for kernels that it did "
                                           "not run: {} left no trace, on stream {}",
                                           runtime_.device().info().name, missing, stream_)));
}

void Executor::clear_errors(Region& slot) {
  constexpr std::array<std::byte, sizeof(u32)> zeros{};
  queue_.submit({&checking}, [&](backend::Queue& queue) {
    queue.fill(*slot.data, 0, offsetof(ErrorRecord, launches), zeros);
  });
  drain();
}

std::optional<TimeSpan> Executor::finish(Times use) {
  std::vector<TimedCommand>& times = queue_.times();
  if (use == Times::dropped) times.clear();
  move_to_host_clock(times);
  std::erase_if(times, [](const TimedCommand& timed) { return timed.timer == no_timer; });
  std::optional<TimeSpan> span;
  if (!times.empty()) {
    span = {times.front().time.start, times.back().time.end};
    runtime_.timers().add(times, stream_);
    times.clear();
  }
  queue_.release();
  return span;
}

}  // namespace gpureco::detail
