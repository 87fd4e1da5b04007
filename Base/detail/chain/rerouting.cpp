// What a Scheduler does when a device goes or comes back.
#include <fmt/core.h>

#include <algorithm>

#include "Base/detail/chain/chain_proof.hpp"

namespace gpureco::detail {

void Scheduler::device_failed(const Error& /*error*/) { reroute(); }

bool Scheduler::pass_over(const ChainBinding& binding, const Error& error) {
  if (!chain_.bindings().pass_over(binding, error)) return false;
  reroute();
  return true;
}

// A chain that is still being declared finds the device for itself.
bool Scheduler::is_declared() {
  const auto lock = chain_.lock_users_code();
  return is_open_;
}

void Scheduler::prove_on(const std::shared_ptr<Runtime>& runtime) try {
  if (!is_declared()) return;
  if (const SharedBinding binding = chain_.bindings().on(runtime)) {
    runtime->watchdog().listen(shared_from_this());
    Executor executor(*runtime);
    prove_chain(shared_from_this(), binding, executor);
  }
  runtime->watchdog().throw_if_failed();
} catch (const Error& error) {
  if (error.kind() != ErrorKind::cancelled) throw;  // Else the chain has ended meanwhile.
}

void Scheduler::device_returned() {
  if (is_declared()) reroute();
}

// The devices that are left go on at once, since starting a stand-in may take long.
void Scheduler::reroute() {
  Submissions ended;  // These two call the driver when they go, so that follows the unlocking.
  std::vector<SharedBinding> before;
  Lock lock(mutex_);
  before = route_.bindings;
  std::erase_if(route_.bindings, std::mem_fn(&ChainBinding::is_lost));
  const bool has_lost_some = !route_.bindings.empty() && route_.bindings.size() < before.size();
  take_back_lost(ended);
  const std::uint64_t turn = ++reroutings_;
  if (is_closed_ && admitted_ == 0) return;
  start_waiting(lock);
  if (has_lost_some) {
    chain_.devices().log().warning(
        fmt::format("the events of the chain {} go on with the other devices", chain_.plan().name));
  }
  try {
    follow(chain_.bindings().route(), turn);
  } catch (...) {
    follow({{}, current_error(ErrorKind::device)}, turn);
  }
}

// The submissions themselves may still be with their workers, so fresh ones take their requests.
// An event that fails every device would go round for ever among those that are opened again.
void Scheduler::take_back_lost(Submissions& ended) {
  const auto is_lost = [](const auto& job) { return !job->is_claimed && job->binding->is_lost(); };
  Fifo<std::shared_ptr<Submission>> again;
  std::erase_if(started_, [&](const std::shared_ptr<Job>& job) {
    if (!is_lost(job)) return false;
    const Runtime& runtime = *job->binding->runtime;
    const std::optional<Error> failure = runtime.watchdog().failure();
    for (const auto& lost : job->events) {
      std::shared_ptr<Submission> event = make_submission();
      static_cast<EventRequest&>(*event) = *lost;
      if (failure && !runtime.is_refused() && ++event->failed_devices > 2 * device_count_) {
        --admitted_;
        fail(*ended.emplace_back(std::move(event)), *failure);
      } else {
        again.push(std::move(event));
      }
    }
    return true;
  });
  while (!waiting_.empty()) again.push(waiting_.pop());
  waiting_ = std::move(again);
  filling_ = nullptr;
  staging_ = 0;
  ++failures_;
  changed_.notify_all();
}

// Of two threads that reroute at once, the one that began later knows more.
void Scheduler::follow(Route route, std::uint64_t turn) {
  Submissions ended;
  const std::vector<SharedBinding> bindings = route.bindings;
  std::shared_ptr<HostPool> pool =
      route.error ? nullptr : bindings.front()->runtime->host_pool().shared_from_this();
  Lock lock(mutex_);
  if (turn != reroutings_) return;
  std::swap(route_, route);
  staging_pool_.swap(pool);
  for (; route_.error && !waiting_.empty(); --admitted_)
    fail(*ended.emplace_back(waiting_.pop()), *route_.error);
  start_waiting(lock);
  for (const SharedBinding& binding : bindings)
    binding->runtime->watchdog().listen(shared_from_this());
}

}  // namespace gpureco::detail
