#include "Standalone/Tpc/qa/qa.hpp"

#include <fmt/core.h>

#include <mutex>
#include <nlohmann/json.hpp>

#include "Standalone/Tpc/formats/preparation.hpp"
#include "Standalone/Tpc/formats/truth.hpp"
#include "Standalone/Tpc/qa/figures.hpp"
#include "Standalone/Tpc/qa/frame_matching.hpp"

namespace gpureco::tpc::app {
namespace {

Tally tally_of(const Prepared& input, const Tracks& tracks, const Truth& truth, Findable findable) {
  std::vector<Track> listed(tracks.begin(), tracks.end());
  std::vector<u32> ids;
  for (Track& track : listed) {
    const std::span<const u32> indices = tracks.cluster_ids(track);
    track.first_cluster = static_cast<u32>(ids.size());
    for (const u32 index : indices) ids.push_back(input.ids.id_of(index));
  }
  return tally_event(listed, ids, truth, findable);
}

class Qa : public runner::Analysis {
 public:
  Qa(Detector detector, double bz, runner::Wanted wanted, ViewOf view_of)
      : detector_(std::move(detector)),
        findable_(findable_in(detector_)),
        bz_(bz),
        wanted_(std::move(wanted)),
        view_of_(std::move(view_of)) {}

  void add(const runner::Input& input, const Results& results) override {
    const Tally tally = examine(input, results);
    const std::scoped_lock lock(mutex_);
    sum_ += tally;
  }

  std::string take_share() override {
    const std::scoped_lock lock(mutex_);
    return to_bytes(std::exchange(sum_, {}));
  }

  void add_share(std::string_view bytes) override {
    const std::scoped_lock lock(mutex_);
    sum_ += tally_from_bytes(bytes);
  }

  runner::Findings conclude(const io::Texts& done) override {
    const std::scoped_lock lock(mutex_);
    const u64 bad = sum_.events_with_bad_truth;
    return {.text = wanted_.qa ? to_text(sum_, done.size(), findable_) : "",
            .json = nlohmann::ordered_json{{"qa", to_json(sum_, findable_)}}.dump(),
            .error = bad == 0
                         ? ""
                         : fmt::format("events that QA left out for their bad truth: {}", bad)};
  }

 private:
  Tally examine(const runner::Input& input, const Results& results) {
    Tally left_out;
    try {
      std::optional<Tally> tally = view_of_ ? examine_frame(input, view_of_(input, results))
                                            : examine_event(input, Tracks(results));
      if (tally) return std::move(*tally);
      note_missing_truth(input);
      left_out.events_without_truth = 1;
    } catch (const Error& error) {
      wanted_.log.error(error.what());
      left_out.events_with_bad_truth = 1;
    }
    return left_out;
  }

  /// Both give nothing without truth.
  std::optional<Tally> examine_event(const runner::Input& input, const Tracks& tracks) {
    const std::vector<io::Table> tables = input.truth();
    if (tables.empty()) return {};
    const Truth truth = truth_from(tables, input.rows);
    check_field(input, truth);
    return tally_of(std::any_cast<const Prepared&>(input.prepared), tracks, truth, findable_);
  }

  std::optional<Tally> examine_frame(const runner::Input& input, const FrameView& frame) {
    const std::shared_ptr<const FrameTruth> truth = frame.truth();
    if (!truth) return {};
    check_field(input, *truth);
    return tally_frame(frame, *truth, detector_);
  }

  void check_field(const runner::Input& input, const auto& truth) {
    if (truth.particles.empty() || std::abs(truth.bz - bz_) < field_tolerance) return;
    if (warned_of_field_.test_and_set()) return;
    wanted_.log.warning(
        fmt::format("{0} was simulated at {1} T but is reconstructed at {2} T; give {3}--bz={1}",
                    input.name, truth.bz, bz_, view_of_ ? "its --calibration, or " : ""));
  }

  void note_missing_truth(const runner::Input& input) {
    if (!wanted_.qa || warned_of_truth_.test_and_set()) return;
    wanted_.log.warning(fmt::format(
        "{0} has no truth, so QA leaves it out, and any others like it. It looks for "
        "truth/{0}{1}, as gpureco generate writes {2}",
        input.name,
        view_of_ ? ".truth.h5" : ".labels.csv and truth/" + input.name + ".particles.csv",
        view_of_ ? "it" : "them"));
  }

  const Detector detector_;
  const Findable findable_;
  const double bz_;
  const runner::Wanted wanted_;
  const ViewOf view_of_;
  std::atomic_flag warned_of_field_;
  std::atomic_flag warned_of_truth_;
  std::mutex mutex_;
  Tally sum_;
};

}  // namespace

std::unique_ptr<runner::Analysis> make_qa(const Detector& detector, double bz,
                                          const runner::Wanted& wanted, ViewOf view_of) {
  return std::make_unique<Qa>(detector, bz, wanted, std::move(view_of));
}

}  // namespace gpureco::tpc::app
