#include "Standalone/Runner/detail/run/event_loop.hpp"

#include <fmt/core.h>

#include <thread>

#include "Standalone/Runner/detail/process/failure.hpp"

namespace gpureco::runner::detail {
namespace {

std::int64_t warm_up_runs(const Settings& settings) {
  const bool is_benchmark = is_given(settings, option::runs) || is_given(settings, option::warmup);
  return is_benchmark ? settings.integer(option::warmup) : 0;
}

/// An event on its way through the chain.
struct Task {
  Turn turn;
  std::shared_ptr<const Input> input = {};
  std::optional<Future<Results>> future = {};
  std::optional<Results> results = {};
  bool has_failed = false;
};

class Workers {
 public:
  Workers(const EventLoop& loop, Schedule schedule)
      : loop_(loop),
        log_(loop.invocation.log),
        concurrency_(loop.chain.chain().concurrency()),
        warm_ups_(warm_up_runs(loop.invocation.settings)),
        runs_(loop.invocation.settings.integer(option::runs)),
        resumes_(loop.invocation.settings.flag(option::resume)),
        schedule_(std::move(schedule)),
        is_spoilt_(loop.selection.events().size()) {}

  void run() {
    // The others start once an event is on the device, so that an injected fault meets the first.
    work();
    helpers_.clear();
  }

 private:
  void work() try {
    for (bool has_more = true; has_more;) {
      std::vector<Task> batch;
      has_more = gather(batch);
      reconstruct(batch);
    }
  } catch (const std::exception& exception) {
    stop_for(exception);
  }

  void stop_for(const std::exception& exception) {
    const Error error = as_error(exception);
    if (!loop_.recorder.is_stopped()) log_.error(error.what());
    loop_.recorder.stop(error.what());
  }

  void start_helpers() {
    std::unique_lock lock(mutex_);  // None takes a turn before all have started.
    try {
      for (std::size_t i = 1; i < concurrency_.in_flight; ++i)
        helpers_.emplace_back([this] { work(); });
    } catch (const std::exception& exception) {
      is_short_of_threads_ = true;
      lock.unlock();
      helpers_.clear();  // Their stacks may be the memory that all else lacks.
      stop_for(exception);
    }
  }

  std::optional<Turn> next_turn() {
    const std::scoped_lock lock(mutex_);
    if (is_short_of_threads_) return {};
    while (spoilt_ < is_spoilt_.size() && !loop_.recorder.is_stopped() && !is_interrupted()) {
      const std::optional<Turn> turn = schedule_();
      if (!turn || !is_spoilt_[turn->event]) return turn;
    }
    return {};
  }

  [[nodiscard]] bool is_interrupted() const { return loop_.invocation.is_interrupted(); }

  /// Whatever goes wrong in `step` ends this event alone.
  void attempt(Task& task, const std::function<void()>& step) try {
    if (!task.has_failed) step();
  } catch (const std::exception& exception) {
    task.has_failed = true;
    const Error error = as_error(exception);
    if (error.kind() == ErrorKind::cancelled && is_interrupted()) return;
    give_up(task.turn.event, error, !task.input && error.kind() != ErrorKind::out_of_memory);
  }

  /// Loads the events of a batch. False once the schedule is through.
  bool gather(std::vector<Task>& batch) {
    for (std::size_t rows = 0;
         batch.size() < concurrency_.batch && rows < concurrency_.batch_elements;) {
      const std::optional<Turn> turn = next_turn();
      if (!turn) return false;
      Task task{*turn};
      attempt(task, [&] {
        task.input = loop_.selection.load(turn->event);
        if (!turn->is_repeat && !task.input->warning.empty()) log_.warning(task.input->warning);
        loop_.recorder.start(turn->event, *task.input, loop_.chain.rec().device().backend);
        if (resumes_ && !turn->is_repeat && recall(turn->event, *task.input)) return;
        rows += batch.emplace_back(task).input->rows;
      });
    }
    return true;
  }

  bool recall(std::size_t event, const Input& input) {
    EventRecord earlier = loop_.recorder.record(event).first;
    const bool is_done = std::ranges::any_of(
        loop_.observers, [&](const auto& observer) { return observer->recall(input, earlier); });
    if (!is_done) return false;
    earlier.status = Status::ok;
    earlier.resumed = true;
    earlier.backend.clear();
    loop_.recorder.settle(event, [&](EventRecord& record) { record = earlier; });
    loop_.end_turn(event, "already done");
    return true;
  }

