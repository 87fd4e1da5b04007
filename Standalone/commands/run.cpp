#include <mutex>

#include "Base/base_settings.hpp"
#include "Standalone/cli/command.hpp"
#include "Standalone/output/observers.hpp"
#include "Standalone/output/output_file.hpp"
#include "Standalone/ranks/job.hpp"
#include "Standalone/ranks/launch.hpp"
#include "Standalone/run/event_loop.hpp"
#include "Standalone/run/selection.hpp"
#include "Standalone/settings.hpp"

namespace gpureco::standalone {
namespace {

/// How long the supervisor waits for a report that is already being written.
constexpr std::chrono::seconds report_grace(10);

std::unique_ptr<ranks::Job> join_job(const Invocation& invocation) {
  const int count = ranks::launched_ranks(invocation.settings);
  return count > 1 ? std::make_unique<ranks::Job>(invocation, count) : nullptr;
}

Invocation with_logger(Invocation invocation, Logger log) {
  invocation.log = std::move(log);
  return invocation;
}

class ScopedRescue {
 public:
  ScopedRescue(Supervisor& supervisor, Supervisor::Rescue rescue) : supervisor_(supervisor) {
    supervisor_.set_rescue(std::move(rescue));
  }
  ScopedRescue(const ScopedRescue&) = delete;
  ScopedRescue& operator=(const ScopedRescue&) = delete;
  ~ScopedRescue() { supervisor_.set_rescue(nullptr); }

 private:
  Supervisor& supervisor_;
};

/// A run ends in `finish`, called once: by the command, or by the supervisor if that is blocked.
class Run {
 public:
  /// `job` is null for a single process.
  Run(const Invocation& invocation, Selection selection, std::unique_ptr<ranks::Job> job)
      : is_first_(!job || job->is_first()),
        invocation_(job ? with_logger(invocation, ranks::logger_for(job->place(), invocation.log))
                        : invocation),
        selection_(std::move(selection)),
        observers_(make_observers(invocation_)),
        ledger_(selection_.entries),
        job_(std::move(job)) {
    if (is_first_) start_observers();
    if (job_) job_->begin(selection_, observers_);
  }

  void abandon(const std::string& reason, bool is_failure) {
    ledger_.stop(reason);
    finish(is_failure);
  }

  ExitCode execute() {
    const ScopedRescue rescue(invocation_.supervisor, std::bind_front(&Run::abandon, this));
    preload(selection_.entries, invocation_);
    std::optional<Tracker> tracker;
    open_device(tracker);
    if (tracker) {
      describe(*tracker);
      invocation_.supervisor.device_is_ready();
      job_ ? work_in_job(*tracker) : work_alone(*tracker);
      describe(*tracker);
    }
    if (invocation_.supervisor.interruption().stop_requested()) {
      ledger_.stop("the run was interrupted");
    }
    const ExitCode code = finish(/*device_lost=*/false);
    invocation_.supervisor.conclude(code);
    return code;
  }

 private:
  void start_observers() {
    std::vector<std::string> inputs = selection_.inputs;
    std::vector<std::string> outputs;
    for (const auto& observer : observers_) {
      std::ranges::move(observer->inputs(selection_.entries), std::back_inserter(inputs));
      std::ranges::move(observer->outputs(selection_.entries), std::back_inserter(outputs));
    }
    prepare_outputs(outputs, inputs);
    for (const Setting& file : {option::json, option::report, option::trace}) {
      protect_event_file(invocation_.settings.text(file));
    }
    for (const auto& observer : observers_) observer->run_starts();
  }

  /// A rank without a device stays in its job, which decides what follows.
  void open_device(std::optional<Tracker>& tracker) try {
    Settings settings = as_observers_need(invocation_.settings);
    if (job_) settings = ranks::settings_for(job_->place(), settings, invocation_.supervisor);
    tracker.emplace(invocation_, settings, *selection_.options.detector);
    if (is_first_) warn_of_unused_program(*tracker);
  } catch (const Error& error) {
    if (!job_ || exit_code_for(error.kind()) != ExitCode::no_device) throw;
    invocation_.log.error(error.what());
    ledger_.stop("it has no usable device");
  }

