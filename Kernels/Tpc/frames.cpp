#include "Kernels/Tpc/frames.hpp"

#include <fmt/core.h>

#include <array>

#include "Kernels/Tpc/clusters/detail/clusteriser.hpp"
#include "Kernels/Tpc/frames/frame_queue.hpp"
#include "Kernels/Tpc/frames/tracking_stage.hpp"

namespace gpureco::tpc {
namespace {

constexpr Setting slice_length{
    .key = "frames.slice_length",
    .type = SettingType::real,
    .preset = "4",
    .help = "A longer frame is tracked in overlapping slices of so many drift times",
    .low = 2.5,
    .high = detail::longest_slice};
static_assert(slice_length.low > 2 * detail::slice_overlap, "a cluster lies in at most two slices");
constexpr Setting finds_tracks{.key = "frames.tracking",
                               .type = SettingType::flag,
                               .preset = "true",
                               .help = "Find a frame's tracks. Without it, only its clusters"};
constexpr Setting measures_dedx{.key = "frames.dedx",
                                .type = SettingType::flag,
                                .preset = "true",
                                .help = "Measure each track's dE/dx"};
constexpr std::array frame_table{slice_length, finds_tracks, measures_dedx};

/// The one setting of the tracker that cannot change.
constexpr std::string_view refit_key = "tpc.refit";

/// How far beyond the centre of a row's outermost pad the tracker takes a cluster, in pads.
constexpr float pad_margin = 1.499F;

void check_size(std::size_t size, std::size_t limit, std::string_view rows) {
  if (size <= limit) return;
  throw Error(ErrorKind::input,
              fmt::format("the frame has {} {}, more than the limit of {}", size, rows, limit));
}

void check_lengths(const FrameClusters& clusters) {
  detail::for_each_cluster_column([&](const char* name, auto column) {
    if ((clusters.*column).size() == clusters.size()) return;
    throw Error(ErrorKind::input, fmt::format("the column '{}' has {} clusters, but 'row' has {}",
                                              name, (clusters.*column).size(), clusters.size()));
  });
}

template <class T>
HostBuffer<const T> single(const T& value) {
  return HostBuffer<const T>(std::vector{value});
}

void add_columns(const FrameClusters& clusters, std::string_view step, JoinedResults& joined) {
  detail::for_each_cluster_column(
      [&](const char* name, auto column) { joined.add(name, clusters.*column, step); });
}

}  // namespace

SettingsTable frame_settings() { return frame_table; }

void validate(const FrameClusters& clusters, const Detector& detector) {
  check_lengths(clusters);
  for (std::size_t id = 0; id < clusters.size(); ++id) {
    const auto refuse = [&](std::string_view what, float value, std::string_view whole,
                            std::size_t count) {
      throw Error(ErrorKind::input,
                  fmt::format("cluster {0} has the {1} {2}, but {3} of the detector {4} has the "
                              "{1}s 0 to {5}",
                              id, what, value, whole, detector.name, count - 1));
    };
    const u8 row = clusters.row[id];
    const float pad = clusters.pad[id];
    if (clusters.sector[id] >= 2 * detector.sectors)
      refuse("sector", clusters.sector[id], "the readout", std::size_t{2} * detector.sectors);
    if (row >= detector.rows.size()) refuse("row", row, "a sector", detector.rows.size());
    const unsigned pads = detector.rows[row].pads;
    if (!(pad > -pad_margin && pad < static_cast<float>(pads - 1) + pad_margin))
      refuse("pad", pad, fmt::format("row {}", row), pads);
  }
}

ReconstructedFrame::ReconstructedFrame(const Results& results) : Tracks(results) {
  const auto owner = std::make_shared<Results>(results);
  clusters_.readout = results.get<Readout>("readout")[0];
  clusters_.time_origin = results.get<std::int64_t>("time_origin")[0];
  detail::for_each_cluster_column(
      [&]<class T>(const char* name, HostBuffer<const T> FrameClusters::*column) {
        clusters_.*column = {owner, results.get<T>(name)};
      });
}

std::span<const u32> ReconstructedFrame::all_cluster_ids() const {
  return results().get<u32>("cluster_ids");
}

std::span<const Timing> ReconstructedFrame::timings() const {
  return results().get<Timing>("timings");
}

std::span<const float> ReconstructedFrame::dedx() const { return results().get<float>("dedx"); }

std::size_t ReconstructedFrame::slices() const { return results().get<u32>("slices")[0]; }

class Frames::State {
 public:
  /// What a frame is submitted with.
  struct Setup {
    std::shared_ptr<const detail::PadGains> gains;
    detail::TrackingSetup tracking;
    bool has_tracks = true;

    void read(const Settings& settings) {
      for (const Setting& setting : tracking_settings()) {
        if (setting.key == refit_key) continue;
        const auto given = settings.entries().find(setting.key);
        tracking.values[std::string(setting.key)] =
            given == settings.entries().end() ? std::string(setting.preset) : given->second.value;
      }
      tracking.slice_length = settings.real(slice_length);
      tracking.has_dedx = settings.flag(measures_dedx);
      has_tracks = settings.flag(finds_tracks);
    }
  };

  using Clusterise = std::function<FrameClusters(const Setup&, JoinedResults&)>;

