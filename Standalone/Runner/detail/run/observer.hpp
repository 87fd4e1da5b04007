// Whatever is made of a run's results: files, reports, figures.
#pragma once

#include "Standalone/Runner/detail/run/run_report.hpp"
#include "Standalone/Runner/workflow.hpp"

namespace gpureco::runner::detail {

class RunObserver {
 public:
  virtual ~RunObserver() = default;

  /// The files that it will write for these events. They are checked before the run starts.
  [[nodiscard]] virtual io::Texts outputs(std::span<const io::Source>) const { return {}; }

  /// Once, when the outputs are checked and before any event. Only on the first rank.
  virtual void run_starts(std::span<const io::Source>) {}

  /// For --resume: whether it holds this event's results from an earlier run. If so it completes
  /// the record, and the event neither runs nor reaches `event_done`.
  virtual bool recall(const Input&, EventRecord&) { return false; }

  /// These four are called as `Analysis::add` and its namesakes are.
  virtual void event_done(const Input&, const Results&, const Output&) {}
  virtual void collect(Chain&) {}
  virtual std::string take_share() { return {}; }
  virtual void add_share(std::string_view) {}

  /// Once, before any observer's `run_done`: adds what it has gathered.
  virtual void contribute(RunReport&) {}

  /// Once, also after a failure or Ctrl-C. Only on the first rank, with the events of all.
  /// An exception makes the exit code 1.
  virtual void run_done(const RunReport&) {}
};

using Observers = std::vector<std::unique_ptr<RunObserver>>;

}  // namespace gpureco::runner::detail
