#include "Base/reconstruction.hpp"

#include <algorithm>
#include <mutex>

#include "Base/base_settings.hpp"
#include "Base/detail/chain/scheduler.hpp"
#include "Base/detail/exec/device_set.hpp"

namespace gpureco {
namespace {

Logger make_logger(const Settings& settings, LogSink sink) {
  const std::string wanted = settings.text(setting::log_level);
  auto level = LogLevel::debug;
  while (to_string(level) != wanted) level = static_cast<LogLevel>(static_cast<int>(level) + 1);
  return {level, std::move(sink)};
}

std::shared_ptr<detail::DeviceSet> open_devices(Settings settings, LogSink sink,
                                                const BackendRegistry& backends,
                                                detail::DeviceSet* shared) {
  detail::check_keys(settings, backends.settings_tables(), false);
  Logger log = make_logger(settings, std::move(sink));
  auto devices = std::make_shared<detail::DeviceSet>(std::move(settings), std::move(log), backends);
  devices->start(shared);
  return devices;
}

}  // namespace

struct Reconstruction::State {
  explicit State(std::shared_ptr<detail::DeviceSet> opened) : devices(std::move(opened)) {}

  /// For calls that take a lock, which in the child of a fork may be held for ever.
  [[nodiscard]] detail::DeviceSet& own_devices() const {
    devices->process().throw_if_inherited();
    return *devices;
  }
  /// For calls that give work.
  [[nodiscard]] std::shared_ptr<detail::Runtime> first() const {
    devices->throw_if_finalized();
    return devices->first();
  }

  const std::shared_ptr<detail::DeviceSet> devices;
  std::mutex mutex;
  std::vector<std::unique_ptr<Chain>> chains;
};

const std::shared_ptr<detail::DeviceSet>& detail::device_set_of(Reconstruction& rec) {
  return rec.state_->devices;
}

Reconstruction::Reconstruction(Settings settings, LogSink sink, const BackendRegistry& backends)
    : state_(std::make_unique<State>(
          open_devices(std::move(settings), std::move(sink), backends, nullptr))) {}

Reconstruction::Reconstruction(Settings settings, Reconstruction& other, LogSink sink) {
  detail::DeviceSet& theirs = *other.state_->devices;
  state_ = std::make_unique<State>(
      open_devices(std::move(settings), std::move(sink), theirs.registry(), &theirs));
}

Reconstruction::~Reconstruction() {
  if (state_->devices->process().is_inherited()) {
    detail::leak(std::move(state_));
    return;
  }
  state_->devices->finalize();
  state_->chains.clear();
  log().close();
}

Chain& Reconstruction::adopt(std::unique_ptr<Chain> chain) {
  chain->scheduler_->chain().prepare();
  const std::lock_guard lock(state_->mutex);
  return *state_->chains.emplace_back(std::move(chain));
}

void Reconstruction::remove_chain(Chain& chain) {
  state_->devices->process().throw_if_inherited();
  std::unique_lock lock(state_->mutex);
  const auto found = std::ranges::find(state_->chains, &chain, &std::unique_ptr<Chain>::get);
  if (found == state_->chains.end()) {
    throw Error(ErrorKind::usage, "the chain to remove is not one of this Reconstruction's");
  }
  const std::unique_ptr<Chain> removed = std::move(*found);
  state_->chains.erase(found);
  lock.unlock();
  removed->scheduler_->close();  // Its steps may use the members of a derived chain.
}

void Reconstruction::load(const Module& module) {
  const std::shared_ptr<detail::Runtime> first = state_->first();
  for (const auto& runtime : state_->devices->chosen()) {
    if (runtime == first || !runtime->watchdog().has_failed()) runtime->kernels().of(module);
  }
}

Stream Reconstruction::fork() { return Stream(state_->first()->fork()); }

UserEvent Reconstruction::user_event() {
  return UserEvent(detail::Access::handle(state_->devices->completions().make()));
}

bool Reconstruction::synchronize(Deadline deadline, const std::stop_token& stop) {
  return state_->devices->synchronize(deadline, stop);
}

Slot Reconstruction::make_slot(std::string_view name) {
  return Slot(state_->first()->make_slot(name));
}

Slot Reconstruction::own_slot() { return Slot(state_->devices->own_slot()); }

detail::BufferRange Reconstruction::upload_permanent(std::string_view name,
                                                     std::span<const std::byte> bytes) {
  return state_->first()->upload_permanent(name, bytes);
}

detail::HostBytes Reconstruction::pinned_bytes(std::size_t count, std::size_t element_size) {
  const std::size_t bytes = detail::footprint("of pinned memory", count, element_size, false).bytes;
  return state_->devices->first()->host_pool().acquire(bytes);
}

void Reconstruction::finalize() {
  if (detail::is_in_log_sink()) throw Error(ErrorKind::usage, "a log sink cannot call finalize");
  state_->devices->finalize();
}

const Settings& Reconstruction::settings() const { return state_->devices->settings(); }

const Logger& Reconstruction::log() const { return state_->devices->log(); }

const DeviceInfo& Reconstruction::device() const { return state_->devices->first_info(); }

const std::string& Reconstruction::device_choice() const { return state_->devices->choice(); }

std::string Reconstruction::program() const {
  return state_->own_devices().first()->kernels().last_origin();
}

ShapeStyle Reconstruction::shape_style() const {
  return state_->devices->first()->kernels().style();
}

std::optional<Error> Reconstruction::failure() const { return state_->devices->failure(); }

std::vector<DeviceStatus> Reconstruction::devices() const {
  std::vector<DeviceStatus> all;
  for (const detail::DeviceSet::Place& place : state_->own_devices().places()) {
    detail::Runtime& runtime = *place.runtime;
    all.push_back({runtime.device().info(), runtime.kernels().last_origin(),
                   runtime.watchdog().failure(), place.reopened, runtime.is_stand_in()});
  }
  return all;
}

bool Reconstruction::reopen() {
  if (detail::is_in_log_sink()) throw Error(ErrorKind::usage, "a log sink cannot call reopen");
  return state_->devices->reopen();
}

std::vector<Timer> Reconstruction::timers() const {
  return state_->own_devices().timers().totals();
}

std::vector<TraceSpan> Reconstruction::trace() const {
  return state_->own_devices().timers().trace();
}

void Reconstruction::reset_timers() { state_->own_devices().timers().reset(); }

std::uint64_t Reconstruction::progress() const { return state_->own_devices().progress(); }

MemoryStatistics Reconstruction::memory() const {
  return state_->own_devices().first()->arena().statistics();
}

EventStatistics Reconstruction::event_statistics() const {
  return state_->devices->completions().statistics();
}

}  // namespace gpureco
