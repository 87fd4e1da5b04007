#include "Standalone/output/observers.hpp"

#include <fmt/core.h>

#include "Base/base_settings.hpp"
#include "Standalone/output/json_report.hpp"
#include "Standalone/output/summary.hpp"
#include "Standalone/output/trace_file.hpp"
#include "Standalone/output/track_files.hpp"
#include "Standalone/page/page_observer.hpp"
#include "Standalone/qa/qa_observer.hpp"
#include "Standalone/settings.hpp"

namespace gpureco::standalone {
namespace {

/// One file, written at the end of the run.
class FinalFile : public RunObserver {
 public:
  using Write = std::function<void(const std::string& path, const RunReport&)>;

  FinalFile(std::string path, Write write) : path_(std::move(path)), write_(std::move(write)) {}

  [[nodiscard]] std::vector<std::string> outputs(std::span<const EventEntry>) const override {
    return {path_};
  }

  void run_done(const RunReport& report) override { write_(path_, report); }

 private:
  std::string path_;
  Write write_;
};

class PrintedSummary : public RunObserver {
 public:
  explicit PrintedSummary(Console& console) : console_(console) {}

  void run_done(const RunReport& report) override {
    console_.print(report.settings.flag(option::quiet) ? qa_summary_of(report)
                                                       : summary_of(report));
  }

 private:
  Console& console_;
};

std::string path_for(const Settings& settings, const Setting& file) {
  const std::string path = settings.text(file);
  return path == "-" ? "/dev/stdout" : path;
}

FinalFile::Write trace_writer(const Logger& log) {
  return [log](const std::string& path, const RunReport& report) {
    write_trace(path, report);
    if (const std::string gap = trace_gap(report); !gap.empty()) {
      log.warning(fmt::format("{} has {}; --set trace_limit=N keeps more", path, gap));
    }
  };
}

}  // namespace

Observers make_observers(const Invocation& invocation) {
  const Settings& settings = invocation.settings;
  Observers observers;
  if (!settings.text(option::output).empty()) observers.push_back(make_track_files(invocation));
  if (const std::string path = path_for(settings, option::json); !path.empty()) {
    observers.push_back(std::make_unique<FinalFile>(path, write_json_report));
  }
  if (const std::string path = path_for(settings, option::trace); !path.empty()) {
    observers.push_back(std::make_unique<FinalFile>(path, trace_writer(invocation.log)));
  }
  if (const std::string path = path_for(settings, option::report); !path.empty()) {
    observers.push_back(page::make_observer(path, settings));
  }
  const auto on_standard_output =
      std::ranges::count_if(std::array{option::json, option::trace, option::report},
                            [&](const Setting& file) { return settings.text(file) == "-"; });
  if (on_standard_output > 1) {
    throw Error(ErrorKind::usage, "only one of --json, --report and --trace can be -");
  }
  if (on_standard_output == 0) {
    observers.push_back(std::make_unique<PrintedSummary>(invocation.console));
  }
  if (settings.flag(option::qa) || !settings.text(option::report).empty()) {
    observers.push_back(qa::make_observer(invocation.log, settings));
  }
  return observers;
}

Settings as_observers_need(Settings settings) {
  if (!settings.text(option::trace).empty()) settings.set(setting::timers.key, "trace", "--trace");
  return settings;
}

}  // namespace gpureco::standalone
