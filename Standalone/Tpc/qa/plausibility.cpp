#include "Standalone/Tpc/qa/plausibility.hpp"

#include <fmt/core.h>

#include <mutex>
#include <nlohmann/json.hpp>

#include "Standalone/Io/detail/bytes/archive.hpp"

namespace gpureco::tpc::app {
namespace {

constexpr double highest_chi2 = 2;  // Of a degree of freedom, and so is the next.
constexpr double lowest_chi2 = 0.4;
constexpr u64 fewest_tracks_to_judge = 10;
constexpr u64 fewest_clusters_to_judge = 1000;
constexpr double lowest_used_share = 0.2;
constexpr double chi2_unit = 1e-3;
constexpr float largest_chi2 = 1e6F;

/// Integers, so that the sums are the same in any order.
struct Sums {
  u64 chi2 = 0;  ///< In `chi2_unit`.
  u64 ndf = 0;
  u64 tracks = 0;
  u64 clusters = 0;
  u64 used = 0;
  u64 barren_events = 0;  ///< With many clusters, and few of them on tracks.
  std::string first_barren;

  void serialize(auto& archive) {
    archive(chi2, ndf, tracks, clusters, used, barren_events, first_barren);
  }

  void add(const Sums& other) {
    if (other.barren_events > 0 && (barren_events == 0 || other.first_barren < first_barren)) {
      first_barren = other.first_barren;
    }
    for (u64 Sums::*number : {&Sums::chi2, &Sums::ndf, &Sums::tracks, &Sums::clusters, &Sums::used,
                              &Sums::barren_events}) {
      this->*number += other.*number;
    }
  }

  [[nodiscard]] double chi2_per_ndf() const {
    return static_cast<double>(chi2) * chi2_unit / static_cast<double>(ndf);
  }
  [[nodiscard]] double used_share() const {
    return static_cast<double>(used) / static_cast<double>(clusters);
  }
};

Sums sums_of(const std::string& name, std::size_t clusters, std::span<const Track> tracks) {
  Sums sums{.tracks = tracks.size(), .clusters = clusters, .first_barren = name};
  for (const Track& track : tracks) {
    sums.chi2 += static_cast<u64>(std::fmin(std::fabs(track.chi2), largest_chi2) / chi2_unit);
    sums.ndf += static_cast<u64>(std::max<std::int64_t>(track.ndf, 0));
    sums.used += track.cluster_count;
  }
  if (sums.clusters >= fewest_clusters_to_judge && sums.used_share() < lowest_used_share) {
    sums.barren_events = 1;
  }
  return sums;
}

class Plausibility : public runner::Analysis {
 public:
  Plausibility(std::string detector, double bz, Logger log, ViewOf view_of)
      : detector_(std::move(detector)),
        bz_(bz),
        log_(std::move(log)),
        view_of_(std::move(view_of)) {}

  void add(const runner::Input& input, const Results& results) override {
    if (!view_of_) return add_sums(sums_of(input.name, input.rows, Tracks(results)));
    const FrameView frame = view_of_(input, results);
    if (frame.is_tracked) add_sums(sums_of(input.name, frame.clusters.size(), frame.tracks));
  }
  void add_share(std::string_view bytes) override { add_sums(io::detail::from_bytes<Sums>(bytes)); }

  std::string take_share() override {
    const std::scoped_lock lock(mutex_);
    return io::detail::to_bytes(std::exchange(sums_, {}));
  }

  runner::Findings conclude(const io::Texts&) override {
    const std::scoped_lock lock(mutex_);
    if (sums_.tracks >= fewest_tracks_to_judge) judge_chi2(sums_.chi2_per_ndf());
    if (sums_.barren_events > 0) warn_of_barren_events();
    const nlohmann::ordered_json json = {{"detector", detector_},
                                         {"bz", bz_},
                                         {"chi2_per_ndf", sums_.chi2_per_ndf()},
                                         {"clusters_on_tracks", sums_.used_share()},
                                         {"qa", nullptr}};  // QA comes later, if it was asked for.
    return {.json = json.dump(-1, ' ', false, nlohmann::ordered_json::error_handler_t::replace)};
  }

 private:
  void add_sums(const Sums& sums) {
    const std::scoped_lock lock(mutex_);
    sums_.add(sums);
  }

  void judge_chi2(double chi2) const {
    if (chi2 >= lowest_chi2 && chi2 <= highest_chi2) return;
    log_.warning(fmt::format(
        "the tracks' chi2/ndf is {:.2f}, not near 1, so their errors are too {}. Likely the "
        "clusters scatter {} than [error_y] and [error_z] of {} say{}",
        chi2, chi2 > 1 ? "small" : "large", chi2 > 1 ? "more" : "less", detector_,
        chi2 < 1   ? ""
        : view_of_ ? ", or --calibration is missing or of another time"
                   : ", or the chambers are misaligned, or --bz is wrong"));
  }

  void warn_of_barren_events() const {
    log_.warning(fmt::format(
        "{}{} many clusters, but under {:.0f}% of them are on tracks. Unless they are noise, check "
        "that the pad rows and cluster errors are those of {}, and the cuts tpc.*",
        sums_.first_barren,
        sums_.barren_events == 1 ? " has"
                                 : fmt::format(" and {} more have", sums_.barren_events - 1),
        100 * lowest_used_share, detector_));
  }

  const std::string detector_;
  const double bz_;
  const Logger log_;
  const ViewOf view_of_;
  std::mutex mutex_;
  Sums sums_;
};

}  // namespace

std::unique_ptr<runner::Analysis> make_plausibility(const Detector& detector, double bz, Logger log,
                                                    ViewOf view_of) {
  return std::make_unique<Plausibility>(detector.name, bz, std::move(log), std::move(view_of));
}

}  // namespace gpureco::tpc::app
