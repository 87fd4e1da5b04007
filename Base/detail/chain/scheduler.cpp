#include "Base/detail/chain/scheduler.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "Base/detail/chain/concurrency.hpp"
#include "Base/detail/util/text.hpp"
#include "Base/detail/util/waiting.hpp"

namespace gpureco::detail {
namespace {

/// For an event that was announced, in case its caller fails to submit it.
constexpr std::chrono::seconds longest_wait_for_more(1);

std::size_t count_of(const DeviceSet& devices, const Setting& setting) {
  return static_cast<std::size_t>(devices.settings().integer(setting));
}

}  // namespace

Scheduler::Scheduler(const std::shared_ptr<DeviceSet>& devices, std::string_view name)
    : chain_(devices, name),
      device_count_(devices->chosen().size()),
      wanted_(concurrency_for(devices->settings(), devices->first_info().kind)),
      backlog_(count_of(*devices, setting::backlog)),
      batch_wait_(devices->settings().real(setting::batch_wait_ms)) {
  if (wanted_.in_flight <= count_of(*devices, setting::streams)) return;
  devices->log().warning("in_flight is above streams, so only that many events run at once");
}

std::size_t Scheduler::batch_size() const {
  return chain_.plan().allows_batches() ? wanted_.batch : 1;
}

Concurrency Scheduler::concurrency() const {
  return {device_count_ * wanted_.in_flight, batch_size(), wanted_.batch_elements};
}

// A whole batch must be able to gather while the others run.
std::size_t Scheduler::max_pending() const {
  const std::size_t batch = batch_size();
  return concurrency().in_flight * batch + (batch == 1 ? backlog_ : std::max(backlog_, batch));
}

ChainStatistics Scheduler::statistics() const {
  chain_.devices().process().throw_if_inherited();
  const std::lock_guard lock(mutex_);
  ChainStatistics result = tally_.statistics();
  result.waiting = waiting_.size();
  result.running = admitted_ - waiting_.size();
  return result;
}

void Scheduler::open() {
  if (is_open_) return;
  const auto lock = chain_.lock_users_code();
  if (is_open_) return;
  chain_.freeze();
  warn_of_unused_batch();
  learnt_capacities_.resize(chain_.plan().capacities.size());
  // A worker may still hold one job when the next starts. Without these spares, the pools would
  // allocate on the first day that this happens.
  std::vector<std::shared_ptr<void>> spares;
  started_.reserve(2 * concurrency().in_flight + 1);
  for (std::size_t i = 0; i < started_.capacity(); ++i) spares.push_back(make_job());
  for (std::size_t i = 0; i < 2 * batch_size(); ++i) {
    spares.push_back(make_submission());
    spares.push_back(chain_.devices().completions().make());
  }
  reroute();
  is_open_ = true;
}

void Scheduler::warn_of_unused_batch() const {
  if (batch_size() == wanted_.batch || count_of(chain_.devices(), setting::batch) == 1) return;
  const ChainPlan& plan = chain_.plan();
  std::vector<std::string> steps;
  for (std::size_t i = 0; i < plan.steps.size(); ++i) {
    if (!plan.batched_steps.test(i)) steps.push_back(plan.steps[i]);
  }
  chain_.devices().log().warning(fmt::format(
      "batch is {}, but the chain {} runs its events one by one: these steps allow no batches: {}",
      wanted_.batch, plan.name, listed(steps)));
}

std::shared_ptr<Submission> Scheduler::make_submission() {
  std::shared_ptr<Submission> event = submissions_.acquire();
  const ChainPlan& plan = chain_.plan();
  event->inputs.reserve(plan.inputs.size());
  event->outcome.downloads.reserve(
      static_cast<std::size_t>(std::ranges::count_if(plan.buffers, &PlannedBuffer::is_downloaded)));
  return event;
}

std::shared_ptr<Job> Scheduler::make_job() {
  std::shared_ptr<Job> job = jobs_.acquire();
  job->events.reserve(batch_size());
  return job;
}

Scheduler::Submitted Scheduler::submit(std::span<const NamedInput> inputs,
                                       const SubmitOptions& options) {
  const auto self = shared_from_this();  // The chain may end while a driver holds up `stage`.
  chain_.devices().throw_if_finalized();
  open();
  std::shared_ptr<Submission> event = make_submission();
  event->take(chain_.plan(), inputs, options);
  event->configuration = chain_.current();
  event->completion = chain_.devices().completions().make();
  event->output = outputs_.acquire();
  Submitted submitted{event->completion, event->output};
  const std::stop_callback on_stop(options.stop, [this] {
    const std::lock_guard lock(mutex_);
    changed_.notify_all();
  });
  Lock lock(mutex_);
  await_room(lock, options);
  if (!route_.error) stage(lock, *event);
  if (const std::optional<Error> error = route_.error ? route_.error : event->error) {
    fail(*event, *error);
  } else {
    ++admitted_;
    event->fault = chain_.devices().take_fault();
    waiting_.push(std::move(event));
    start_waiting(lock);
  }
  return submitted;
}

void Scheduler::await_room(Lock& lock, const SubmitOptions& options) {
  const auto has_room = [&] { return admitted_ + staging_ < max_pending(); };
  wait_until(changed_, lock, options.deadline,
             [&] { return is_closed_ || has_room() || options.stop.stop_requested(); });
  throw_if_closed();
  if (has_room()) return;
  throw Error(
      options.stop.stop_requested() ? ErrorKind::cancelled : ErrorKind::timeout,
      fmt::format("the chain {} is still full, and did not take the event", chain_.plan().name));
}

void Scheduler::stage(Lock& lock, Submission& event) {
  const std::shared_ptr<HostPool> host = staging_pool_;
  const unsigned failures = failures_;
  ++staging_;
  lock.unlock();
  try {
    event.stage(*host);
  } catch (...) {
    event.error = current_error(ErrorKind::out_of_memory);
  }
  lock.lock();
  if (failures == failures_) --staging_;
  throw_if_closed();
}

void Scheduler::throw_if_closed() const {
  if (is_closed_) throw Error(ErrorKind::usage, "the chain was closed, and takes no events");
}

void Scheduler::fail(Submission& event, const Error& error) {
  event.error = error;
  tally_.count(event, false);
  event.completion->end(error);
  changed_.notify_all();
}

void Scheduler::fill_batch() {
  if (filling_ == nullptr) return;
  auto& batch = filling_->events;
  const auto has_room = [&] {
    return batch.size() < batch_size() && filled_elements_ < wanted_.batch_elements &&
           !batch.front()->keep_steps;
  };
  while (has_room() && !waiting_.empty() &&
         batch.front()->can_share_a_batch_with(*waiting_.front())) {
    filled_elements_ += batch.emplace_back(waiting_.pop())->elements;
  }
  if (!has_room() || !waiting_.empty()) filling_ = nullptr;
  if (batch_size() > 1) changed_.notify_all();
}

// Null if all are full. Of equals it takes the better device.
const SharedBinding* Scheduler::least_busy() const {
  const SharedBinding* best = nullptr;
  auto fewest = static_cast<std::ptrdiff_t>(wanted_.in_flight);
  for (const SharedBinding& binding : route_.bindings) {
    const auto running = std::ranges::count_if(
        started_, [&](const auto& job) { return !job->has_made_way && job->binding == binding; });
    if (running >= fewest) continue;
    fewest = running;
    best = &binding;
  }
  return best;
}

// Unlocks, so that the worker which it wakes does not run into the mutex.
void Scheduler::start_waiting(Lock& lock) {
  for (fill_batch(); !waiting_.empty(); fill_batch()) {
    const SharedBinding* const binding = least_busy();
    if (binding == nullptr) break;
    std::shared_ptr<Job> job = started_.emplace_back(make_job());
    job->scheduler = shared_from_this();
    job->binding = *binding;
    job->events.push_back(waiting_.pop());
    filling_ = job.get();
    filled_elements_ = job->events.front()->elements;
    fill_batch();
    const std::shared_ptr<Runtime> runtime = job->binding->runtime;
    const bool has_more = !waiting_.empty() && least_busy() != nullptr;
    lock.unlock();
    runtime->workers().post(std::move(job));
    if (!has_more) return;
    lock.lock();
  }
  lock.unlock();
}

std::shared_ptr<Workspace> Scheduler::begin(const Job& job) {
  Lock lock(mutex_);
  const auto is_full = [&] { return filling_ != &job || is_closed_; };
  changed_.wait_for(lock, longest_wait_for_more,
                    [&] { return is_full() || !job.events.back()->more_follow; });
  if (batch_wait_.count() > 0) changed_.wait_for(lock, batch_wait_, is_full);
  if (filling_ == &job) filling_ = nullptr;
  std::shared_ptr<Workspace> workspace = workspaces_.acquire();
  workspace->learnt_capacities = learnt_capacities_;
  return workspace;
}

bool Scheduler::claim(Job& job, const Workspace* workspace) {
  const std::lock_guard lock(mutex_);
  if (job.binding->is_lost()) return false;
  if (workspace != nullptr) {
    std::ranges::transform(learnt_capacities_, workspace->learnt_capacities,
                           learnt_capacities_.begin(), std::ranges::max);
  }
  return job.is_claimed = true;
}

void Scheduler::make_way(Job& job) {
  Lock lock(mutex_);
  job.has_made_way = true;
  admitted_ -= job.events.size();
  for (const auto& event : job.events) tally_.count(*event, job.binding->runtime->is_stand_in());
  start_waiting(lock);
  changed_.notify_all();
}

void Scheduler::forget(const Job& job) {
  const std::lock_guard lock(mutex_);
  std::erase_if(started_, [&](const auto& started) { return started.get() == &job; });
  if (is_closed_) changed_.notify_all();
}

void Scheduler::collect_unfinished(std::vector<Event>& handles) {
  const std::lock_guard lock(mutex_);
  for (const auto& job : started_) {
    for (const auto& event : job->events) handles.push_back(Access::handle(event->completion));
  }
  for (const auto& event : waiting_) handles.push_back(Access::handle(event->completion));
}

void Scheduler::close() {
  Lock lock(mutex_);
  is_closed_ = true;
  changed_.notify_all();
  changed_.wait(lock, [&] { return admitted_ == 0 && started_.empty(); });
  lock.unlock();
  chain_.stop();
}

}  // namespace gpureco::detail
