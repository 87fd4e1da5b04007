// Takes events from their sources through the tracker to the observers.
#pragma once

#include <span>

#include "Standalone/run/ledger.hpp"
#include "Standalone/run/observer.hpp"
#include "Standalone/run/schedule.hpp"
#include "Standalone/run/tracker.hpp"

namespace gpureco::standalone {

struct EventLoop {
  const Invocation& invocation;
  std::span<const EventEntry> entries;
  Tracker& tracker;
  const Observers& observers;
  Ledger& ledger;
  /// Told a few words on how each turn has ended, from any thread.
  std::function<void(std::size_t event, const std::string& outcome)> end_turn;
  /// Told of each run of a turn that has several, with its share of that turn.
  std::function<void(double share)> note_run;
  /// Other ranks can take the remaining events, so a failed device ends the loop even with `skip`.
  bool has_peers = false;
};

/// One worker for each event in flight reads, reconstructs and writes, so with one of them nothing
/// runs beside a timed event. Returns when the schedule is through or the ledger is stopped.
/// What goes wrong with an event goes into the ledger.
void run_events(const EventLoop& loop, Schedule schedule);

}  // namespace gpureco::standalone
