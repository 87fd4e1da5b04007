#include "Base/detail/exec/runtime.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "Base/base_settings.hpp"
#include "Base/detail/exec/stream_state.hpp"
#include "Base/detail/util/shortage.hpp"
#include "Base/detail/util/text.hpp"

namespace gpureco::detail {
namespace {

ShapeStyle style_for(const Settings& settings, DeviceKind kind) {
  const std::string shape = settings.text(setting::launch_shape);
  // With one lane no pack reaches past a buffer's end, so a guard can tell every write there.
  const bool likes_lanes = kind == DeviceKind::cpu && !settings.flag(setting::debug_guards);
  if (shape == "auto") return likes_lanes ? ShapeStyle::cpu : ShapeStyle::gpu;
  return shape == "cpu" ? ShapeStyle::cpu : ShapeStyle::gpu;
}

FailurePolicy policy_for(const Settings& settings, bool is_host) {
  const std::string policy = settings.text(setting::on_failure);
  if (policy == "skip") return FailurePolicy::skip;
  return policy == "fallback" && !is_host ? FailurePolicy::fallback : FailurePolicy::fail;
}

}  // namespace

Fault fault_of(const Settings& settings) {
  const std::string fault = settings.text(setting::inject_fault);
  if (fault == "hang") return Fault::hang;
  if (fault == "device-error") return Fault::device_error;
  return fault == "overflow" ? Fault::overflow : Fault::none;
}

Settings settings_for_host(Settings settings, const BackendRegistry& registry) {
  const std::string host = host_backend_name(registry);
  if (host.empty()) throw Error(ErrorKind::no_device, "no backend runs on the host");
  for (const Setting& reset : {setting::device, setting::gpu_only, setting::inject_fault,
                               setting::launch_shape, setting::proof}) {
    settings.set(reset.key, reset.preset);
  }
  settings.set(setting::memory_initial.key, "0");
  settings.set(setting::backend.key, host);
  return settings;
}

std::shared_ptr<Runtime> Runtime::start(const Parts& parts) {
  auto runtime = std::make_shared<Runtime>(parts);
  if (fault_of(parts.settings) == Fault::hang) {
    const Module* endless = parts.registry.endless_module();
    if (endless == nullptr) {
      throw Error(ErrorKind::settings,
                  "inject_fault = hang needs a registry with an endless module");
    }
    runtime->kernels_.of(*endless);
  }
  runtime->watchdog().listen(runtime);
  return runtime;
}

std::shared_ptr<Runtime> Runtime::start_on_host(const Parts& parts) try {
  const auto survey = std::make_shared<Survey>(parts.registry, parts.settings);
  const DeviceChoice choice = survey->choose({}, parts.log);
  const DeviceInfo& host = choice.devices.front();
  const auto device = std::make_shared<Device>(survey, host, choice.reason_for(host), parts.log);
  return start(parts.on(std::make_shared<Arena>(device, parts.settings)));
} catch (const std::bad_alloc&) {
  throw no_memory_for("opening a device");
}

// With the same completions, so that the user's Event handles still belong to it.
std::shared_ptr<Runtime> Runtime::open_again() const {
  const Device& old = device();
  const auto fresh = std::make_shared<Device>(old.survey(), old.info(), old.choice(), log(),
                                              old.completions().shared_from_this());
  Parts parts = parts_.on(std::make_shared<Arena>(fresh, old.survey()->settings()));
  parts.settings.set(setting::proof.key, "again");
  return start(parts);
}

Runtime::Runtime(Parts parts)
    : parts_(std::move(parts)),
      is_timed_(settings().text(setting::timers) != "off"),
      debug_{settings().flag(setting::debug_sync), settings().flag(setting::debug_poison),
             settings().flag(setting::debug_guards)},
      policy_(policy_for(settings(), device().is_host())),
      proof_rules_(detail::proof_rules(settings(), device().info(), device().is_host())),
      kernels_(device().programs(), timers(), settings(),
               style_for(settings(), device().info().kind)),
      workers_(*this, static_cast<std::size_t>(settings().integer(setting::streams))) {}

std::shared_ptr<Heap> Runtime::make_slot(std::string_view name) {
  throw_if_ended();
  return std::make_shared<Heap>(parts_.arena, arena().add_slot(name), debug_);
}

BufferRange Runtime::upload_permanent(std::string_view name, std::span<const std::byte> bytes) try {
  // The size of an element is not known here, so the padding is that of the widest lanes.
  constexpr std::size_t lane_bytes = sizeof(u64);
  const auto heap = std::make_shared<Heap>(parts_.arena, arena().permanent(), debug_);
  BufferRange range = heap->allocate(name, Space::permanent,
                                     round_up(bytes.size(), lane_bytes) / lane_bytes, lane_bytes);
  arena().upload_permanent(range.state->offset, bytes);
  range.bytes = bytes.size();
  return range;
} catch (const std::bad_alloc&) {
  throw no_memory_for(fmt::format("a copy of {}, which has {}", name, format_bytes(bytes.size())));
}

std::shared_ptr<StreamState> Runtime::fork() {
  throw_if_inherited();
  const std::lock_guard lock(mutex_);
  throw_if_ended();
  if (spare_streams_.empty()) {
    return streams_.emplace_back(
        std::make_shared<StreamState>(shared_from_this(), timers().next_stream_id()));
  }
  std::shared_ptr<StreamState> stream = std::move(spare_streams_.back());
  spare_streams_.pop_back();
  return stream;
}

void Runtime::recycle(std::shared_ptr<StreamState> stream) {
  const std::lock_guard lock(mutex_);
  if (!has_ended_) spare_streams_.push_back(std::move(stream));
}

void Runtime::note_stream_failure(const Error& error) {
  const std::lock_guard lock(mutex_);
  if (!stream_failure_) stream_failure_ = error;
}

std::optional<Error> Runtime::take_stream_failure() {
  const std::lock_guard lock(mutex_);
  return std::exchange(stream_failure_, std::nullopt);
}

std::shared_ptr<Runtime> Runtime::reference() {
  const std::lock_guard lock(starting_reference_);
  if (reference_) return reference_;
  Settings plain = settings_for_host(settings(), parts_.registry);
  for (const Setting& reset : {setting::memory_limit, setting::debug_guards, setting::debug_sync})
    plain.set(reset.key, reset.preset);
  plain.set(setting::timeout_ms.key, "0");
  if (proof_rules_.cross_check == 0) plain.set(setting::threads.key, "1");
  if (device().is_host() && kernels_.style() == ShapeStyle::cpu)
    plain.set(setting::launch_shape.key, "gpu");
  return reference_ =
             start_on_host({plain, {}, parts_.registry, nullptr, std::make_shared<Timers>(0)});
}

std::vector<std::shared_ptr<StreamState>> Runtime::streams() {
  const std::lock_guard lock(mutex_);
  return streams_;
}

bool Runtime::synchronize(std::span<const Event> others, Deadline deadline,
                          const std::stop_token& stop) {
  std::vector<Event> of_streams;
  for (const auto& stream : streams()) of_streams.push_back(stream->unfinished());
  const auto ends = [&](const Event& handle) { return wait_for_end(handle, deadline, stop); };
  if (!std::ranges::all_of(others, ends) || !std::ranges::all_of(of_streams, ends)) return false;
  if (const auto failure = take_stream_failure()) throw Error(*failure);
  if (watchdog().has_failed()) wait_all(of_streams);  // Their workers may not have noticed yet.
  return true;
}

void Runtime::end_work(const Error& reason) {
  const std::lock_guard ending(ending_);
  if (has_ended_) return;
  refusal_ = reason;
  has_ended_ = true;
  for (const auto& stream : streams()) stream->unfinished();  // Checks for kernels' errors.
  workers_.stop();
  watchdog().await_listeners();  // One of them may be starting a stand-in.
  const Error of_waiting = watchdog().failure().value_or(
      Error(ErrorKind::cancelled, "the Reconstruction ended while this work waited for an event"));
  for (const auto& stream : streams()) stream->close(of_waiting);

  std::vector<std::shared_ptr<StreamState>> ended_streams;
  const std::lock_guard lock(mutex_);
  ended_streams.swap(streams_);
  spare_streams_.clear();
}

bool Runtime::is_beyond_help() const {
  return device().is_abandoned() || !workers_.have_all_ended();
}

void Runtime::throw_if_ended() const {
  throw_if_inherited();
  if (has_ended_) throw Error(*refusal_);
}

void Runtime::device_failed(const Error& error) {
  for (const auto& stream : streams()) stream->abort(error);
}

}  // namespace gpureco::detail
