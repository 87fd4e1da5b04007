#include "Standalone/run/event_loop.hpp"

#include <fmt/core.h>

#include <thread>

#include "Base/base_settings.hpp"
#include "Standalone/settings.hpp"

namespace gpureco::standalone {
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
        is_spoilt_(loop.entries.size()) {}

  void run() {
    // The others start once an event is on the device, so that an injected fault meets the first.
    work();
    helpers_.clear();
  }

 private:
  void work() {
    while (const std::optional<Turn> turn = next_turn()) take(*turn);
  }

  void start_helpers() {
    const std::int64_t in_flight = loop_.invocation.settings.integer(setting::in_flight);
    for (std::int64_t i = 1; i < in_flight; ++i) helpers_.emplace_back([this] { work(); });
  }

  std::optional<Turn> next_turn() {
    const std::scoped_lock lock(mutex_);
    while (spoilt_ < is_spoilt_.size() && !loop_.ledger.is_stopped() && !is_interrupted()) {
      const std::optional<Turn> turn = schedule_();
      if (!turn || !is_spoilt_[turn->event]) return turn;
    }
    return {};
  }

  [[nodiscard]] bool is_interrupted() const {
    return loop_.invocation.supervisor.interruption().stop_requested();
  }

  void take(Turn turn) {
    std::optional<InputEvent> input;
    try {
      input = loop_.entries[turn.event].load();
      if (!turn.is_repeat && !input->warning.empty()) log_.warning(input->warning);
      loop_.ledger.start(turn.event, *input, loop_.tracker.rec().device().backend);
      if (resumes_ && !turn.is_repeat && recall(turn.event, *input)) return;
      const tpc::Tracks tracks = reconstruct(turn, *input);
      if (!turn.is_repeat) deliver(turn.event, *input, tracks);
      loop_.end_turn(turn.event,
                     fmt::format("{} clusters, {} tracks", input->rows(), tracks.size()));
    } catch (const Error& error) {
      if (error.kind() == ErrorKind::cancelled && is_interrupted()) return;
      give_up(turn.event, error, !input);
    } catch (const std::exception& error) {
      give_up(turn.event, Error(ErrorKind::input, error.what()), !input);
    }
  }

  bool recall(std::size_t event, const InputEvent& input) {
    EventRecord earlier = loop_.ledger.record(event).first;
    const bool is_done = std::ranges::any_of(loop_.observers, [&](const auto& observer) {
      return observer->recall(loop_.entries[event], input, earlier);
    });
    if (!is_done) return false;
    earlier.status = Status::ok;
    earlier.resumed = true;
    earlier.backend.clear();
    loop_.ledger.settle(event, [&](EventRecord& record) { record = earlier; });
    loop_.end_turn(event, "already done");
    return true;
  }

  tpc::Tracks reconstruct(Turn turn, const InputEvent& input) {
    std::optional<tpc::Tracks> tracks;
    for (std::int64_t run = turn.is_repeat ? 0 : -warm_ups_; run < runs_; ++run) {
      if (is_interrupted()) throw Error(ErrorKind::cancelled, "interrupted");
      tracks.reset();  // Two results at once would raise the peak of memory.
      loop_.ledger.time(turn.event, run < 0, [&] {
        const Future<tpc::Tracks> future = loop_.tracker.submit(input);
        std::call_once(helpers_started_, [this] { start_helpers(); });
        tracks = loop_.tracker.wait(future);
      });
      const std::int64_t all_runs = runs_ + (turn.is_repeat ? 0 : warm_ups_);
      if (all_runs > 1) loop_.note_run(1 / static_cast<double>(all_runs));
    }
    return *tracks;
  }

  void deliver(std::size_t event, const InputEvent& input, const tpc::Tracks& tracks) {
    loop_.ledger.settle(event, [&](EventRecord& record) {
      record.backend = tracks.results().backend();
      record.reruns = tracks.results().reruns();
      record.tracks = tracks.size();
      record.caps = tracks.caps();
      for (const auto& observer : loop_.observers) {
        observer->event_done(loop_.entries[event], input, tracks);
      }
      record.status = Status::ok;
    });
    const tpc::Caps caps = tracks.caps();
    if (caps.links == 0 && caps.searches == 0 && caps.matches == 0) return;
    log_.warning(fmt::format(
        "{}: so dense that some candidates were not tried: {} links, {} searches and {} matches",
        name_of(event), caps.links, caps.searches, caps.matches));
  }

  void give_up(std::size_t event, const Error& error, bool unreadable) {
    const Status status = error.kind() == ErrorKind::skipped ? Status::skipped : Status::failed;
    loop_.ledger.settle(event, [&](EventRecord& record) {
      record.status = status;
      record.unreadable = unreadable;
      record.error = error.what();
    });
    if (status == Status::failed) {
      log_.error(unreadable ? error.what() : fmt::format("{}: {}", name_of(event), error.what()));
    }
    if (status == Status::skipped ? loop_.has_peers : !unreadable && has_lost_device(error)) {
      loop_.ledger.stop(fmt::format("the device failed on {}", name_of(event)));
    }
    loop_.end_turn(event, std::string(to_string(status)));
    const std::scoped_lock lock(mutex_);
    if (!is_spoilt_[event]) ++spoilt_;
    is_spoilt_[event] = true;
  }

  [[nodiscard]] bool has_lost_device(const Error& error) const {
    return (error.kind() == ErrorKind::stuck || error.kind() == ErrorKind::device) &&
           loop_.tracker.rec().failure();
  }

  [[nodiscard]] const std::string& name_of(std::size_t event) const {
    return loop_.entries[event].name;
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
  std::once_flag helpers_started_;
  std::vector<std::jthread> helpers_;
};

}  // namespace

void run_events(const EventLoop& loop, Schedule schedule) {
  Workers(loop, std::move(schedule)).run();
}

}  // namespace gpureco::standalone
