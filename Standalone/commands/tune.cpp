#include <fmt/core.h>

#include <limits>
#include <map>

#include "Base/base_settings.hpp"
#include "Standalone/cli/command.hpp"
#include "Standalone/output/output_file.hpp"
#include "Standalone/run/selection.hpp"
#include "Standalone/run/tracker.hpp"
#include "Standalone/run/tuning.hpp"
#include "Standalone/settings.hpp"

namespace gpureco::standalone {
namespace {

/// What is varied: one setting per kernel. The candidate 0 is the library's own choice.
struct Knob {
  std::string_view prefix;
  std::vector<unsigned> candidates;
};

Knob knob_for(ShapeStyle style) {
  if (style == ShapeStyle::gpu) return {"launch.group_size", {0, 32, 64, 128, 256}};
  return {"launch.items_per_group", {0, 64, 256, 1024, 4096, 16384}};
}

/// By kernel: milliseconds for all events, for each candidate.
using KernelTimes = std::map<std::string, std::vector<double>>;

Invocation with_tuning_defaults(Invocation invocation) {
  Settings& settings = invocation.settings;
  const auto set_default = [&](const Setting& setting, std::string_view value) {
    if (!is_given(settings, setting)) settings.set(setting.key, value);
  };
  if (invocation.paths.empty()) set_default(option::simulate, "1");
  set_default(option::particles, tuning_particles);
  set_default(option::runs, tuning_runs);
  settings.set(option::preload.key, "true").set(setting::timers.key, "totals");
  settings.set(setting::on_failure.key, "fail");
  return invocation;
}

class Tuner {
 public:
  Tuner(const Invocation& invocation, const Selection& selection)
      : invocation_(invocation), selection_(selection) {}

  std::string settings_file() {
    Tracker tracker(invocation_, invocation_.settings, *selection_.options.detector);
    run_once(tracker);
    for (const Timer& timer : tracker.rec().timers()) {
      if (timer.kind == TimerKind::kernel) times_[timer.name];
    }
    const Knob knob = knob_for(tracker.rec().shape_style());
    for (const unsigned candidate : knob.candidates) measure(knob, candidate);
    return header(tracker.rec()) + choices(knob);
  }

 private:
  void run_once(Tracker& tracker) const {
    tracker.rec().reset_timers();
    for (const EventEntry& entry : selection_.entries) tracker.wait(tracker.submit(entry.load()));
  }

  /// All kernels try a candidate at once; each has its own timer. The fastest run counts.
  void measure(const Knob& knob, unsigned candidate) {
    invocation_.log.info(fmt::format("timing {} = {}", knob.prefix, candidate));
    Settings settings = invocation_.settings;
    settings.set(setting::log_level.key, "warning");
    for (auto& [kernel, times] : times_) {
      settings.set(fmt::format("{}.{}", knob.prefix, kernel), std::to_string(candidate));
      times.push_back(std::numeric_limits<double>::infinity());
    }
    Tracker tracker(invocation_, settings, *selection_.options.detector);
    run_once(tracker);  // To warm up.
    for (auto run = settings.integer(option::runs); run > 0; --run) {
      run_once(tracker);
      for (const Timer& timer : tracker.rec().timers()) keep_if_fastest(timer);
    }
  }

  void keep_if_fastest(const Timer& timer) {
    const auto kernel = times_.find(timer.name);
    if (timer.kind != TimerKind::kernel || kernel == times_.end()) return;
    double& fastest = kernel->second.back();
    fastest = std::min(fastest, std::chrono::duration<double, std::milli>(timer.total).count());
  }

  static std::string header(const Reconstruction& rec) {
    return fmt::format(
        "# Launch shapes for {}, from gpureco tune.\n"
        "# They change speed only, never results. 0 keeps the library's choice.\n"
        "backend = {}\nlaunch.shape = {}\n",
        rec.device().name, rec.device().backend,
        rec.shape_style() == ShapeStyle::gpu ? "gpu" : "cpu");
  }

  [[nodiscard]] std::string choices(const Knob& knob) const {
    std::string text;
    for (const auto& [kernel, times] : times_) {
      text += "\n# ms at";
      for (std::size_t i = 0; i < times.size(); ++i) {
        text += fmt::format("{} {}: {:.3f}", i == 0 ? "" : ",", knob.candidates[i], times[i]);
      }
      text += fmt::format("\n{}.{} = {}\n", knob.prefix, kernel,
                          knob.candidates[best_candidate(times)]);
    }
    return text;
  }

  const Invocation& invocation_;
  const Selection& selection_;
  KernelTimes times_;
};

}  // namespace

ExitCode tune_command(const Invocation& invocation) {
  const Invocation tuning = with_tuning_defaults(invocation);
  Selection selection = select_events(tuning);
  preload(selection.entries, tuning);
  const std::string output = tuning.settings.text(option::output);
  const bool to_file = !output.empty() && output != "-";
  if (to_file) {
    protect_event_file(output);
    prepare_outputs(std::array{output}, selection.inputs);
  }
  write_file(to_file ? output : "/dev/stdout", Tuner(tuning, selection).settings_file());
  if (to_file) invocation.log.info("To use them: --config " + output);
  return ExitCode::done;
}

}  // namespace gpureco::standalone
