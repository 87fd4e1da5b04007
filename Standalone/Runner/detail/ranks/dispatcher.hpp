// The first rank's records of a job. It decides and sends nothing, so it is tested without MPI.
#pragma once

#include <set>

#include "Standalone/Runner/detail/ranks/messages.hpp"
#include "Standalone/Runner/detail/run/recorder.hpp"
#include "Standalone/Runner/detail/run/schedule.hpp"

namespace gpureco::runner::detail {

struct DispatchRules {
  int ranks = 1;
  std::uint64_t work = 0;        ///< The fingerprint that every request must have.
  double duration = 0;           ///< Of a run for a set time, in seconds; else 0.
  bool outlives_a_rank = false;  ///< Whether the others go on when one loses its device.
  unsigned silent_ticks = 0;     ///< After which a rank is lost. 0 waits for ever.
};

/// One thread at a time may call it.
class Dispatcher {
 public:
  using Answers = std::vector<std::pair<int, std::optional<Turn>>>;

  Dispatcher(std::span<const io::Source> entries, DispatchRules rules, Logger log);

  /// Whether the rank still belongs to the job. Any message shows that it lives.
  bool hear_from(int rank);
  void take(int rank, Request request);
  void tick();
  void stop(const std::string& reason);

  /// For the ranks that wait. There are none until all have opened their devices, so that a rank
  /// that disagrees shows before anything is written, and the clock starts for all at once.
  Answers answers();

  [[nodiscard]] bool is_over() const;
  [[nodiscard]] bool has_lost_a_rank() const;

  /// Once only. The settings and the program are left to the caller.
  RunReport close();

 private:
  enum class State { starting, working, left, lost };

  struct Rank {
    State state = State::starting;
    unsigned silent_ticks = 0;
    std::set<std::size_t> held;  ///< Events whose first turn it has and has not ended.
    RankReport report;
  };

  void keep_record(int rank, std::size_t event, EventRecord record);
  void take_final_report(int rank, FinalReport final_report);
  void retire(int rank, const std::string& reason, bool stops_job);

  const DispatchRules rules_;
  const std::size_t events_;
  const Logger log_;
  Recorder recorder_;
  Schedule schedule_;
  std::vector<Rank> ranks_;
  std::set<int> asking_;
  int starting_;
  std::size_t executions_ = 0;
  double busy_seconds_ = 0;
};

}  // namespace gpureco::runner::detail
