// A device, with the chains of triggered events or of time frames on it.
#include <shared_mutex>

#include "Kernels/Tpc/compression.hpp"
#include "Standalone/Tpc/compression/commands.hpp"
#include "Standalone/Tpc/settings.hpp"
#include "python/native/inputs.hpp"

namespace gpureco::python {
namespace {

class Engine {
 public:
  explicit Engine(std::shared_ptr<Setup> given)
      : setup(std::move(given)),
        rec(Settings(setup->settings)
                .declare(setup->program.own_settings())
                .declare(setup->program.settings_of_chains()),
            setup->sink()) {}
  virtual ~Engine() = default;

  virtual void calibrate(const Setup& with) = 0;
  virtual void change(const std::string& key, const std::string& value) = 0;
  [[nodiscard]] virtual std::size_t max_pending() const = 0;

  Future<Results> submit(const runner::Input& input, Timeout timeout) {
    Future<Results> future = interruptibly(
        timeout, [&](Deadline deadline) { return start(input, {.deadline = deadline}); });
    unfinished();
    submitted_.push_back(future.event());
    return future;
  }

  std::size_t unfinished() {
    std::erase_if(submitted_, [](const Event& event) { return event.has_ended(); });
    return submitted_.size();
  }

  const std::shared_ptr<Setup> setup;
  Reconstruction rec;

 private:
  virtual Future<Results> start(const runner::Input& input, const SubmitOptions& options) = 0;

  std::vector<Event> submitted_;  // The GIL guards it.
};

class TrackingEngine : public Engine {
 public:
  explicit TrackingEngine(std::shared_ptr<Setup> given)
      : Engine(std::move(given)),
        pipeline_(setup->workflow->open(rec)),
        chain_(static_cast<tpc::Tracking&>(*pipeline_->chains().back())) {
    chain_.calibrate(*setup->calibration);
    chain_.prove();
  }

  void calibrate(const Setup& with) override {
    const std::lock_guard lock(calibrating_);
    chain_.calibrate(*with.calibration);
  }
  void change(const std::string& key, const std::string& value) override {
    chain_.change(key, value);
  }
  [[nodiscard]] std::size_t max_pending() const override { return chain_.max_pending(); }

  runner::Input prepare(const py::dict& columns, const std::string& name) {
    runner::Input input{.name = name, .table = table_of(columns, name)};
    const WithoutGil released;
    // The CPU backend reads the input where that is.
    if (rec.device().backend != "cpu" && !rec.failure()) {
      input.pin = [this](std::size_t bytes) { return rec.pinned<std::byte>(bytes); };
    }
    prepare_table(*setup, input);
    return input;
  }

  [[nodiscard]] py::dict statistics() const {
    using namespace py::literals;
    const ChainStatistics s = chain_.statistics();
    return py::dict("waiting"_a = s.waiting, "running"_a = s.running, "done"_a = s.done,
                    "failed"_a = s.failed, "rerun"_a = s.rerun, "on_fallback"_a = s.on_fallback,
                    "median_latency"_a = std::chrono::duration<double>(s.latency.p50).count());
  }

 private:
  Future<Results> start(const runner::Input& input, const SubmitOptions& options) override {
    const std::shared_lock lock(calibrating_);
    return pipeline_->submit(input, options);
  }

  std::unique_ptr<runner::Pipeline> pipeline_;
  tpc::Tracking& chain_;
  std::shared_mutex calibrating_;  // The chain takes no event meanwhile.
};

/// Each track's part of `ids`.
std::vector<std::span<const u32>> ids_by_track(const std::vector<tpc::Track>& tracks,
                                               std::span<const u32> ids) {
  std::vector<std::span<const u32>> lists;
  for (const tpc::Track& track : tracks) {
    if (std::size_t{track.first_cluster} + track.cluster_count > ids.size()) {
      throw Error(ErrorKind::input, "a track's clusters lie beyond all_cluster_ids");
    }
    lists.push_back(ids.subspan(track.first_cluster, track.cluster_count));
  }
  return lists;
}

class FramesEngine : public Engine {
 public:
  explicit FramesEngine(std::shared_ptr<Setup> given)
      : Engine(std::move(given)), frames_(rec, setup->detector), calibration_(setup->calibration) {
    frames_.calibrate(*calibration_);
    for (Chain* chain : frames_.chains()) chain->prove();
  }

  void calibrate(const Setup& with) override {
    frames_.calibrate(*with.calibration);
    const std::lock_guard lock(mutex_);
    calibration_ = with.calibration;
    if (compression_) compression_->calibrate(*calibration_);
  }
  void change(const std::string& key, const std::string& value) override {
    frames_.change(key, value);
  }
  [[nodiscard]] std::size_t max_pending() const override { return frames_.max_pending(); }

