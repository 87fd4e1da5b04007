#include "Standalone/Tpc/display/display.hpp"

#include <bit>
#include <boost/archive/iterators/base64_from_binary.hpp>
#include <boost/archive/iterators/transform_width.hpp>
#include <mutex>
#include <nlohmann/json.hpp>

#include "Standalone/Io/detail/bytes/archive.hpp"
#include "Standalone/Tpc/display/scene.hpp"
#include "Standalone/Tpc/formats/preparation.hpp"
#include "gpureco_display.hpp"

namespace gpureco::tpc {
void serialize(auto& archive, Track& track) { archive(cereal::binary_data(&track, sizeof track)); }
}  // namespace gpureco::tpc

namespace gpureco::tpc::app {

void serialize(auto& archive, Scene& s) {
  archive(s.name, s.clusters, s.thinning, s.step, s.points, s.tracks, s.track_ends);
}

namespace {

using Json = nlohmann::ordered_json;

constexpr std::size_t max_scenes = 20;

std::string base64_of(std::span<const std::int16_t> numbers) {
  static_assert(std::endian::native == std::endian::little, "the page reads them so");
  using Encoder = boost::archive::iterators::base64_from_binary<
      boost::archive::iterators::transform_width<const char*, 6, 8>>;
  const auto* bytes = reinterpret_cast<const char*>(numbers.data());
  return {Encoder(bytes), Encoder(bytes + numbers.size_bytes())};  // Points need no padding.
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
          {"points", base64_of(scene.points)}};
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
  Display(const Detector& detector, std::size_t max_clusters)
      : geometry_(geometry_json(detector)), max_clusters_(max_clusters) {}

  void add(const runner::Input& input, const Results& results) override {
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
    Json json = {{"geometry", geometry_}, {"scenes", Json::array()}};
    for (const Scene& scene : scenes_) json["scenes"].push_back(scene_json(scene));
    return {.page_json = json.dump(-1, ' ', false, Json::error_handler_t::replace)};
  }

 private:
  /// An event of any size has room while there are no clusters yet: it is thinned to fit.
  bool admit(std::size_t clusters) {
    if (admitted_ == max_scenes || (clusters_ > 0 && clusters_ + clusters > max_clusters_)) {
      return false;
    }
    ++admitted_;
    clusters_ += clusters;
    return true;
  }

  const Json geometry_;
  const std::size_t max_clusters_;
  std::mutex mutex_;
  std::vector<Scene> scenes_;
  std::size_t admitted_ = 0;  // With those that have gone to the first rank.
  std::size_t clusters_ = 0;
};

}  // namespace

runner::Page display_page() { return {web::html, web::style, web::script}; }

std::unique_ptr<runner::Analysis> make_display(const Detector& detector, std::size_t max_clusters) {
  return std::make_unique<Display>(detector, max_clusters);
}

}  // namespace gpureco::tpc::app
