// A run of several ranks, as one of them sees it. Every rank runs events and keeps its own records;
// the first one also hands the events out, and merges them. docs/batch-jobs.md has the rules.
#pragma once

#include <condition_variable>
#include <deque>

#include "Standalone/Runner/detail/process/progress.hpp"
#include "Standalone/Runner/detail/ranks/dispatcher.hpp"
#include "Standalone/Runner/detail/ranks/mpi_thread.hpp"
#include "Standalone/Runner/detail/run/observer.hpp"
#include "Standalone/Runner/detail/run/selection.hpp"

namespace gpureco::runner::detail {

class Job {
 public:
  /// Returns once all ranks have joined.
  Job(const Invocation& invocation, int ranks);

  [[nodiscard]] const Place& place() const { return mpi_.place(); }
  [[nodiscard]] bool is_first() const { return place().rank == 0; }

  /// Before all that follows. `observers` must live until `end` has returned.
  void begin(const Selection& selection, const Observers& observers);

  /// One thread at a time may ask. The answer can take as long as the slowest rank needs to start.
  std::optional<Turn> next_turn();
  /// Any thread may call it. The news goes out with the next request.
  void end_turn(EndedTurn turn);

  /// Gives this rank's closed records. The first rank waits for the others and gets the job's.
  std::optional<RunReport> hand_in(RunReport own);

  /// Returns once the first rank has called it too: a launcher may end all ranks when one exits.
  void end(ExitCode code);

 private:
  Request gather_news();
  void submit(Request request);
  void receive(const Message& message);
  void dispatch(int rank, Request request);
  void send_answers();
  void tick();
  /// False if it gave up, `grace` after Ctrl-C or SIGTERM.
  bool wait_until(std::unique_lock<std::mutex>& lock, Clock::duration grace,
                  const std::function<bool()>& is_ready);

  const Invocation& invocation_;
  const Observers* observers_ = nullptr;
  std::uint64_t work_ = 0;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<EndedTurn> ended_;
  std::set<std::size_t> taken_;
  std::deque<std::optional<Turn>> answers_;
  std::size_t unanswered_ = 0;
  double waiting_seconds_ = 0;
  bool has_left_ = false;
  std::optional<Dispatcher> dispatcher_;  // These two on the first rank, until it has all records.
  std::optional<Progress> progress_;
  bool is_whole_ = true;

  MpiThread mpi_;  // Last, so that its thread ends first.
};

}  // namespace gpureco::runner::detail
