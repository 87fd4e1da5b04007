#include <fmt/core.h>

#include <limits>
#include <map>

#include "Base/base_settings.hpp"
#include "Standalone/Io/detail/bytes/output_file.hpp"
#include "Standalone/Io/detail/events/event_list.hpp"
#include "Standalone/Runner/detail/commands/command.hpp"
#include "Standalone/Runner/detail/run/selection.hpp"
#include "Standalone/Runner/detail/run/supervised_chain.hpp"
#include "Standalone/Runner/detail/run/tuning.hpp"

namespace gpureco::runner::detail {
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
  Settings defaults = tuning_defaults(invocation.program);
  if (invocation.paths.empty()) defaults.set(option::simulate.key, "1");
  for (const auto& [key, entry] : defaults.entries()) {
    if (!settings.entries().contains(key)) settings.set(key, entry.value);
  }
  settings.set(option::preload.key, "true").set(setting::timers.key, "totals");
  settings.set(setting::on_failure.key, "fail");
  return invocation;
}

class Tuner {
 public:
  Tuner(const Invocation& invocation, const Selection& selection)
      : invocation_(invocation), selection_(selection) {}

  std::string settings_file() {
    SupervisedChain chain(invocation_, invocation_.settings, selection_.workflow());
    run_once(chain);
    for (const Timer& timer : chain.rec().timers()) {
      if (timer.kind == TimerKind::kernel) times_[timer.name];
    }
    const Knob knob = knob_for(chain.rec().shape_style());
    for (const unsigned candidate : knob.candidates) measure(knob, candidate);
    return header(chain.rec()) + choices(knob);
  }

 private:
  void run_once(SupervisedChain& chain) const {
    chain.rec().reset_timers();
    for (std::size_t i = 0; i < selection_.events().size(); ++i) chain.run(*selection_.load(i));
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
    SupervisedChain chain(invocation_, settings, selection_.workflow());
    run_once(chain);  // To warm up.
    for (auto run = settings.integer(option::runs); run > 0; --run) {
      run_once(chain);
      for (const Timer& timer : chain.rec().timers()) keep_if_fastest(timer);
    }
  }

  void keep_if_fastest(const Timer& timer) {
    const auto kernel = times_.find(timer.name);
    if (timer.kind != TimerKind::kernel || kernel == times_.end()) return;
    double& fastest = kernel->second.back();
    fastest = std::min(fastest, std::chrono::duration<double, std::milli>(timer.total).count());
  }

  [[nodiscard]] std::string header(const Reconstruction& rec) const {
    return fmt::format(
        "# Launch shapes for {}, from {} tune.\n"
        "# They change speed only, never results. 0 keeps the library's choice.\n"
        "backend = {}\nlaunch.shape = {}\n",
        rec.device().name, invocation_.program.program, rec.device().backend,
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

Settings tuning_defaults(const Program& program) {
  return Settings().set(option::runs.key, "5").load_text(program.tuning, "tune");
}

ExitCode tune_command(const Invocation& invocation) {
  const Invocation tuning = with_tuning_defaults(invocation);
  Selection selection(tuning);
  selection.list(tuning.log);
  selection.preload();
  const std::string output = tuning.settings.text(option::output);
  const bool to_file = !output.empty() && output != "-";
  if (to_file) {
    io::detail::protect_event_file(output, tuning.program.layout);
    io::detail::prepare_outputs(std::array{output}, selection.files());
  }
  io::detail::write_file(to_file ? output : "/dev/stdout",
                         Tuner(tuning, selection).settings_file());
  if (to_file) invocation.log.info("To use them: --config " + output);
  return ExitCode::done;
}

}  // namespace gpureco::runner::detail
