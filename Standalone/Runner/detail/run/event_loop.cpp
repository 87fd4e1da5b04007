#include "Standalone/Runner/detail/run/event_loop.hpp"

#include <fmt/core.h>

#include <thread>

#include "Base/base_settings.hpp"
#include "Standalone/Runner/detail/process/failure.hpp"

namespace gpureco::runner::detail {
namespace {

std::int64_t warm_up_runs(const Settings& settings) {
  const bool is_benchmark = is_given(settings, option::runs) || is_given(settings, option::warmup);
  return is_benchmark ? settings.integer(option::warmup) : 0;
}

class Workers {
 public:
  Workers(const EventLoop& loop, Schedule schedule)
      : loop_(loop),
        log_(loop.invocation.log),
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
    while (const std::optional<Turn> turn = next_turn()) take(*turn);
  } catch (const std::exception& exception) {
    stop_for(exception);
  }

  void stop_for(const std::exception& exception) {
    const Error error = as_error(exception);
    if (!loop_.recorder.is_stopped()) log_.error(error.what());
    loop_.recorder.stop(error.what());
  }

  void start_helpers() {
    const std::int64_t in_flight = loop_.invocation.settings.integer(setting::in_flight);
    std::unique_lock lock(mutex_);  // None takes a turn before all have started.
    try {
      for (std::int64_t i = 1; i < in_flight; ++i) helpers_.emplace_back([this] { work(); });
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

  void take(Turn turn) {
    std::shared_ptr<const Input> input;
    try {
      input = loop_.selection.load(turn.event);
      if (!turn.is_repeat && !input->warning.empty()) log_.warning(input->warning);
      loop_.recorder.start(turn.event, *input, loop_.chain.rec().device().backend);
      if (resumes_ && !turn.is_repeat && recall(turn.event, *input)) return;
      const Results results = reconstruct(turn, *input);
      loop_.end_turn(turn.event, turn.is_repeat ? "again" : deliver(turn.event, *input, results));
    } catch (const std::exception& exception) {
      const Error error = as_error(exception);
      if (error.kind() == ErrorKind::cancelled && is_interrupted()) return;
      give_up(turn.event, error, !input && error.kind() != ErrorKind::out_of_memory);
    }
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

  Results reconstruct(Turn turn, const Input& input) {
    std::optional<Results> results;
    for (std::int64_t run = turn.is_repeat ? 0 : -warm_ups_; run < runs_; ++run) {
      if (is_interrupted()) throw Error(ErrorKind::cancelled, "interrupted");
      results.reset();  // Two results at once would raise the peak of memory.
      loop_.recorder.time(turn.event, run < 0, [&] {
        results = loop_.chain.run(
            input, {}, [this] { std::call_once(helpers_started_, [this] { start_helpers(); }); });
      });
      const std::int64_t all_runs = runs_ + (turn.is_repeat ? 0 : warm_ups_);
      if (all_runs > 1) loop_.note_run(1 / static_cast<double>(all_runs));
    }
    return *results;
  }

  /// Returns a few words on the event.
  std::string deliver(std::size_t event, const Input& input, const Results& results) {
    const Program& program = loop_.invocation.program;
    Output output = loop_.selection.workflow().output(input, results);
    check_columns(output.table, program.layout.output);
    output.counts.resize(program.output_counters.size());
    loop_.recorder.settle(event, [&](EventRecord& record) {
      record.backend = results.backend();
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
  const std::int64_t warm_ups_;
  const std::int64_t runs_;
  const bool resumes_;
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
