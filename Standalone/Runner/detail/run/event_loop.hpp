// Takes events from their sources through the chain to the observers.
#pragma once

#include "Standalone/Runner/detail/run/observer.hpp"
#include "Standalone/Runner/detail/run/recorder.hpp"
#include "Standalone/Runner/detail/run/schedule.hpp"
#include "Standalone/Runner/detail/run/selection.hpp"
#include "Standalone/Runner/detail/run/supervised_chain.hpp"

namespace gpureco::runner::detail {

struct EventLoop {
  const Invocation& invocation;
  const Selection& selection;
  SupervisedChain& chain;
  const Observers& observers;
  Recorder& recorder;
  /// Told a few words on how each turn has ended, from any thread.
  std::function<void(std::size_t event, const std::string& outcome)> end_turn;
  /// Told of each run of a turn that has several, with its share of that turn.
  std::function<void(double share)> note_run;
  /// Other ranks can take the remaining events, so a failed device ends the loop even with `skip`.
  bool has_peers = false;
};

/// One worker for each event or batch in flight reads, reconstructs and writes, so with one of them
/// nothing runs beside a timed event. Returns when the schedule is through or the recorder is
/// stopped. What goes wrong with an event goes into the recorder.
void run_events(const EventLoop& loop, Schedule schedule);

}  // namespace gpureco::runner::detail
