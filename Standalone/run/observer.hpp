// Whatever is made of a run's results: track files, reports, figures.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "Kernels/Tpc/tracking.hpp"
#include "Standalone/input/input_event.hpp"
#include "Standalone/run/run_report.hpp"

namespace gpureco::standalone {

class RunObserver {
 public:
  virtual ~RunObserver() = default;

  /// The files that it will write for these events. They are checked before the run starts.
  [[nodiscard]] virtual std::vector<std::string> outputs(std::span<const EventEntry>) const {
    return {};
  }

  /// Once, when the outputs are checked and before any event. Only on the first rank.
  virtual void run_starts() {}

  /// For --resume: whether it holds this event's tracks from an earlier run. If so it completes
  /// the record, and the event neither runs nor reaches `event_done`.
  virtual bool recall(const EventEntry&, const InputEvent&, EventRecord&) { return false; }

  /// The files that it will read besides those of the events, which no output may replace.
  [[nodiscard]] virtual std::vector<std::string> inputs(std::span<const EventEntry>) const {
    return {};
  }

  /// Once for each event that has tracks; from several threads at once, and in any order, if
  /// several events are in flight. An exception fails the event. `InputEvent::ids` turns the
  /// tracks' cluster ids into those of the source.
  virtual void event_done(const EventEntry&, const InputEvent&, const tpc::Tracks&) {}

  /// Every rank of a job has its own observers. Those of the other ranks are asked after each event
  /// for what they have gathered since they were last asked, and the first rank's get whatever is
  /// not empty. Both calls may come while `event_done` runs. run/archive.hpp packs plain data.
  virtual std::string take_share() { return {}; }
  virtual void add_share(std::string_view) {}

  /// Once, before any observer's `run_done`: adds what it has gathered.
  virtual void contribute(RunReport&) {}

  /// Once, also after a failure or Ctrl-C. Only on the first rank, with the events of all.
  /// An exception makes the exit code 1.
  virtual void run_done(const RunReport&) {}
};

using Observers = std::vector<std::unique_ptr<RunObserver>>;

}  // namespace gpureco::standalone
