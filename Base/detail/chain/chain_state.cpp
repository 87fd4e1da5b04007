#include "Base/detail/chain/chain_state.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "Base/base_settings.hpp"
#include "Base/detail/util/waiting.hpp"

namespace gpureco::detail {
namespace {

std::size_t count_of(const Runtime& runtime, const Setting& setting) {
  return static_cast<std::size_t>(runtime.settings().integer(setting));
}

void check_step_name(const ChainPlan& plan, std::string_view name) {
  if (!name.empty() && std::ranges::count(plan.steps, name) == 0 &&
      plan.steps.size() + 1 < max_steps) {
    return;
  }
  throw Error(ErrorKind::usage,
              fmt::format("cannot add the step '{}' to the chain {}: each needs a name of its own, "
                          "and there may be {} at most",
                          name, plan.name, max_steps - 1));
}

Delivery delivery_for(const ChainPlan& plan, const Destination& destination) {
  const u32 index = plan.find(Space::slot, destination.name, destination.type);
  if (plan.buffers[index].is_downloaded) return {index, destination.memory};
  throw Error(ErrorKind::usage,
              fmt::format("{} has a destination, but no step downloads it", destination.name));
}

}  // namespace

ChainState::ChainState(std::shared_ptr<Runtime> runtime, std::string_view name,
                       std::string_view input_name, ElementType input_type)
    : runtime_(std::move(runtime)),
      most_running_(count_of(*runtime_, setting::in_flight)),
      most_admitted_(most_running_ + count_of(*runtime_, setting::backlog)),
      plan_(name, input_name, input_type, runtime_->settings()),
      home_(std::make_shared<ChainBinding>(ChainBinding{runtime_})),
      binding_(home_) {
  if (most_running_ <= count_of(*runtime_, setting::streams)) return;
  runtime_->log().warning("in_flight is above streams, so only that many events run at once");
}

Processor& ChainState::add_step(std::string_view name,
                                const std::function<std::unique_ptr<Processor>()>& construct) {
  plan_.throw_if_frozen();
  check_step_name(plan_, name);
  const ChainPlan plan_before = plan_;
  const ChainBinding home_before = *home_;
  try {
    std::unique_ptr<Processor> processor = construct();
    plan_.steps.emplace_back(name);
    prepare();
    return *processors_.emplace_back(std::move(processor));
  } catch (...) {
    plan_ = plan_before;
    *home_ = home_before;
    throw;
  }
}

void ChainState::prepare() { bind(*home_); }

void ChainState::bind(ChainBinding& binding) const {
  Runtime& runtime = *binding.runtime;
  const std::size_t constant_bytes = parameters()->constants.size();
  if (constant_bytes > runtime.arena().constant_bytes()) {
    throw Error(
        ErrorKind::settings,
        fmt::format("the constants of the chain {} take {} bytes, but memory.constants is {}",
                    plan_.name, constant_bytes, runtime.arena().constant_bytes()));
  }
  for (const Module* module : plan_.modules) runtime.kernels().of(*module);
  for (const PlannedData& data : std::span(plan_.permanents).subspan(binding.permanents.size())) {
    binding.permanents.push_back(runtime.upload_permanent(data.state->name, *data.bytes));
  }
  for (const std::string& step : std::span(plan_.steps).subspan(binding.step_timers.size())) {
    binding.step_timers.push_back(runtime.timers().timer(TimerKind::step, step));
  }
}

void ChainState::open() {
  if (is_open_) return;
  const std::lock_guard lock(users_code_);
  if (is_open_) return;
  if (processors_.empty()) {
    throw Error(ErrorKind::usage, fmt::format("the chain {} has no steps", plan_.name));
  }
  prepare();
  runtime_->check_all_keys();
  plan_.freeze();
  least_capacities_.resize(plan_.capacities.size());
  // A worker may still hold one event when the caller submits the next. Without these spares, the
  // pools would allocate on the first day that this happens.
  const std::array spare_jobs{jobs_.acquire(), jobs_.acquire()};
  const std::array spare_completions{runtime_->device().completions().make(),
                                     runtime_->device().completions().make()};
  started_.reserve(2 * most_running_ + 1);
  runtime_->watchdog().listen(shared_from_this());
  is_open_ = true;
}

void ChainState::dismantle() {
  close();
  const std::lock_guard lock(users_code_);
  processors_.clear();
}

std::shared_ptr<const Parameters> ChainState::parameters() const {
  const std::lock_guard lock(mutex_);
  return plan_.parameters;
}

void ChainState::change_parameters(const std::function<void(Parameters&)>& change) {
  const std::lock_guard lock(mutex_);
  auto changed = std::make_shared<Parameters>(*plan_.parameters);
  change(*changed);
  plan_.parameters = std::move(changed);
}

ChainState::Submitted ChainState::submit(HostBytes input, const SubmitOptions& options) {
  runtime_->throw_if_finalized();
  open();
  const std::shared_ptr<Job> job = make_job(options);
  Submitted submitted{job->completion, job->output};
  const auto self = shared_from_this();  // The chain may end while a driver holds up `stage`.
  try {
    stage(*job, std::move(input));
  } catch (...) {
    job->completion->end(current_error(ErrorKind::out_of_memory));
    return submitted;
  }
  const std::stop_callback on_stop(options.stop, [this] {
    const std::lock_guard lock(mutex_);
    has_room_.notify_all();
  });
  Lock lock(mutex_);
  await_room(lock, options);
  if (failure_) {
    job->completion->end(failure_);
  } else {
    ++admitted_;
    job->request.fault = runtime_->take_fault();
    waiting_.push(job);
    start_waiting(lock);
  }
  return submitted;
}

std::shared_ptr<Job> ChainState::make_job(const SubmitOptions& options) {
  std::shared_ptr<Job> job = jobs_.acquire();
  for (const Destination& destination : options.destinations) {
    job->deliveries.push_back(delivery_for(plan_, destination));
  }
  job->request.keep_steps = options.keep_steps;
  job->completion = runtime_->device().completions().make();
  job->output = outputs_.acquire();
  return job;
}

void ChainState::stage(Job& job, HostBytes input) {
  Lock lock(mutex_);
  job.request.parameters = plan_.parameters;
  const std::shared_ptr<HostPool> host = binding_->runtime->host_pool().shared_from_this();
  lock.unlock();
  job.request.input = input.owner ? std::move(input) : host->copy_of({input.data, input.size});
}

void ChainState::await_room(Lock& lock, const SubmitOptions& options) {
  wait_until(has_room_, lock, options.deadline, [&] {
    return is_closed_ || admitted_ < most_admitted_ || options.stop.stop_requested();
  });
  if (is_closed_) throw Error(ErrorKind::usage, "the chain was closed, and takes no events");
  if (admitted_ < most_admitted_) return;
  throw Error(options.stop.stop_requested() ? ErrorKind::cancelled : ErrorKind::timeout,
              fmt::format("the chain {} is still full, and did not take the event", plan_.name));
}

// Unlocks, so that the worker which it wakes does not run into the mutex.
void ChainState::start_waiting(Lock& lock) {
  while (running_ < most_running_ && !waiting_.empty()) {
    std::shared_ptr<Job> job = started_.emplace_back(waiting_.pop());
    job->chain = shared_from_this();
    job->binding = binding_;
    ++running_;
    const std::shared_ptr<Runtime> runtime = binding_->runtime;
    const bool has_more = running_ < most_running_ && !waiting_.empty();
    lock.unlock();
    runtime->workers().post(std::move(job));
    if (!has_more) return;
    lock.lock();
  }
  lock.unlock();
}

std::shared_ptr<Workspace> ChainState::workspace() {
  std::shared_ptr<Workspace> workspace = workspaces_.acquire();
  const std::lock_guard lock(mutex_);
  workspace->least_capacities = least_capacities_;
  return workspace;
}

void ChainState::throw_if_dismantled() const {
  if (processors_.empty()) throw Error(ErrorKind::cancelled, "the chain is gone");
}

SlotRequest ChainState::lay_out(const ChainBinding& binding, const EventRequest& request,
                                Workspace& workspace) {
  const std::lock_guard lock(users_code_);
  throw_if_dismantled();
  EventLayout& layout = workspace.layout;
  layout.compute(plan_, {request.input.size / plan_.buffers[input_index].type.size,
                         workspace.least_capacities, binding.runtime->arena().addresses_host(),
                         binding.runtime->debug().guards, request.fault == Fault::overflow});
  return {plan_.name, layout.slot_bytes(), layout.ranges(), plan_.labels};
}

void ChainState::record(const ChainBinding& binding, const EventRequest& request,
                        Workspace& workspace, Region& slot) {
  const auto run_step = [this](u32 index, bool is_off, Step& step) {
    const std::lock_guard lock(users_code_);
    throw_if_dismantled();
    const Processor& processor = *processors_[index];
    return is_off ? processor.bypass(step) : processor.enqueue(step);
  };
  EventRecorder(plan_, binding, request, workspace, slot).record(run_step);
}

bool ChainState::claim(Job& job, std::span<const u32> learnt_capacities) {
  const std::lock_guard lock(mutex_);
  if (job.binding->runtime->watchdog().has_failed()) return false;
  for (std::size_t i = 0; i < learnt_capacities.size(); ++i) {
    least_capacities_[i] = std::max(least_capacities_[i], learnt_capacities[i]);
  }
  return job.is_claimed = true;
}

void ChainState::make_way() {
  Lock lock(mutex_);
  --running_;
  --admitted_;
  start_waiting(lock);
  has_room_.notify_all();
}

void ChainState::forget(const Job& job) {
  const std::lock_guard lock(mutex_);
  std::erase_if(started_, [&](const auto& started) { return started.get() == &job; });
  if (is_closed_) has_room_.notify_all();
}

void ChainState::collect_unfinished(std::vector<Event>& events) {
  const std::lock_guard lock(mutex_);
  for (const auto& job : started_) events.push_back(Access::handle(job->completion));
  for (const auto& job : waiting_) events.push_back(Access::handle(job->completion));
}

void ChainState::close() {
  Lock lock(mutex_);
  is_closed_ = true;
  has_room_.notify_all();
  has_room_.wait(lock, [&] { return admitted_ == 0 && started_.empty(); });
}

void ChainState::device_failed(const Error& error) {
  Lock lock(mutex_);
  const std::shared_ptr<Runtime> failed = binding_->runtime;
  const bool needs_no_device = is_closed_ && admitted_ == 0;
  lock.unlock();
  if (failed->policy() == FailurePolicy::skip) {
    return give_up(Error(ErrorKind::skipped, std::string("skipped, because ") + error.what()));
  }
  if (failed->policy() == FailurePolicy::fail || needs_no_device) return give_up(error);
  try {
    go_on_with(failed->fallback());
  } catch (...) {
    give_up(Error(error.kind(), fmt::format("{}; and the fallback failed: {}", error.what(),
                                            current_error(ErrorKind::device).what())));
  }
}

// The jobs themselves may still be with their workers, so fresh ones take their events.
void ChainState::take_back_unclaimed() {
  Fifo<std::shared_ptr<Job>> again;
  for (const auto& lost : started_) {
    if (lost->is_claimed) continue;
    std::shared_ptr<Job> job = jobs_.acquire();
    job->request = lost->request;
    job->request.fault = Fault::none;
    job->deliveries = lost->deliveries;
    job->completion = lost->completion;
    job->output = lost->output;
    again.push(std::move(job));
    --running_;
  }
  std::erase_if(started_, [](const auto& job) { return !job->is_claimed; });
  while (!waiting_.empty()) again.push(waiting_.pop());
  waiting_ = std::move(again);
}

void ChainState::go_on_with(const std::shared_ptr<Runtime>& fallback) {
  const auto binding = std::make_shared<ChainBinding>(ChainBinding{fallback});
  bind(*binding);
  Lock lock(mutex_);
  binding_ = binding;
  take_back_unclaimed();
  start_waiting(lock);
  fallback->watchdog().listen(shared_from_this());
}

void ChainState::give_up(const Error& error) {
  std::vector<std::shared_ptr<Job>> ended;
  const std::lock_guard lock(mutex_);
  failure_ = error;
  take_back_unclaimed();
  for (; !waiting_.empty(); --admitted_) ended.emplace_back(waiting_.pop())->completion->end(error);
  has_room_.notify_all();
}

}  // namespace gpureco::detail
