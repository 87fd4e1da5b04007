// The records of a run, which its workers keep and which can be closed at any moment.
#pragma once

#include <condition_variable>
#include <functional>
#include <mutex>
#include <optional>

#include "Standalone/Runner/detail/run/run_report.hpp"

namespace gpureco::runner::detail {

/// Any thread may call it. Every event has a record from the start, so none can be lost.
class Recorder {
 public:
  explicit Recorder(std::span<const io::Source> events);

  /// Starts the run's clock anew, once the set-up is over.
  void begin();

  /// The event is on the device, so it fails if the device is given up.
  void start(std::size_t event, const Input& input, const std::string& backend);

  /// Calls `execute`, which runs a batch through the chain and returns the events that went well.
  /// Each of them gets the batch's time, unless it is a warm-up.
  void time(bool is_warm_up, const std::function<std::vector<std::size_t>()>& execute);

  /// Runs `deliver`, which writes the event's files and completes its record, unless the records
  /// are closed. If it throws, the event has failed. Closing waits for it, so the report agrees
  /// with the files.
  void settle(std::size_t event, const std::function<void(EventRecord&)>& deliver);

  /// Without its times, and with whether it is settled.
  [[nodiscard]] std::pair<EventRecord, bool> record(std::size_t event) const;

  /// Of timed runs that another recorder has kept.
  void add_times(std::size_t event, std::span<const float> milliseconds);

  /// No more events should start. The first reason counts.
  void stop(const std::string& reason);
  [[nodiscard]] bool is_stopped() const;

  /// Gives the events and times, the first time that it is called. With `device_lost`, events on
  /// the device have failed; all others without a result are skipped.
  std::optional<RunReport> close(bool device_lost);

  /// Events that were never reached are then left out of the report, and not skipped.
  void forgive_unreached();

 private:
  enum class Stage : char { waiting, on_device, settled };

  void begin_timed();
  void end_timed();

  mutable std::mutex mutex_;
  std::condition_variable delivered_;
  RunReport report_;
  std::vector<Stage> stages_;
  std::vector<std::vector<float>> milliseconds_;
  unsigned deliveries_ = 0;
  unsigned timed_executions_ = 0;
  Clock::time_point start_ = Clock::now();
  Clock::time_point busy_since_;
  bool closed_ = false;
  bool forgives_ = false;
};

}  // namespace gpureco::runner::detail
