#include "Base/detail/exec/runtime.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "Base/base_settings.hpp"
#include "Base/detail/exec/proof.hpp"
#include "Base/detail/exec/stream_state.hpp"
#include "Base/detail/util/shortage.hpp"
#include "Base/detail/util/text.hpp"

namespace gpureco::detail {
namespace {

Runtime::Parts completed(Runtime::Parts parts, const PassedOver& passed_over) {
  if (parts.arena) {
    parts.arena->device().share(parts.registry, parts.settings, parts.log);
  } else {
    const auto device =
        std::make_shared<Device>(parts.registry, parts.settings, passed_over, parts.log);
    parts.arena = std::make_shared<Arena>(device, parts.settings);
    parts.log.info(device->choice());
  }
  if (!parts.timers) {
    const bool traces = parts.settings.text(setting::timers) == "trace";
    parts.timers = std::make_shared<Timers>(
        traces ? static_cast<std::size_t>(parts.settings.integer(setting::trace_limit)) : 0);
  }
  return parts;
}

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

Fault fault_of(const Settings& settings) {
  const std::string fault = settings.text(setting::inject_fault);
  if (fault == "hang") return Fault::hang;
  if (fault == "device-error") return Fault::device_error;
  return fault == "overflow" ? Fault::overflow : Fault::none;
}

/// The same physics and limits, with nothing that asks for the failed device or its kind.
Settings fallback_settings(Settings settings, const std::string& host_backend) {
  for (const Setting& reset : {setting::device, setting::gpu_only, setting::inject_fault,
                               setting::launch_shape, setting::proof}) {
    settings.set(reset.key, reset.preset);
  }
  settings.set(setting::memory_initial.key, "0");
  settings.set(setting::backend.key, host_backend);
  return settings;
}

/// The device of another Reconstruction has had its self-test, if it was to have one.
std::shared_ptr<Runtime> on_proven_device(const Runtime::Parts& parts) {
  for (PassedOver passed_over;;) {
    auto runtime = std::make_shared<Runtime>(completed(parts, passed_over));
    if (parts.arena || !runtime->proof_rules().tests_at_start) return runtime;
    try {
      Executor executor(*runtime);
      run_self_test(*runtime, executor);
      return runtime;
    } catch (const Error& error) {
      if (!runtime->proof_rules().may_be_replaced) throw;
      parts.log.warning(passed_over.add(runtime->device().info(), error.what()));
    }
  }
}

}  // namespace

std::shared_ptr<Runtime> Runtime::start(const Parts& parts) try {
  auto runtime = on_proven_device(parts);
  if (runtime->fault_ == Fault::hang) {
    const Module* endless = runtime->parts_.registry.endless_module();
    if (endless == nullptr) {
      throw Error(ErrorKind::settings,
                  "inject_fault = hang needs a registry with an endless module");
    }
    runtime->kernels_.of(*endless);
  }
  runtime->watchdog().listen(runtime);
  return runtime;
} catch (const std::bad_alloc&) {
  throw no_memory_for("opening a device");
}

Runtime::Runtime(Parts parts)
    : parts_(std::move(parts)),
      is_timed_(settings().text(setting::timers) != "off"),
      debug_{settings().flag(setting::debug_sync), settings().flag(setting::debug_poison),
             settings().flag(setting::debug_guards)},
      policy_(policy_for(settings(), device().is_host())),
      proof_rules_(detail::proof_rules(settings(), device().info(), device().is_host())),
      fault_(fault_of(settings())),
      kernels_(device().programs(), timers(), settings(),
               style_for(settings(), device().info().kind)),
      workers_(*this, static_cast<std::size_t>(settings().integer(setting::streams))),
      tables_(parts_.registry.settings_tables()) {}

std::shared_ptr<Heap> Runtime::make_slot(std::string_view name) {
  throw_if_finalized();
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
  throw_if_finalized();
  if (spare_streams_.empty()) {
    return streams_.emplace_back(
        std::make_shared<StreamState>(shared_from_this(), next_stream_id()));
  }
  std::shared_ptr<StreamState> stream = std::move(spare_streams_.back());
  spare_streams_.pop_back();
  return stream;
}

void Runtime::recycle(std::shared_ptr<StreamState> stream) {
  const std::lock_guard lock(mutex_);
  if (!is_finalized_) spare_streams_.push_back(std::move(stream));
}

void Runtime::note_stream_failure(const Error& error) {
  const std::lock_guard lock(mutex_);
  if (!stream_failure_) stream_failure_ = error;
}

std::string Runtime::add_chain(const std::shared_ptr<EventSource>& chain, std::string_view name,
                               SettingsTable table) {
  throw_if_inherited();
  const std::lock_guard lock(mutex_);
  throw_if_finalized();
  const auto is_same = [&](SettingsTable known) {
    return known.data() == table.data() && known.size() == table.size();
  };
  if (std::ranges::none_of(tables_, is_same)) tables_.push_back(table);
  check_keys(settings(), tables_, false);
  std::string unique(name);
  const auto is_taken = [&](const auto& known) { return known.first == unique; };
  for (int number = 2; std::ranges::any_of(chains_, is_taken); ++number) {
    unique = std::string(name) + "#" + std::to_string(number);
  }
  return chains_.emplace_back(unique, chain).first;
}

void Runtime::remove_chain(const EventSource& chain) {
  const std::lock_guard lock(mutex_);
  std::erase_if(chains_, [&](const auto& known) { return known.second.get() == &chain; });
}

void Runtime::check_all_keys() {
  kernels_.check_launch_settings(log());
  const std::lock_guard lock(mutex_);
  settings().check(tables_);
}

// Only the watchdog's thread calls this, so the runtime is started once.
std::shared_ptr<Runtime> Runtime::fallback() {
  std::unique_lock lock(mutex_);
  if (fallback_) return fallback_;
  lock.unlock();
  const std::string host = host_backend_name(parts_.registry);
  if (host.empty()) throw Error(ErrorKind::no_device, "no backend runs on the host");
  auto started =
      start({fallback_settings(settings(), host), log(), parts_.registry, nullptr, parts_.timers});
  log().warning("the events go on with the backend " + host);
  lock.lock();
  return fallback_ = std::move(started);
}

std::shared_ptr<Runtime> Runtime::reference() {
  const std::lock_guard lock(starting_reference_);
  if (reference_) return reference_;
  const std::string host = host_backend_name(parts_.registry);
  if (host.empty()) throw Error(ErrorKind::no_device, "no backend runs on the host");
  Settings plain = fallback_settings(settings(), host);
  for (const Setting& reset : {setting::memory_limit, setting::debug_guards, setting::debug_sync})
    plain.set(reset.key, reset.preset);
  plain.set(setting::timeout_ms.key, "0");
  if (proof_rules_.cross_check == 0) plain.set(setting::threads.key, "1");
  if (device().is_host() && kernels_.style() == ShapeStyle::cpu)
    plain.set(setting::launch_shape.key, "gpu");
  return reference_ = start({plain, {}, parts_.registry, nullptr, nullptr});
}

void Runtime::refuse(const Error& error) {
  if (proof_rules_.may_be_replaced) policy_ = FailurePolicy::fallback;
  watchdog().fail(error);
}

std::uint64_t Runtime::progress() {
  const std::lock_guard lock(mutex_);
  return watchdog().progress() + (fallback_ ? fallback_->watchdog().progress() : 0);
}

std::vector<std::shared_ptr<StreamState>> Runtime::streams() {
  const std::lock_guard lock(mutex_);
  return streams_;
}

std::vector<std::shared_ptr<EventSource>> Runtime::chains() {
  std::vector<std::shared_ptr<EventSource>> alive;
  const std::lock_guard lock(mutex_);
  for (const auto& [name, chain] : chains_) alive.push_back(chain);
  return alive;
}

bool Runtime::synchronize(Deadline deadline, const std::stop_token& stop) {
  throw_if_inherited();
  std::vector<Event> of_streams;
  std::vector<Event> of_chains;
  for (const auto& stream : streams()) of_streams.push_back(stream->unfinished());
  for (const auto& chain : chains()) chain->collect_unfinished(of_chains);
  const auto ends = [&](const Event& handle) { return wait_for_end(handle, deadline, stop); };
  if (!std::ranges::all_of(of_chains, ends) || !std::ranges::all_of(of_streams, ends)) return false;
  {
    const std::lock_guard lock(mutex_);
    if (const auto failure = std::exchange(stream_failure_, std::nullopt)) throw Error(*failure);
  }
  if (watchdog().has_failed()) wait_all(of_streams);  // Their workers may not have noticed yet.
  if (policy() == FailurePolicy::fail) watchdog().throw_if_failed();
  return true;
}

// A second caller waits for the first. It may be a callback, so those are awaited without the lock.
void Runtime::finalize() {
  if (is_inherited()) return;
  {
    const std::lock_guard lock(finalizing_);
    if (!is_finalized_.exchange(true)) end_work();
  }
  const auto timeout = watchdog().timeout();
  device().completions().callbacks().drain(timeout.count() == 0 ? Deadline() : Deadline(timeout));
}

void Runtime::end_work() {
  for (const auto& chain : chains()) chain->close();
  for (const auto& stream : streams()) stream->unfinished();  // Checks for kernels' errors.
  workers_.stop();
  watchdog().await_listeners();  // One of them may be starting the fallback.
  const Error reason = watchdog().failure().value_or(
      Error(ErrorKind::cancelled, "the Reconstruction ended while this work waited for an event"));
  for (const auto& stream : streams()) stream->close(reason);

  std::unique_lock lock(mutex_);
  const auto ended_streams = std::exchange(streams_, {});
  spare_streams_.clear();
  const auto fallback = fallback_;
  lock.unlock();
  if (fallback) fallback->finalize();
}

void Runtime::throw_if_finalized() const {
  throw_if_inherited();
  if (is_finalized_)
    throw Error(ErrorKind::usage, "this Reconstruction was finalized, and takes no work");
}

void Runtime::device_failed(const Error& error) {
  for (const auto& stream : streams()) stream->abort(error);
}

}  // namespace gpureco::detail
