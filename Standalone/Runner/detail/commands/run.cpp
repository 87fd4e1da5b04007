#include <mutex>

#include "Base/base_settings.hpp"
#include "Standalone/Io/detail/bytes/output_file.hpp"
#include "Standalone/Io/detail/events/event_list.hpp"
#include "Standalone/Runner/detail/commands/command.hpp"
#include "Standalone/Runner/detail/output/observers.hpp"
#include "Standalone/Runner/detail/ranks/job.hpp"
#include "Standalone/Runner/detail/ranks/launch.hpp"
#include "Standalone/Runner/detail/run/event_loop.hpp"
#include "Standalone/Runner/detail/run/selection.hpp"

namespace gpureco::runner::detail {
namespace {

/// How long the supervisor waits for a report that is already being written.
constexpr std::chrono::seconds report_grace(10);

std::unique_ptr<Job> join_job(const Invocation& invocation) {
  const int count = launched_ranks(invocation.settings);
  return count > 1 ? std::make_unique<Job>(invocation, count) : nullptr;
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
  Run(const Invocation& invocation, Selection selection, std::unique_ptr<Job> job)
      : is_first_(!job || job->is_first()),
        invocation_(job ? with_logger(invocation, logger_for_rank(job->place(), invocation.log))
                        : invocation),
        selection_(std::move(selection)),
        observers_(make_observers(invocation_, selection_.workflow())),
        recorder_(selection_.events()),
        job_(std::move(job)) {
    if (is_first_) start_observers();
    if (job_) job_->begin(selection_, observers_);
  }

  void abandon(const std::string& reason, bool is_failure) {
    recorder_.stop(reason);
    finish(is_failure);
  }

  ExitCode execute() {
    const ScopedRescue rescue(invocation_.supervisor, std::bind_front(&Run::abandon, this));
    std::optional<SupervisedChain> chain;
    open_device(chain);
    if (chain) {
      describe(*chain);
      invocation_.supervisor.device_is_ready();
      selection_.load_for(chain->rec());
      selection_.preload();
      job_ ? work_in_job(*chain) : work_alone(*chain);
      describe(*chain);
      collect(*chain);
    }
    if (invocation_.is_interrupted()) {
      recorder_.stop("the run was interrupted");
    }
    const ExitCode code = finish(/*device_lost=*/false);
    invocation_.supervisor.conclude(code);
    return code;
  }

 private:
  void start_observers() {
    const io::Layout& layout = invocation_.program.layout;
    const Wanted wanted = invocation_.wanted();
    io::Texts inputs = selection_.files();
    for (const io::Source& event : selection_.events()) {
      if (!wanted.qa && !wanted.page) break;
      std::ranges::copy(event.truth_files, std::back_inserter(inputs));
    }
    io::Texts outputs;
    for (const auto& observer : observers_) {
      std::ranges::move(observer->outputs(selection_.events()), std::back_inserter(outputs));
    }
    io::detail::prepare_outputs(outputs, inputs);
    for (const Setting& file : {option::json, option::report, option::trace}) {
      io::detail::protect_event_file(invocation_.settings.text(file), layout);
    }
    for (const auto& observer : observers_) observer->run_starts(selection_.events());
  }

  /// A rank without a device stays in its job, which decides what follows.
  void open_device(std::optional<SupervisedChain>& chain) try {
    Settings settings = as_observers_need(invocation_.settings);
    if (job_) settings = settings_for_rank(job_->place(), settings);
    chain.emplace(invocation_, settings, selection_.workflow(),
                  job_ ? turn_of(job_->place()) : std::nullopt);
    if (is_first_) warn_of_unused_program(*chain);
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::cancelled) return;
    if (!job_ || exit_code_for(error.kind()) != ExitCode::no_device) throw;
    invocation_.log.error(error.what());
    recorder_.stop("it has no usable device");
  }

  void warn_of_unused_program(const SupervisedChain& chain) const {
    const Settings& settings = invocation_.settings;
    const auto program = settings.entries().find("opencl.program");
    if (program == settings.entries().end() || program->second.value == "auto") return;
    if (settings.text(setting::backend) != "auto" || chain.rec().device().backend != "cpu") return;
    invocation_.log.warning(
        "--program has no effect on the CPU backend, which was chosen; add --backend opencl");
  }