  void warn_of_unused_program(const Tracker& tracker) const {
    const Settings& settings = invocation_.settings;
    const auto program = settings.entries().find("opencl.program");
    if (program == settings.entries().end() || program->second.value == "auto") return;
    if (settings.text(setting::backend) != "auto" || tracker.rec().device().backend != "cpu")
      return;
    invocation_.log.warning(
        "--program has no effect on the CPU backend, which was chosen; add --backend opencl");
  }

  void work_alone(Tracker& tracker) {
    const std::size_t events = selection_.entries.size();
    const double duration = invocation_.settings.real(option::duration);
    if (duration > 0) ledger_.forgive_unreached();
    Progress progress(invocation_.console, invocation_.log, events, duration);
    const auto end_turn = [&](std::size_t event, const std::string& outcome) {
      progress.advance(selection_.entries[event].name, outcome);
    };
    ledger_.begin();
    run_events({invocation_, selection_.entries, tracker, observers_, ledger_, end_turn,
                [&](double share) { progress.note_run(share); }},
               schedule_for(events, duration));
  }

  void work_in_job(Tracker& tracker) {
    const auto end_turn = [&](std::size_t event, const std::string& outcome) {
      const auto [record, is_settled] = ledger_.record(event);
      job_->end_turn({event, outcome, is_settled, record});
    };
    run_events(
        {invocation_, selection_.entries, tracker, observers_, ledger_, end_turn, [](double) {},
         /*has_peers=*/true},
        [&] { return job_->next_turn(); });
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
    report->peak_resident_bytes = peak_resident_bytes();
    if (job_) report = job_->hand_in(std::move(*report));
    // The first rank's exit code is the job's.
    const ExitCode code = report ? publish(*report) : ExitCode::done;
    if (job_) job_->end(code);
    return code;
  }

  ExitCode publish(RunReport& report) {
    report.settings = invocation_.settings;
    report.detector = selection_.options.detector->name;
    for (const auto& observer : observers_) observer->contribute(report);
    const bool reported = tell_observers(report);
    const ExitCode code = exit_code_of(report);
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

  const bool is_first_;
  const Invocation invocation_;
  Selection selection_;
  const Observers observers_;
  Ledger ledger_;
  std::timed_mutex finish_mutex_;
  DeviceReport device_;
  const std::unique_ptr<ranks::Job> job_;  // Last, because its thread calls the observers.
};

/// A pipe is read here, which may take for ever, so Ctrl-C must get its report here too.
Selection select_alone(const Invocation& invocation) {
  const ScopedRescue rescue(invocation.supervisor, [&](const std::string& reason, bool is_failure) {
    Invocation without_tracks = invocation;
    without_tracks.settings.set(option::output.key, "");
    Run(without_tracks, unread_paths(invocation), nullptr).abandon(reason, is_failure);
  });
  return select_events(invocation);
}

Selection select_in_job(const Invocation& invocation, const ranks::Job& job) {
  // All ranks would say the same about the list of events.
  return select_events(job.is_first() ? invocation : with_logger(invocation, {}));
}

}  // namespace

ExitCode run_command(const Invocation& invocation) {
  const Settings& settings = invocation.settings;
  if (settings.flag(option::resume) && settings.text(option::output).empty()) {
    throw Error(ErrorKind::usage, "--resume needs the --output of the run that it continues");
  }
  std::unique_ptr<ranks::Job> job = join_job(invocation);
  Selection selection = job ? select_in_job(invocation, *job) : select_alone(invocation);
  return Run(invocation, std::move(selection), std::move(job)).execute();
}

}  // namespace gpureco::standalone
