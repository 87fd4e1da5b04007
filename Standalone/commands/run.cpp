#include <mutex>

#include "Standalone/cli/command.hpp"
#include "Standalone/output/observers.hpp"
#include "Standalone/output/output_file.hpp"
#include "Standalone/run/event_loop.hpp"
#include "Standalone/run/selection.hpp"
#include "Standalone/settings.hpp"

namespace gpureco::standalone {
namespace {

/// How long the supervisor waits for a report that is already being written.
constexpr std::chrono::seconds report_grace(10);

/// A run ends in `finish`, called once: by the command, or by the supervisor if that is blocked.
class Run {
 public:
  explicit Run(const Invocation& invocation)
      : invocation_(invocation),
        selection_(select_events(invocation)),
        observers_(make_observers(invocation)),
        ledger_(selection_.entries) {
    std::vector<std::string> inputs = selection_.inputs;
    std::vector<std::string> outputs;
    for (const auto& observer : observers_) {
      std::ranges::move(observer->inputs(selection_.entries), std::back_inserter(inputs));
      std::ranges::move(observer->outputs(selection_.entries), std::back_inserter(outputs));
    }
    prepare_outputs(outputs, inputs);
    invocation_.supervisor.set_rescue([this](const std::string& reason, bool is_failure) {
      ledger_.stop(reason);
      finish(is_failure);
    });
  }
  Run(const Run&) = delete;
  Run& operator=(const Run&) = delete;
  ~Run() { invocation_.supervisor.set_rescue(nullptr); }

  ExitCode execute() {
    Tracker tracker(invocation_, as_observers_need(invocation_.settings),
                    *selection_.options.detector);
    describe(tracker);
    invocation_.supervisor.device_is_ready();
    work(tracker);
    if (invocation_.supervisor.interruption().stop_requested())
      ledger_.stop("the run was interrupted");
    describe(tracker);
    const ExitCode code = finish(/*device_lost=*/false);
    invocation_.supervisor.conclude(code);
    return code;
  }

 private:
  void work(Tracker& tracker) {
    const std::size_t events = selection_.entries.size();
    const std::chrono::duration<double> duration(invocation_.settings.real(option::duration));
    Schedule schedule = each_once(events);
    if (duration.count() > 0) {
      schedule = round_until(events, Clock::now() + std::chrono::ceil<Clock::duration>(duration));
      ledger_.forgive_unreached();
    }
    Progress progress(invocation_.console, invocation_.log, events, duration.count());
    ledger_.begin();
    run_events({invocation_, selection_.entries, tracker, observers_, ledger_, progress},
               std::move(schedule));
  }

  void describe(const Tracker& tracker) {
    const Supervisor::DeviceCall call(invocation_.supervisor, "collecting its statistics");
    DeviceReport device = DeviceReport::of(tracker.rec());
    const std::scoped_lock lock(finish_mutex_);
    device_ = std::move(device);
  }

  ExitCode finish(bool device_lost) {
    const std::unique_lock lock(finish_mutex_, std::chrono::system_clock::now() + report_grace);
    std::optional<RunReport> report = lock ? ledger_.close(device_lost) : std::nullopt;
    if (!report) return ExitCode::events_failed;
    report->device = device_;
    report->settings = invocation_.settings;
    report->detector = selection_.options.detector->name;
    report->peak_resident_bytes = peak_resident_bytes();
    for (const auto& observer : observers_) observer->contribute(*report);
    const bool reported = tell_observers(*report);
    const ExitCode code = exit_code_of(report->events);
    return code == ExitCode::done && !reported ? ExitCode::events_failed : code;
  }

  bool tell_observers(const RunReport& report) {
    bool all_succeeded = true;
    for (const auto& observer : observers_) {
      try {
        observer->run_done(report);
      } catch (const std::exception& error) {
        invocation_.log.error(error.what());
        all_succeeded = false;
      }
    }
    return all_succeeded;
  }

  const Invocation& invocation_;
  const Selection selection_;
  const Observers observers_;
  Ledger ledger_;
  std::timed_mutex finish_mutex_;
  DeviceReport device_;
};

}  // namespace

ExitCode run_command(const Invocation& invocation) { return Run(invocation).execute(); }

}  // namespace gpureco::standalone
