#include "Standalone/output/observers.hpp"

#include "Standalone/output/csv_writer.hpp"
#include "Standalone/output/json_report.hpp"
#include "Standalone/output/summary.hpp"
#include "Standalone/settings.hpp"

namespace gpureco::standalone {
namespace {

class TrackFiles : public RunObserver {
 public:
  explicit TrackFiles(std::string folder) : folder_(std::move(folder)) {}

  [[nodiscard]] std::vector<std::string> outputs(
      std::span<const EventEntry> entries) const override {
    std::vector<std::string> paths;
    for (const EventEntry& entry : entries) paths.push_back(tracks_path(folder_, entry.name));
    return paths;
  }

  void event_done(const EventEntry& entry, const InputEvent& input,
                  const tpc::Tracks& tracks) override {
    write_tracks(tracks_path(folder_, entry.name), tracks, input.ids);
  }

 private:
  std::string folder_;
};

class JsonFile : public RunObserver {
 public:
  explicit JsonFile(std::string path) : path_(std::move(path)) {}

  [[nodiscard]] std::vector<std::string> outputs(std::span<const EventEntry>) const override {
    return {path_};
  }

  void run_done(const RunReport& report) override { write_json_report(path_, report); }

 private:
  std::string path_;
};

class PrintedSummary : public RunObserver {
 public:
  explicit PrintedSummary(Console& console) : console_(console) {}

  void run_done(const RunReport& report) override { console_.print(summary_of(report)); }

 private:
  Console& console_;
};

}  // namespace

Observers make_observers(const Invocation& invocation) {
  const Settings& settings = invocation.settings;
  Observers observers;
  if (const std::string folder = settings.text(option::output); !folder.empty()) {
    observers.push_back(std::make_unique<TrackFiles>(folder));
  }
  if (const std::string path = settings.text(option::json); !path.empty()) {
    observers.push_back(std::make_unique<JsonFile>(path == "-" ? "/dev/stdout" : path));
  }
  if (!settings.flag(option::quiet) && settings.text(option::json) != "-") {
    observers.push_back(std::make_unique<PrintedSummary>(invocation.console));
  }
  return observers;
}

std::string tracks_path(const std::string& folder, const std::string& name) {
  return folder + (folder.ends_with('/') ? "" : "/") + name + ".tracks.csv";
}

}  // namespace gpureco::standalone