  void reconstruct(std::vector<Task>& batch) {
    const bool is_repeat = std::ranges::all_of(batch, &Turn::is_repeat, &Task::turn);
    const std::int64_t all_runs = runs_ + (is_repeat ? 0 : warm_ups_);
    for (std::int64_t run = runs_ - all_runs; run < runs_ && !batch.empty(); ++run) {
      if (is_interrupted()) return;
      for (Task& task : batch) task.results.reset();  // Two at once would raise the peak of memory.
      loop_.recorder.time(run < 0, [&] { return run_once(batch); });
      std::erase_if(batch, [](const Task& task) { return task.has_failed; });
      if (all_runs > 1)
        loop_.note_run(static_cast<double>(batch.size()) / static_cast<double>(all_runs));
    }
    for (Task& task : batch) {
      attempt(task, [&] {
        const auto [event, repeats] = task.turn;
        loop_.end_turn(event, repeats ? "again" : deliver(event, *task.input, *task.results));
      });
    }
  }

  /// Returns the events that have results.
  std::vector<std::size_t> run_once(std::vector<Task>& batch) {
    {
      const std::scoped_lock lock(submitting_);
      for (Task& task : batch) {
        const SubmitOptions options{.more_follow = &task != &batch.back()};
        attempt(task, [&] { task.future = loop_.chain.submit(*task.input, options); });
      }
    }
    std::call_once(helpers_started_, [this] { start_helpers(); });
    std::vector<std::size_t> done;
    for (Task& task : batch) {
      attempt(task, [&] {
        task.results = loop_.chain.get(*std::exchange(task.future, std::nullopt));
        done.push_back(task.turn.event);
      });
    }
    return done;
  }

  /// Returns a few words on the event.
  std::string deliver(std::size_t event, const Input& input, const Results& results) {
    const Program& program = loop_.invocation.program;
    Output output = loop_.selection.workflow().output(input, results);
    check_columns(output.table, program.layout.output);
    output.counts.resize(program.output_counters.size());
    loop_.recorder.settle(event, [&](EventRecord& record) {
      record.backend = results.backend();
      record.device_id = results.device_id();
      record.reruns = results.reruns();
      record.output_rows = output.table.rows();
      record.output_counts = output.counts;
      for (const auto& observer : loop_.observers) observer->event_done(input, results, output);
      record.status = Status::ok;
    });
    if (!output.warning.empty()) log_.warning(fmt::format("{}: {}", input.name, output.warning));
    return fmt::format("{} {}, {} {}", input.rows, program.layout.input.name, output.table.rows(),
                       program.layout.output.name);
  }

  void give_up(std::size_t event, const Error& error, bool unreadable) {
    const Status status = error.kind() == ErrorKind::skipped ? Status::skipped : Status::failed;
    loop_.recorder.settle(event, [&](EventRecord& record) {
      record.status = status;
      record.unreadable = unreadable;
      record.error = error.what();
    });
    if (status == Status::failed) {
      log_.error(unreadable ? error.what() : fmt::format("{}: {}", name_of(event), error.what()));
    }
    if (status == Status::skipped ? loop_.has_peers : !unreadable && has_lost_device(error)) {
      loop_.recorder.stop(fmt::format("the device failed on {}", name_of(event)));
    }
    loop_.end_turn(event, std::string(to_string(status)));
    const std::scoped_lock lock(mutex_);
    if (!is_spoilt_[event]) ++spoilt_;
    is_spoilt_[event] = true;
  }

  [[nodiscard]] bool has_lost_device(const Error& error) const {
    return (error.kind() == ErrorKind::stuck || error.kind() == ErrorKind::device) &&
           loop_.chain.rec().failure();
  }

  [[nodiscard]] const std::string& name_of(std::size_t event) const {
    return loop_.selection.events()[event].name;
  }

  const EventLoop& loop_;
  const Logger& log_;
  const Concurrency concurrency_;
  const std::int64_t warm_ups_;
  const std::int64_t runs_;
  const bool resumes_;
  std::mutex submitting_;  // So that the events of two batches do not mingle.
  std::mutex mutex_;
  Schedule schedule_;
  std::vector<bool> is_spoilt_;  // Such an event gets no further turn.
  std::size_t spoilt_ = 0;
  bool is_short_of_threads_ = false;
  std::once_flag helpers_started_;
  std::vector<std::jthread> helpers_;
};

}  // namespace

void run_events(const EventLoop& loop, Schedule schedule) {
  Workers(loop, std::move(schedule)).run();
}

}  // namespace gpureco::runner::detail
