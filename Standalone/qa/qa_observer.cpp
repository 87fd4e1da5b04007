#include "Standalone/qa/qa_observer.hpp"

#include <fmt/core.h>

#include <atomic>
#include <mutex>
#include <utility>

#include "Standalone/qa/matching.hpp"
#include "Standalone/qa/truth_files.hpp"
#include "Standalone/run/archive.hpp"
#include "Standalone/settings.hpp"

namespace gpureco::standalone::qa {
namespace {

Tally tally_of(const InputEvent& input, const tpc::Tracks& tracks, const Truth& truth) {
  std::vector<tpc::Track> listed(tracks.begin(), tracks.end());
  std::vector<u32> ids;
  for (tpc::Track& track : listed) {
    const std::span<const u32> indices = tracks.cluster_ids(track);
    track.first_cluster = static_cast<u32>(ids.size());
    for (const u32 index : indices) ids.push_back(input.ids.id_of(index));
  }
  return tally_event(listed, ids, truth);
}

/// Null if it has none.
std::shared_ptr<const Truth> truth_of(const EventEntry& entry, const InputEvent& input) {
  if (input.truth) return input.truth;
  if (std::optional<Truth> packed = read_packed_truth(entry, input.rows())) {
    return std::make_shared<const Truth>(std::move(*packed));
  }
  const std::optional<TruthFiles> files = find_truth(entry);
  return files ? std::make_shared<const Truth>(read_truth(*files, input.rows())) : nullptr;
}

class Observer : public RunObserver {
 public:
  Observer(Logger log, const Settings& settings)
      : log_(std::move(log)), needs_truth_(settings.flag(option::qa)), bz_(field_of(settings)) {}

  [[nodiscard]] std::vector<std::string> inputs(
      std::span<const EventEntry> entries) const override {
    std::vector<std::string> paths;
    for (const EventEntry& entry : entries) {
      if (const auto files = find_truth(entry)) {
        paths.insert(paths.end(), {files->labels, files->particles});
      }
    }
    return paths;
  }

  void event_done(const EventEntry& entry, const InputEvent& input,
                  const tpc::Tracks& tracks) override {
    const Tally tally = examine(entry, input, tracks);
    const std::scoped_lock lock(mutex_);
    sum_ += tally;
  }

  std::string take_share() override {
    const std::scoped_lock lock(mutex_);
    return pack(to_words(std::exchange(sum_, {})));
  }

  void add_share(std::string_view bytes) override {
    const std::scoped_lock lock(mutex_);
    sum_ += from_words(unpack<std::vector<u64>>(bytes));
  }

  void contribute(RunReport& report) override {
    const std::scoped_lock lock(mutex_);
    report.qa = sum_;
  }

  void run_done(const RunReport& report) override {
    if (!report.qa || report.qa->events_with_bad_truth == 0) return;
    throw Error(ErrorKind::input, fmt::format("events that QA left out for their bad truth: {}",
                                              report.qa->events_with_bad_truth));
  }

 private:
  Tally examine(const EventEntry& entry, const InputEvent& input, const tpc::Tracks& tracks) {
    Tally left_out;
    try {
      if (const std::shared_ptr<const Truth> truth = truth_of(entry, input)) {
        check_field(entry, *truth);
        return tally_of(input, tracks, *truth);
      }
      note_missing_truth(entry);
      left_out.events_without_truth = 1;
    } catch (const Error& error) {
      log_.error(error.what());
      left_out.events_with_bad_truth = 1;
    }
    return left_out;
  }

  void check_field(const EventEntry& entry, const Truth& truth) {
    if (truth.particles.empty() || std::abs(truth.bz - bz_) < field_tolerance) return;
    if (warned_of_field_.test_and_set()) return;
    log_.warning(
        fmt::format("{0} was simulated at {1} T but is reconstructed at {2} T; give --bz={1}",
                    entry.name, truth.bz, bz_));
  }

  void note_missing_truth(const EventEntry& entry) {
    if (!needs_truth_ || warned_of_truth_.test_and_set()) return;
    log_.warning(fmt::format(
        "{0} has no truth, so QA leaves it out, and any others like it. It looks for "
        "truth/{0}.labels.csv and truth/{0}.particles.csv, as gpureco generate writes them",
        entry.name));
  }

  const Logger log_;
  const bool needs_truth_;
  const double bz_;
  std::atomic_flag warned_of_field_;
  std::atomic_flag warned_of_truth_;
  std::mutex mutex_;
  Tally sum_;
};

}  // namespace

std::unique_ptr<RunObserver> make_observer(Logger log, const Settings& settings) {
  return std::make_unique<Observer>(std::move(log), settings);
}

}  // namespace gpureco::standalone::qa
