#include "Standalone/Runner/detail/output/observers.hpp"

#include <fmt/core.h>

#include <boost/algorithm/string/predicate.hpp>
#include <filesystem>

#include "Base/base_settings.hpp"
#include "Standalone/Runner/detail/output/json_report.hpp"
#include "Standalone/Runner/detail/output/page.hpp"
#include "Standalone/Runner/detail/output/results.hpp"
#include "Standalone/Runner/detail/output/summary.hpp"
#include "Standalone/Runner/detail/output/trace_file.hpp"

namespace gpureco::runner::detail {
namespace {

/// One file, written at the end of the run.
class FinalFile : public RunObserver {
 public:
  using Write = std::function<void(const std::string& path, const RunReport&)>;

  FinalFile(std::string path, Write write) : path_(std::move(path)), write_(std::move(write)) {}

  [[nodiscard]] io::Texts outputs(std::span<const io::Source>) const override { return {path_}; }

  void run_done(const RunReport& report) override { write_(path_, report); }

 private:
  std::string path_;
  Write write_;
};

class PrintedSummary : public RunObserver {
 public:
  explicit PrintedSummary(Console& console) : console_(console) {}

  void run_done(const RunReport& report) override {
    console_.print(report.settings.flag(option::quiet) ? findings_of(report) : summary_of(report));
  }

 private:
  Console& console_;
};

class AnalysisObserver : public RunObserver {
 public:
  explicit AnalysisObserver(std::unique_ptr<Analysis> analysis) : analysis_(std::move(analysis)) {}

  void event_done(const Input& input, const Results& results, const Output&) override {
    analysis_->add(input, results);
  }
  void collect(Chain& chain) override {
    alone([&] { analysis_->collect(chain); });
  }
  std::string take_share() override {
    std::string share;
    alone([&] { share = analysis_->take_share(); });
    return share;
  }
  void add_share(std::string_view bytes) override {
    alone([&] { analysis_->add_share(bytes); });
  }

  void contribute(RunReport& report) override try {
    io::Texts done;
    for (const EventRecord& event : report.events) {
      if (event.status == Status::ok) done.push_back(event.name);
    }
    alone([&] { error_ = report.findings.emplace_back(analysis_->conclude(done)).error; });
  } catch (const std::exception& error) {
    error_ = error.what();
  }

  void run_done(const RunReport&) override {
    if (!error_.empty()) throw std::runtime_error(error_);
  }

 private:
  /// The wait has an end, because a stuck device may hold `collect` for ever.
  void alone(const std::function<void()>& call) {
    constexpr std::chrono::seconds patience(3);
    const std::unique_lock lock(mutex_, std::chrono::system_clock::now() + patience);
    if (!lock) throw std::runtime_error("an analysis is still waiting for the device");
    call();
  }

  const std::unique_ptr<Analysis> analysis_;
  std::timed_mutex mutex_;
  std::string error_;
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

Observers make_observers(const Invocation& invocation, const Workflow& workflow) {
  const Settings& settings = invocation.settings;
  Observers observers;
  if (const std::string path = settings.text(option::output); !path.empty()) {
    observers.push_back(
        (is_hdf5_target(path) ? make_result_file : make_result_folder)(invocation, workflow));
  }
  // Before the reports, which so hold their errors.
  for (std::unique_ptr<Analysis>& analysis : workflow.analyses(invocation.wanted())) {
    observers.push_back(std::make_unique<AnalysisObserver>(std::move(analysis)));
  }
  if (const std::string path = path_for(settings, option::json); !path.empty()) {
    observers.push_back(std::make_unique<FinalFile>(path, write_json_report));
  }
  if (const std::string path = path_for(settings, option::trace); !path.empty()) {
    observers.push_back(std::make_unique<FinalFile>(path, trace_writer(invocation.log)));
  }
  if (const std::string path = path_for(settings, option::report); !path.empty()) {
    observers.push_back(std::make_unique<FinalFile>(path, write_page));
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
  return observers;
}

bool is_hdf5_target(const std::string& path) {
  if (path == "-") {
    throw Error(ErrorKind::usage,
                "results cannot go to standard output; give --output a folder or an .h5 file");
  }
  if (io::detail::is_hdf5_name(path)) return true;
  std::error_code ignored;
  for (const char* ending :
       {".root", ".csv", ".tsv", ".txt", ".json", ".parquet", ".feather", ".arrow", ".npy", ".npz",
        ".hdf", ".he5", ".gz", ".xz", ".zip", ".tar", ".xlsx", ".html"}) {
    if (!boost::iends_with(path, ending) || std::filesystem::is_directory(path, ignored)) continue;
    throw Error(ErrorKind::usage,
                fmt::format("cannot write {0} as a {1} file: give a name that ends in .h5, or {0}/ "
                            "for a folder of CSV files",
                            path, ending));
  }
  return false;
}

Settings as_observers_need(Settings settings) {
  if (!settings.text(option::trace).empty()) settings.set(setting::timers.key, "trace", "--trace");
  return settings;
}

}  // namespace gpureco::runner::detail
