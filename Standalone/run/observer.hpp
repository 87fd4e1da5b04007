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

  /// Once for each event that has tracks; from several threads at once, and in any order, if
  /// several events are in flight. An exception fails the event. `InputEvent::ids` turns the
  /// tracks' cluster ids into those of the source.
  virtual void event_done(const EventEntry&, const InputEvent&, const tpc::Tracks&) {}

  /// Once, also after a failure or Ctrl-C. An exception makes the exit code 1.
  virtual void run_done(const RunReport&) {}
};

using Observers = std::vector<std::unique_ptr<RunObserver>>;

}  // namespace gpureco::standalone
