#include "Standalone/page/page_observer.hpp"

#include <algorithm>
#include <mutex>
#include <utility>

#include "Standalone/page/page.hpp"
#include "Standalone/run/archive.hpp"
#include "Standalone/settings.hpp"

namespace gpureco::standalone::page {
namespace {

constexpr std::size_t max_scenes = 20;

class Observer : public RunObserver {
 public:
  Observer(std::string path, const Settings& settings)
      : path_(std::move(path)),
        detector_(input_options(settings).detector),
        max_clusters_(static_cast<std::size_t>(settings.integer(option::report_clusters))) {}

  [[nodiscard]] std::vector<std::string> outputs(std::span<const EventEntry>) const override {
    return {path_};
  }

  void event_done(const EventEntry& entry, const InputEvent& input,
                  const tpc::Tracks& tracks) override {
    const std::scoped_lock lock(mutex_);
    if (!admit(input.clusters.size())) return;
    const std::span clusters(input.clusters.data(), input.clusters.size());
    scenes_.push_back(make_scene(entry.name, clusters, tracks, max_clusters_));
  }

  std::string take_share() override {
    const std::scoped_lock lock(mutex_);
    return scenes_.empty() ? "" : pack(std::exchange(scenes_, {}));
  }

  void add_share(std::string_view bytes) override {
    const std::scoped_lock lock(mutex_);
    for (Scene& scene : unpack<std::vector<Scene>>(bytes)) {
      if (admit(scene.clusters)) scenes_.push_back(std::move(scene));
    }
  }

  void run_done(const RunReport& report) override {
    const std::scoped_lock lock(mutex_);
    std::ranges::sort(scenes_, {}, [&](const Scene& scene) {
      return std::ranges::find(report.events, scene.name, &EventRecord::name);
    });
    write_page(path_, report, *detector_, scenes_);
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

  const std::string path_;
  const std::shared_ptr<const tpc::Detector> detector_;
  const std::size_t max_clusters_;
  std::mutex mutex_;
  std::vector<Scene> scenes_;
  std::size_t admitted_ = 0;  // With those that have gone to the first rank.
  std::size_t clusters_ = 0;
};

}  // namespace

std::unique_ptr<RunObserver> make_observer(std::string path, const Settings& settings) {
  return std::make_unique<Observer>(std::move(path), settings);
}

}  // namespace gpureco::standalone::page
