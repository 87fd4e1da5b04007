#include "Base/reconstruction.hpp"

#include <algorithm>
#include <mutex>

#include "Base/base_settings.hpp"
#include "Base/detail/chain/scheduler.hpp"
#include "Base/detail/exec/runtime.hpp"

namespace gpureco {
namespace {

Logger make_logger(const Settings& settings, LogSink sink) {
  const std::string wanted = settings.text(setting::log_level);
  auto level = LogLevel::debug;
  while (to_string(level) != wanted) level = static_cast<LogLevel>(static_cast<int>(level) + 1);
  return {level, std::move(sink)};
}

std::shared_ptr<detail::Runtime> start_runtime(Settings settings, LogSink sink,
                                               const BackendRegistry& backends,
                                               std::shared_ptr<detail::Arena> arena) {
  detail::check_keys(settings, backends.settings_tables(), false);
  Logger log = make_logger(settings, std::move(sink));
  return detail::Runtime::start(
      {std::move(settings), std::move(log), backends, std::move(arena), nullptr});
}

}  // namespace

struct Reconstruction::State {
  explicit State(std::shared_ptr<detail::Runtime> started)
      : runtime(std::move(started)),
        own_slot(runtime->make_slot("the Reconstruction's own slot")) {}

  /// For calls that take a lock, which in the child of a fork may be held for ever.
  [[nodiscard]] detail::Runtime& own_runtime() const {
    runtime->throw_if_inherited();
    return *runtime;
  }

  const std::shared_ptr<detail::Runtime> runtime;
  const std::shared_ptr<detail::Heap> own_slot;
  std::mutex mutex;
  std::vector<std::unique_ptr<Chain>> chains;
};

const std::shared_ptr<detail::Runtime>& detail::runtime_of(Reconstruction& rec) {
  return rec.state_->runtime;
}

Reconstruction::Reconstruction(Settings settings, LogSink sink, const BackendRegistry& backends)
    : state_(std::make_unique<State>(
          start_runtime(std::move(settings), std::move(sink), backends, nullptr))) {}

Reconstruction::Reconstruction(Settings settings, Reconstruction& other, LogSink sink) {
  const detail::Runtime::Parts& theirs = other.state_->runtime->parts();
  state_ = std::make_unique<State>(
      start_runtime(std::move(settings), std::move(sink), theirs.registry, theirs.arena));
}

Reconstruction::~Reconstruction() {
  if (state_->runtime->is_inherited()) {
    detail::leak(std::move(state_));
    return;
  }
  state_->runtime->finalize();
  state_->chains.clear();
  log().close();
}

Chain& Reconstruction::adopt(std::unique_ptr<Chain> chain) {
  chain->scheduler_->chain().prepare();
  const std::lock_guard lock(state_->mutex);
  return *state_->chains.emplace_back(std::move(chain));
}

void Reconstruction::remove_chain(Chain& chain) {
  state_->runtime->throw_if_inherited();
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
  state_->runtime->throw_if_finalized();
  state_->runtime->kernels().of(module);
}

Stream Reconstruction::fork() { return Stream(state_->runtime->fork()); }

UserEvent Reconstruction::user_event() {
  return UserEvent(detail::Access::handle(state_->runtime->device().completions().make()));
}

bool Reconstruction::synchronize(Deadline deadline, const std::stop_token& stop) {
  return state_->runtime->synchronize(deadline, stop);
}

Slot Reconstruction::make_slot(std::string_view name) {
  return Slot(state_->runtime->make_slot(name));
}

Slot Reconstruction::own_slot() {
  state_->runtime->throw_if_finalized();
  return Slot(state_->own_slot);
}

detail::BufferRange Reconstruction::upload_permanent(std::string_view name,
                                                     std::span<const std::byte> bytes) {
  state_->runtime->throw_if_finalized();
  return state_->runtime->upload_permanent(name, bytes);
}

detail::HostBytes Reconstruction::pinned_bytes(std::size_t count, std::size_t element_size) {
  const std::size_t bytes = detail::footprint("of pinned memory", count, element_size, false).bytes;
  return state_->runtime->host_pool().acquire(bytes);
}

void Reconstruction::finalize() {
  if (detail::is_in_log_sink()) throw Error(ErrorKind::usage, "a log sink cannot call finalize");
  state_->runtime->finalize();
}

const Settings& Reconstruction::settings() const { return state_->runtime->settings(); }

const Logger& Reconstruction::log() const { return state_->runtime->log(); }

const DeviceInfo& Reconstruction::device() const { return state_->runtime->device().info(); }

const std::string& Reconstruction::device_choice() const {
  return state_->runtime->device().choice();
}

std::string Reconstruction::program() const {
  return state_->own_runtime().kernels().last_origin();
}

ShapeStyle Reconstruction::shape_style() const { return state_->runtime->kernels().style(); }

std::optional<Error> Reconstruction::failure() const {
  return state_->runtime->watchdog().failure();
}

std::vector<Timer> Reconstruction::timers() const {
  return state_->own_runtime().timers().totals();
}

std::vector<TraceSpan> Reconstruction::trace() const {
  return state_->own_runtime().timers().trace();
}

void Reconstruction::reset_timers() { state_->own_runtime().timers().reset(); }

std::uint64_t Reconstruction::progress() const { return state_->own_runtime().progress(); }

MemoryStatistics Reconstruction::memory() const {
  return state_->own_runtime().arena().statistics();
}

EventStatistics Reconstruction::event_statistics() const {
  return state_->runtime->device().completions().statistics();
}

}  // namespace gpureco