  runner::Input prepare(const py::dict& columns, const io::Attributes& attributes,
                        const std::string& name, const TruthSource* truth) const {
    const io::FlatFile file = frame_file_of(columns, attributes, name, *setup);
    const WithoutGil released;
    tpc::app::FrameInput frame = frame_in(file, &setup->detector);
    if (truth != nullptr) frame.truth = truth->read;
    const std::size_t rows = std::visit([](const auto& all) { return all.size(); }, frame.columns);
    return {.name = name, .table = {}, .rows = rows, .prepared = std::move(frame)};
  }

  py::bytes compress(const py::dict& columns, const io::Attributes& attributes,
                     const std::string& name, const py::buffer& tracks, const py::buffer& ids) {
    const io::FlatFile file = frame_file_of(columns, attributes, name, *setup);
    const std::vector<u32> all_ids = elements_in<u32>(ids.request());
    const auto lists = ids_by_track(elements_in<tpc::Track>(tracks.request()), all_ids);
    const std::vector<std::byte> bytes = [&] {
      const WithoutGil released;
      const tpc::FrameClusters clusters = tpc::app::read_clusters(file, &setup->detector);
      const tpc::Compression& coder = compression();
      auto made =
          coder.compress(clusters, lists, tpc::app::check_for_compression(file, setup->log));
      std::ignore = coder.decompress(made);  // The original may be deleted after this.
      return made;
    }();
    return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
  }

  /// The columns and the attributes.
  py::tuple decompress(std::string_view bytes) {
    const tpc::Decompressed frame = [&] {
      const WithoutGil released;
      const auto most = setup->settings.integer(tpc::app::option::max_frame_clusters);
      return compression().decompress(std::as_bytes(std::span(bytes)),
                                      static_cast<std::size_t>(most));
    }();
    return py::make_tuple(columns_of(frame.clusters),
                          dict_of(with_readout(frame.attributes, frame.clusters.readout)));
  }

 private:
  Future<Results> start(const runner::Input& input, const SubmitOptions& options) override {
    const auto of = [&](const auto& columns) { return frames_.submit(columns, options); };
    return runner::results_of(std::visit(of, tpc::app::frame_of(input).columns));
  }

  /// Its kernels are built only if somebody needs them.
  const tpc::Compression& compression() {
    const std::lock_guard lock(mutex_);
    return compression_ ? *compression_ : compression_.emplace(rec, setup->detector, *calibration_);
  }

  tpc::Frames frames_;
  std::mutex mutex_;  // For the next two.
  Setup::Calibration calibration_;
  std::optional<tpc::Compression> compression_;
};

py::list statuses_of(const Engine& engine) {
  const std::vector<DeviceStatus> statuses = [&] {
    const WithoutGil released;
    return engine.rec.devices();
  }();
  py::list all;
  for (const DeviceStatus& device : statuses) {
    all.append(py::make_tuple(dict_of(device.info),
                              text_of(device.failure ? device.failure->what() : ""),
                              device.reopened, device.is_stand_in));
  }
  return all;
}

template <class Kind>
std::unique_ptr<Kind> open_engine(std::shared_ptr<Setup> setup) {
  const WithoutGil released;
  return std::make_unique<Kind>(std::move(setup));
}

}  // namespace

void bind_engines(py::module_& module) {
  py::class_<Engine>(module, "Engine")
      .def("submit", &Engine::submit)
      .def("unfinished", &Engine::unfinished)
      .def("max_pending", &Engine::max_pending)
      .def("change", &Engine::change, releases_gil)
      .def("calibrate", &Engine::calibrate, releases_gil)
      .def("devices", statuses_of)
      .def(
          "reopen", [](Engine& engine) { return engine.rec.reopen(); }, releases_gil)
      .def("progress", [](Engine& engine) { return engine.rec.progress(); })
      .def("has_failed", [](Engine& engine) { return engine.rec.failure().has_value(); })
      .def(
          "finalize", [](Engine& engine) { engine.rec.finalize(); }, releases_gil);
  py::class_<TrackingEngine, Engine>(module, "TrackingEngine")
      .def(py::init(&open_engine<TrackingEngine>))
      .def("prepare", &TrackingEngine::prepare)
      .def("statistics", &TrackingEngine::statistics);
  py::class_<FramesEngine, Engine>(module, "FramesEngine")
      .def(py::init(&open_engine<FramesEngine>))
      .def("prepare", &FramesEngine::prepare)
      .def("compress", &FramesEngine::compress)
      .def("decompress", &FramesEngine::decompress);
}

}  // namespace gpureco::python