  void work_alone(SupervisedChain& chain) {
    const std::size_t events = selection_.events().size();
    const double duration = invocation_.settings.real(option::duration);
    if (duration > 0) recorder_.forgive_unreached();
    Progress progress(invocation_.console, invocation_.log, events, duration);
    const auto end_turn = [&](std::size_t event, const std::string& outcome) {
      progress.advance(selection_.events()[event].name, outcome);
    };
    recorder_.begin();
    run_events({invocation_, selection_, chain, observers_, recorder_, end_turn,
                [&](double share) { progress.note_run(share); }},
               schedule_for(events, duration));
  }

  void work_in_job(SupervisedChain& chain) {
    const auto end_turn = [&](std::size_t event, const std::string& outcome) {
      const auto [record, is_settled] = recorder_.record(event);
      job_->end_turn({event, outcome, is_settled, record});
    };
    run_events({invocation_, selection_, chain, observers_, recorder_, end_turn, [](double) {},
                /*has_peers=*/true},
               [&] { return job_->next_turn(); });
  }

  void describe(const SupervisedChain& chain) {
    const Supervisor::DeviceCall call(invocation_.supervisor, "collecting its statistics");
    DeviceReport device = DeviceReport::of(chain.rec());
    const std::scoped_lock lock(finish_mutex_);
    device_ = std::move(device);
  }

  void collect(const SupervisedChain& chain) try {
    if (invocation_.is_interrupted()) return;
    const Supervisor::DeviceCall call(invocation_.supervisor, "collecting its accumulators");
    for (const auto& observer : observers_) observer->collect(chain.chain());
  } catch (const std::exception& error) {
    invocation_.log.error(error.what());
    recorder_.stop(error.what());
    has_lost_figures_ = true;
  }

  ExitCode finish(bool device_lost) {
    const std::unique_lock lock(finish_mutex_, std::chrono::system_clock::now() + report_grace);
    std::optional<RunReport> report = lock ? recorder_.close(device_lost) : std::nullopt;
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
    report.program = &invocation_.program;
    for (const auto& observer : observers_) observer->contribute(report);
    const bool reported = tell_observers(report);
    const ExitCode code = exit_code_of(report);
    return code == ExitCode::done && (!reported || has_lost_figures_) ? ExitCode::events_failed
                                                                      : code;
  }

  bool tell_observers(RunReport& report) {
    bool all_succeeded = true;
    for (const auto& observer : observers_) {
      try {
        report.warnings = invocation_.warnings->all();  // With those of the observers before it.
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
  Recorder recorder_;
  std::timed_mutex finish_mutex_;
  DeviceReport device_;
  std::atomic<bool> has_lost_figures_ = false;
  const std::unique_ptr<Job> job_;  // Last, because its thread calls the observers.
};

/// A pipe is read here, which may take for ever, so Ctrl-C must get its report here too.
void list_alone(const Invocation& invocation, Selection& selection) {
  const auto rescue = [&, unread = selection](const std::string& reason, bool is_failure) mutable {
    Invocation without_results = invocation;
    without_results.settings.set(option::output.key, "");
    unread.list_unread();
    Run(without_results, unread, nullptr).abandon(reason, is_failure);
  };
  const ScopedRescue scoped(invocation.supervisor, rescue);
  selection.list(invocation.log);
}

}  // namespace

ExitCode run_command(const Invocation& invocation) {
  const Settings& settings = invocation.settings;
  if (settings.flag(option::resume) && settings.text(option::output).empty()) {
    throw Error(ErrorKind::usage, "--resume needs the --output of the run that it continues");
  }
  std::unique_ptr<Job> job = join_job(invocation);
  Selection selection(invocation);
  if (job) {
    selection.list(job->is_first() ? invocation.log : Logger());  // All would say the same.
  } else {
    list_alone(invocation, selection);
  }
  return Run(invocation, std::move(selection), std::move(job)).execute();
}

}  // namespace gpureco::runner::detail
