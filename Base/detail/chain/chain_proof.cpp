#include "Base/detail/chain/chain_proof.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "Base/detail/exec/proof.hpp"

namespace gpureco::detail {
namespace {

/// Outside the scheduler's books: nothing is delivered, accumulated or timed.
std::shared_ptr<Submission> run_apart(const std::shared_ptr<Scheduler>& scheduler,
                                      SharedBinding binding, Executor& executor,
                                      const EventRequest& request) {
  auto event = std::make_shared<Submission>();
  event->inputs = request.inputs;
  event->configuration = request.configuration;
  event->keep_steps = event->outcome.has_steps = request.keep_steps;
  Job job;
  job.scheduler = scheduler;
  job.binding = std::move(binding);
  job.run_apart(executor, *event);
  return event;
}

std::shared_ptr<Submission> run_on_host(const std::shared_ptr<Scheduler>& scheduler,
                                        const ChainBinding& binding, const EventRequest& request) {
  ChainBinding::Proof& proof = *binding.proof;
  std::unique_lock lock(proof.binding_on_host);
  if (!proof.on_host) {
    const auto on_host = std::make_shared<ChainBinding>(ChainBinding{binding.runtime->reference()});
    scheduler->chain().bind(*on_host);
    proof.on_host = on_host;
  }
  lock.unlock();
  Executor executor(*proof.on_host->runtime);
  return run_apart(scheduler, proof.on_host, executor, request);
}

Results results_of(const std::shared_ptr<Submission>& event) {
  return Results({event, &event->outcome});
}

std::string difference_in_downloads(const ChainPlan& plan, const EventOutput& given,
                                    const EventOutput& known) {
  if (given.rejected_by != known.rejected_by) return "only one of the two rejected the event";
  for (std::size_t i = 0; i < std::min(given.downloads.size(), known.downloads.size()); ++i) {
    const Download& download = given.downloads[i];
    if (!plan.buffers[download.buffer->index].is_compared) continue;
    const std::span ours(download.bytes.data, download.bytes.size);
    const std::span theirs(known.downloads[i].bytes.data, known.downloads[i].bytes.size);
    if (std::ranges::equal(ours, theirs)) continue;
    const auto byte =
        static_cast<std::size_t>(std::ranges::mismatch(ours, theirs).in1 - ours.begin());
    return fmt::format("the buffer {} differs in element {}", download.buffer->name,
                       byte / download.type.size);
  }
  return {};
}

/// Errors of other kinds, such as a lack of memory, say nothing about a device's bits.
bool is_an_answer(const Submission& event) {
  return !event.error || event.error->kind() == ErrorKind::kernel;
}

std::string difference(const ChainPlan& plan, const Submission& given, const Submission& known) {
  if (given.error && !known.error) return fmt::format("only it failed, in {}", given.error->what());
  if (known.error && !given.error)
    return fmt::format("it missed the error in {}", known.error->what());
  return given.error ? "" : difference_in_downloads(plan, given.outcome, known.outcome);
}

/// Steps that were added after the known event are no part of it.
EventRequest known_request(const ChainState& chain) {
  const ChainPlan& plan = chain.plan();
  EventRequest request;
  request.inputs = plan.known_inputs;
  request.inputs.resize(plan.inputs.size());
  request.keep_steps = true;
  request.configuration = chain.current();
  const auto parameters = std::make_shared<Parameters>(*request.configuration.parameters);
  const auto later = std::span(plan.steps).subspan(plan.known_steps);
  parameters->steps_off.assign(later.begin(), later.end());
  request.configuration.parameters = parameters;
  return request;
}

std::string try_known_event(const std::shared_ptr<Scheduler>& scheduler,
                            const SharedBinding& binding, Executor& executor) {
  const EventRequest request = known_request(scheduler->chain());
  const auto given = run_apart(scheduler, binding, executor, request);
  if (!is_an_answer(*given)) throw Error(*given->error);
  const auto known = run_on_host(scheduler, *binding, request);
  if (known->error) throw Error(*known->error);
  if (given->error) return difference(scheduler->chain().plan(), *given, *known);
  const auto first = first_difference(results_of(given), results_of(known));
  return first ? first->description : "";
}

std::string subject_of(const ChainPlan& plan) {
  std::string text = fmt::format("chain {} of {} steps,", plan.name, plan.steps.size());
  for (const std::string& step : std::span(plan.steps).first(plan.known_steps)) text += " " + step;
  for (const HostBytes& input : plan.known_inputs) {
    const std::string_view bytes(reinterpret_cast<const char*>(input.data), input.size);
    text += fmt::format(" {:x}", std::hash<std::string_view>{}(bytes));
  }
  return text;
}

void give_proof(const std::shared_ptr<Scheduler>& scheduler, const SharedBinding& binding,
                Executor& executor) {
  Runtime& runtime = *binding->runtime;
  const ChainPlan& plan = scheduler->chain().plan();
  const bool is_all_known = plan.known_steps == plan.steps.size();
  if (!is_all_known && !runtime.proof_rules().tests_at_start) run_self_test(runtime, executor);
  prove(runtime, subject_of(plan), plan.modules, [&] {
    for (const Module* module : plan.modules) {
      if (!is_all_known) launch_each_kernel(runtime, executor, *module);
    }
    return plan.known_steps == 0 ? "" : try_known_event(scheduler, binding, executor);
  });
}

}  // namespace

void prove_chain(const std::shared_ptr<Scheduler>& scheduler, const SharedBinding& binding,
                 Executor& executor) {
  Runtime& runtime = *binding->runtime;
  ChainBinding::Proof& proof = *binding->proof;
  if (!runtime.proof_rules().is_on || proof.is_given) return;
  const std::lock_guard lock(proof.giving);
  runtime.watchdog().throw_if_failed();
  if (proof.is_given) return;
  const Runtime::OnTrial on_trial(runtime);
  try {
    give_proof(scheduler, binding, executor);
  } catch (const Error& error) {
    executor.finish(Executor::Times::dropped);
    if (binding->is_lost() || error.kind() == ErrorKind::cancelled) throw;
    const Error unproven(
        error.kind(),
        fmt::format("the device {} could not give its proof for the chain {}: {}",
                    runtime.device().info().name, scheduler->chain().plan().name, error.what()));
    if (runtime.proof_rules().is_required) throw runtime.watchdog().fail(unproven);
    runtime.log().warning(unproven.what());
  }
  proof.is_given = true;
}

void prove_on_each_device(const std::shared_ptr<Scheduler>& scheduler) {
  const Route route = scheduler->chain().bindings().route();
  if (route.error) throw Error(*route.error);
  for (const SharedBinding& binding : route.bindings) {
    try {
      Executor executor(*binding->runtime);
      prove_chain(scheduler, binding, executor);
    } catch (const Error&) {
      if (!binding->runtime->is_refused() && !binding->proof->has_failed_to_build) throw;
      return prove_on_each_device(scheduler);
    }
  }
}

void cross_check(const Job& job) {
  Runtime& runtime = *job.binding->runtime;
  const u64 period = runtime.proof_rules().cross_check;
  if (period == 0) return;
  for (const auto& given : job.events) {
    if (!is_an_answer(*given) || job.binding->proof->events++ % period != 0) continue;
    const auto known = run_on_host(job.scheduler, *job.binding, *given);
    if (!is_an_answer(*known)) {
      runtime.log().warning(std::string("an event was not cross-checked: ") + known->error->what());
      continue;
    }
    const std::string how = difference(job.scheduler->chain().plan(), *given, *known);
    if (how.empty()) continue;
    throw runtime.watchdog().fail(WrongAnswer(
        fmt::format("the device {} failed a cross-check, and does not give the CPU's bits: {}{}",
                    runtime.device().info().name, how,
                    period == 1 ? "" : ". Its results since the last cross-check are in doubt")));
  }
}

}  // namespace gpureco::detail