  State(Reconstruction& rec, const Detector& detector)
      : devices(gpureco::detail::device_set_of(rec)),
        queue(std::make_shared<detail::FrameQueue>(rec)),
        clusteriser(rec.add_chain<detail::Clusteriser>(detector)),
        tracker(rec, detector),
        rec_(rec),
        detector_(detector),
        settings_(rec.settings()) {
    setup_.gains = clusteriser.gains();
    setup_.read(settings_);
    queue->start(tracker.chain().concurrency().in_flight);
    devices->add_chain(queue, "frames", frame_table);
  }
  State(const State&) = delete;
  State& operator=(const State&) = delete;

  ~State() {
    const bool has_rec = !queue->is_closed();
    queue->close();
    devices->remove_chain(*queue);
    if (!has_rec) return;
    rec_.remove_chain(tracker.chain());
    rec_.remove_chain(clusteriser);
  }

  void calibrate(const Calibration& calibration) {
    auto maps =
        std::make_shared<const detail::TrackerMaps>(detail::maps_of(calibration, detector_));
    const auto lock = lock_while_open();
    clusteriser.calibrate(calibration);
    setup_.gains = clusteriser.gains();
    if (maps->bz) setup_.read(settings_.set("tpc.bz", fmt::format("{}", *maps->bz)));
    setup_.tracking.maps = std::move(maps);
  }

  void change(std::string_view key, std::string_view value) {
    Settings().set(key, value).check(std::array{tracking_settings(), frame_settings()});
    if (key == refit_key) throw Error(ErrorKind::usage, "whole time frames have no residuals");
    const auto lock = lock_while_open();
    setup_.read(settings_.set(key, value));
  }

  Future<ReconstructedFrame> submit(Clusterise clusterise, const SubmitOptions& options) {
    if (!options.destinations.empty())
      throw Error(ErrorKind::usage, "a frame's results cannot be given destinations");
    auto work = [this, clusterise = std::move(clusterise), setup = current_setup(),
                 keep_steps = options.keep_steps] { return run(clusterise, setup, keep_steps); };
    auto [event, results] = queue->submit(std::move(work), options);
    return {std::move(event), std::move(results), [](const std::shared_ptr<void>& kept) {
              return ReconstructedFrame(**static_cast<std::optional<Results>*>(kept.get()));
            }};
  }

  const std::shared_ptr<gpureco::detail::DeviceSet> devices;
  const std::shared_ptr<detail::FrameQueue> queue;
  detail::Clusteriser& clusteriser;
  detail::TrackingStage tracker;

 private:
  std::unique_lock<std::mutex> lock_while_open() {
    devices->throw_if_finalized();
    return std::unique_lock(mutex_);
  }

  Setup current_setup() {
    const auto lock = lock_while_open();
    return setup_;
  }

  Results run(const Clusterise& clusterise, const Setup& setup, bool keep_steps) {
    JoinedResults joined(rec_);
    const FrameClusters clusters = clusterise(setup, joined);
    check_size(clusters.size(), max_clusters_per_frame, "clusters");
    check_lengths(clusters);
    if (keep_steps) add_columns(clusters, "clusters", joined);
    const detail::FrameTracks found =
        setup.has_tracks ? tracker.run(clusters, setup.tracking, keep_steps, joined)
                         : detail::FrameTracks();
    add_columns(clusters, {}, joined);
    joined.add("readout", single(clusters.readout));
    joined.add("time_origin", single(clusters.time_origin));
    joined.add("tracks", found.columns.tracks);
    joined.add("cluster_ids", found.columns.cluster_ids);
    joined.add("timings", found.columns.timings);
    joined.add("dedx", found.columns.dedx);
    joined.add("capped", single(found.capped));
    joined.add("slices", single(found.slices));
    return joined.finish();
  }

  Reconstruction& rec_;
  const Detector detector_;
  std::mutex mutex_;
  Settings settings_;
  Setup setup_;
};

Frames::Frames(Reconstruction& rec, const Detector& detector)
    : state_(std::make_shared<State>(rec, detector)) {}

Frames::~Frames() {
  if (state_->devices->process().is_inherited()) gpureco::detail::leak(std::move(state_));
}

void Frames::calibrate(const Calibration& calibration) { state_->calibrate(calibration); }

void Frames::change(std::string_view key, std::string_view value) { state_->change(key, value); }

Future<ReconstructedFrame> Frames::submit(const Digits& digits, const SubmitOptions& options) {
  const auto clusterise = [&chain = state_->clusteriser, digits](const State::Setup& setup,
                                                                 JoinedResults& joined) {
    check_size(digits.size(), max_digits_per_frame, "digits");
    const auto note = [&](const Results& part) { joined.note(part, "the digits"); };
    return chain.run(digits, {}, {.gains = setup.gains, .on_part = note});
  };
  return state_->submit(clusterise, options);
}

Future<ReconstructedFrame> Frames::submit(const FrameClusters& clusters,
                                          const SubmitOptions& options) {
  return state_->submit([clusters](const State::Setup&, JoinedResults&) { return clusters; },
                        options);
}

std::size_t Frames::max_pending() const { return state_->queue->max_pending(); }

std::vector<Chain*> Frames::chains() const {
  state_->devices->throw_if_finalized();
  return {&state_->clusteriser, &state_->tracker.chain()};
}

}  // namespace gpureco::tpc
