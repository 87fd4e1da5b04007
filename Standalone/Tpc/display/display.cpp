#include "Standalone/Tpc/display/display.hpp"

#include <bit>
#include <boost/archive/iterators/base64_from_binary.hpp>
#include <boost/archive/iterators/transform_width.hpp>
#include <cereal/types/optional.hpp>
#include <mutex>
#include <nlohmann/json.hpp>

#include "Standalone/Io/detail/bytes/archive.hpp"
#include "Standalone/Tpc/display/scene.hpp"
#include "Standalone/Tpc/formats/preparation.hpp"
#include "gpureco_display.hpp"

namespace gpureco::tpc {
void serialize(auto& archive, Track& track) { archive(cereal::binary_data(&track, sizeof track)); }
void serialize(auto& archive, Timing& t) { archive(t.time, t.time_min, t.time_max); }
}  // namespace gpureco::tpc

namespace gpureco::tpc::app {

void serialize(auto& archive, Timeline& t) {
  archive(t.origin, t.time_bin, t.bin_length, t.last_time, t.all_tracks, t.times, t.sides,
          t.timings, t.dedx);
}

void serialize(auto& archive, Scene& s) {
  archive(s.name, s.clusters, s.thinning, s.step, s.points, s.tracks, s.track_ends, s.timeline);
}

namespace {

using Json = nlohmann::ordered_json;

constexpr std::size_t max_scenes = 20;

std::string base64_of(const auto& numbers) {
  static_assert(std::endian::native == std::endian::little, "the page reads them so");
  using Encoder = boost::archive::iterators::base64_from_binary<
      boost::archive::iterators::transform_width<const char*, 6, 8>>;
  const auto* bytes = reinterpret_cast<const char*>(numbers.data());
  return {Encoder(bytes),
          Encoder(bytes + std::span(numbers).size_bytes())};  // atob needs no padding.
}

Json timeline_json(const Timeline& line) {
  Json tracks = Json::array();
  for (std::size_t i = 0; i < line.timings.size(); ++i) {
    const auto [time, earliest, latest] = line.timings[i];
    tracks.push_back({time, earliest, latest, line.dedx[i]});
  }
  return {{"origin", line.origin},          {"time_bin", line.time_bin},
          {"bin_length", line.bin_length},  {"last_time", line.last_time},
          {"all_tracks", line.all_tracks},  {"tracks", std::move(tracks)},
          {"times", base64_of(line.times)}, {"sides", base64_of(line.sides)}};
}

Json scene_json(const Scene& scene) {
  Json tracks = Json::array();
  for (const Track& t : scene.tracks) {
    tracks.push_back({t.x, t.y, t.z, t.px, t.py, t.pz, t.charge, t.sigma_q_over_pt, t.chi2, t.ndf,
                      t.cluster_count});
  }
  return {{"name", scene.name},
          {"clusters", scene.clusters},
          {"thinning", scene.thinning},
          {"step", scene.step},
          {"tracks", std::move(tracks)},
          {"track_ends", scene.track_ends},
          {"points", base64_of(scene.points)},
          {"timeline", scene.timeline ? timeline_json(*scene.timeline) : Json()}};
}

Json geometry_json(const Detector& detector) {
  return {{"sectors", detector.sectors},
          {"first_sector_angle", detector.first_sector_angle},
          {"drift_length", detector.drift_length},
          {"inner", detector.rows.front().x - detector.rows.front().pad_length},
          {"outer", detector.rows.back().x + detector.rows.back().pad_length}};
}

class Display : public runner::Analysis {
 public:
  Display(Detector detector, std::size_t max_clusters, Correction correction, ViewOf view_of)
      : detector_(std::move(detector)),
        max_clusters_(max_clusters),
        correction_(std::move(correction)),
        view_of_(std::move(view_of)) {}

  void add(const runner::Input& input, const Results& results) override {
    if (view_of_) return add_frame(input.name, view_of_(input, results));
    const auto& clusters = std::any_cast<const Prepared&>(input.prepared).clusters;
    const std::scoped_lock lock(mutex_);
    if (!admit(clusters.size())) return;
    scenes_.push_back(
        make_scene(input.name, {clusters.data(), clusters.size()}, Tracks(results), max_clusters_));
  }

  std::string take_share() override {
    const std::scoped_lock lock(mutex_);
    return scenes_.empty() ? "" : io::detail::to_bytes(std::exchange(scenes_, {}));
  }

  void add_share(std::string_view bytes) override {
    const std::scoped_lock lock(mutex_);
    for (Scene& scene : io::detail::from_bytes<std::vector<Scene>>(bytes)) {
      if (admit(scene.clusters)) scenes_.push_back(std::move(scene));
    }
  }

  runner::Findings conclude(const io::Texts& done) override {
    const std::scoped_lock lock(mutex_);
    std::ranges::sort(scenes_, {}, [&](const Scene& s) { return std::ranges::find(done, s.name); });
    Json json = {{"geometry", geometry_json(detector_)}, {"scenes", Json::array()}};
    for (const Scene& scene : scenes_) json["scenes"].push_back(scene_json(scene));
    return {.page_json = json.dump(-1, ' ', false, Json::error_handler_t::replace)};
  }

 private:
  void add_frame(const std::string& name, const FrameView& frame) {
    const std::scoped_lock lock(mutex_);
    if (!admit(frame.clusters.size())) return;
    scenes_.push_back(make_scene(name, frame, detector_, correction_, max_clusters_));
  }

  /// An event of any size has room while there are no clusters yet: it is thinned or cut to fit.
  bool admit(std::size_t clusters) {
    if (admitted_ == max_scenes || (clusters_ > 0 && clusters_ + clusters > max_clusters_)) {
      return false;
    }
    ++admitted_;
    clusters_ += clusters;
    return true;
  }

  const Detector detector_;
  const std::size_t max_clusters_;
  const Correction correction_;
  const ViewOf view_of_;
  std::mutex mutex_;
  std::vector<Scene> scenes_;
  std::size_t admitted_ = 0;  // With those that have gone to the first rank.
  std::size_t clusters_ = 0;
};

}  // namespace

runner::Page display_page() { return {web::html, web::style, web::script}; }

std::unique_ptr<runner::Analysis> make_display(const Detector& detector, std::size_t max_clusters) {
  return make_display(detector, max_clusters, {}, {});
}

std::unique_ptr<runner::Analysis> make_display(const Detector& detector, std::size_t max_clusters,
                                               Correction correction, ViewOf view_of) {
  return std::make_unique<Display>(detector, max_clusters, std::move(correction),
                                   std::move(view_of));
}

}  // namespace gpureco::tpc::app
