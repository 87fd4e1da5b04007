// What a run leaves behind, as plain data.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "Standalone/Runner/detail/cli/program.hpp"
#include "Standalone/Runner/detail/process/exit_code.hpp"
#include "Standalone/Runner/detail/process/warnings.hpp"

namespace gpureco::runner::detail {

enum class Status { ok, failed, skipped };

std::string_view to_string(Status status);

struct EventRecord {
  std::string name;
  std::string file;
  Status status = Status::skipped;
  bool unreadable = false;
  bool resumed = false;        ///< Its results are those of an earlier run.
  int rank = 0;                ///< That took it.
  std::string error;           ///< Unless it is ok.
  std::string backend;         ///< That made its results, or failed to.
  std::string device_id;       ///< Within that backend, if it made results.
  std::size_t input_rows = 0;  ///< In its source, before any were left out.
  std::size_t output_rows = 0;
  std::vector<std::size_t> input_counts;  ///< These two are empty until they are known.
  std::vector<std::size_t> output_counts;
  unsigned reruns = 0;  ///< Because a buffer had to grow.
  /// Of each timed run, from the input in host memory to the results in host memory.
  std::vector<float> milliseconds;
};

/// What one device has done for a run.
struct DeviceShare {
  std::string host;  ///< Empty for a single process.
  DeviceInfo device;
  std::string program;
  std::size_t events = 0;   ///< Whose results it made in this run.
  bool has_failed = false;  ///< At any time.
  bool is_fallback = false;
  unsigned reopened = 0;
};

/// What the library knows; `device`, `program` and `memory` are of its first device. It is missing
/// what a blocked driver kept us from asking.
struct DeviceReport {
  DeviceInfo device;
  std::string choice;
  std::string program;
  std::vector<Timer> timers;
  MemoryStatistics memory;
  EventStatistics handles;
  std::vector<TraceSpan> trace;
  std::size_t lost_spans = 0;      ///< For which the trace had no room.
  std::vector<DeviceShare> all{};  ///< That were opened, as yet without host and events.

  static DeviceReport of(const Reconstruction& rec);
};

/// One process of a job.
struct RankReport {
  std::string host;
  DeviceReport device;
  std::string stop_reason;     ///< If it left the job early.
  std::size_t turns = 0;       ///< Events that were handed to it.
  double waiting_seconds = 0;  ///< For those, after its first.
  std::size_t peak_resident_bytes = 0;
};

struct RunReport {
  /// Of a job: the first rank's, with the timers of all, and the memory with the highest peak.
  DeviceReport device;
  std::vector<RankReport> ranks;  ///< Empty for a single process.
  double hand_out_seconds = 0;    ///< That the first rank spent on serving the others.
  Settings settings;
  const Program* program = nullptr;
  std::vector<EventRecord> events;  ///< In the order of the input.
  std::string stop_reason;          ///< If the run ended early.
  std::size_t executions = 0;       ///< Of the chain, with the warm-up runs.
  double wall_seconds = 0;          ///< From the first event on, with reading and writing.
  double busy_seconds = 0;          ///< In which at least one timed run was under way.
  std::size_t peak_resident_bytes = 0;
  std::vector<Findings> findings;
  Warnings warnings;
};

struct Latency {
  double median = 0, p90 = 0, p99 = 0, max = 0;  ///< ms
};

struct RunTotals {
  std::size_t ok = 0, failed = 0, skipped = 0;
  std::size_t resumed = 0;                      ///< Of those that are ok.
  std::size_t input_rows = 0, output_rows = 0;  ///< Of the events that are ok.
  /// Of the timed runs, over `busy_seconds`.
  double events_per_second = 0, rows_per_second = 0;
  Latency latency;
};

/// Interpolates between neighbours, so the median of two is their mean. 0 for no values.
double percentile(std::vector<float> values, double percent);

RunTotals totals_of(const RunReport& report);

/// Those that were opened, and those that events fell back to. Ranks may share one.
std::vector<DeviceShare> devices_of(const RunReport& report);

ExitCode exit_code_of(std::span<const EventRecord> events);
/// The same, unless a job did not start because a rank has no device.
ExitCode exit_code_of(const RunReport& report);

/// Of this process; 0 if the system does not say.
std::size_t peak_resident_bytes();

}  // namespace gpureco::runner::detail
