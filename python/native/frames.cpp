// Time frames: their files, their simulation and their checks.
#include "Kernels/Tpc/frames/slicing.hpp"
#include "Standalone/Tpc/formats/columns.hpp"
#include "Standalone/Tpc/formats/truth.hpp"
#include "Standalone/Tpc/frames/folders.hpp"
#include "Standalone/Tpc/settings.hpp"
#include "python/native/inputs.hpp"

namespace gpureco::python {
namespace {

using tpc::app::FrameInput;

/// Its columns, its attributes and its truth.
py::tuple parts_of(const FrameInput& frame, const io::Attributes& attributes) {
  using namespace py::literals;
  const auto* const digits = std::get_if<tpc::Digits>(&frame.columns);
  const py::dict columns =
      digits == nullptr
          ? columns_of(std::get<tpc::FrameClusters>(frame.columns))
          : py::dict("sector"_a = array_of(digits->sector), "row"_a = array_of(digits->row),
                     "pad"_a = array_of(digits->pad), "time"_a = array_of(digits->time),
                     "adc"_a = array_of(digits->adc));
  return py::make_tuple(columns, dict_of(attributes), TruthSource{frame.truth});
}

std::vector<io::Source> listed_frames(const Setup& setup, const std::string& path) {
  return setup.workflow->own_files()->list(path, setup.log);
}

py::tuple read_frame(const Setup& setup, const io::Source& source) {
  runner::Input input;
  const io::Attributes attributes = [&] {
    const WithoutGil released;
    setup.workflow->own_files()->read(source, input);
    io::Texts left_out;
    return io::FlatFile(source.file).attributes(left_out);
  }();
  const FrameInput& frame = tpc::app::frame_of(input);
  const auto readout = [](const auto& columns) { return columns.readout; };
  return parts_of(frame, with_readout(attributes, std::visit(readout, frame.columns)));
}

py::tuple simulated_frame(const Setup& setup, std::uint64_t seed, bool digits) {
  tpc::app::FrameOptions options = tpc::app::frame_options(setup.settings);
  options.digits = digits;
  tpc::app::SimulatedFrame made = [&] {
    const WithoutGil released;
    return simulate_frame(setup.detector, options, seed, *setup.calibration);
  }();
  const auto truth = std::make_shared<const tpc::app::FrameTruth>(std::move(made.truth));
  FrameInput frame{made.clusters, {}, [truth] { return std::shared_ptr(truth); }};
  if (digits) frame.columns = made.digits;
  const io::Attributes extent{{"drift_length", double{setup.detector.drift_length}},
                              {"frame_length", std::int64_t{options.length}}};
  return parts_of(frame, with_readout(extent, options.readout));
}

void write_frame(const Setup& setup, const py::dict& columns, io::Attributes attributes,
                 const std::string& name, const std::string& path) {
  const io::FlatFile file = frame_file_of(columns, attributes, name, setup);
  const WithoutGil released;
  const FrameInput frame = frame_in(file, nullptr);
  if (const auto* digits = std::get_if<tpc::Digits>(&frame.columns)) {
    return tpc::app::write_digits(path, *digits, frame.extent);
  }
  for (const auto& of_readout : with_readout({}, {})) attributes.erase(of_readout.first);
  tpc::app::write_clusters(path, std::get<tpc::FrameClusters>(frame.columns), {}, attributes);
}

/// The particles as an event has them, and the collisions. Times count from 0.
py::dict truth_tables_of(const TruthSource& source) {
  using tpc::app::column_of;
  const auto truth = [&] {
    const WithoutGil released;
    return source.read();
  }();
  py::dict tables;
  if (truth == nullptr) return tables;
  const auto time = [&](const auto& item) { return static_cast<double>(truth->start) + item.time; };
  tpc::app::Truth as_event;
  as_event.particles = truth->particles;
  as_event.bz = truth->bz;
  io::Table particles = truth_tables(as_event).back();
  particles.columns.push_back(column_of<double>("time", truth->particles, time));
  tables["particles"] = columns_of(std::move(particles));
  tables["collisions"] =
      columns_of(io::Table{{column_of<double>("time", truth->collisions, time),
                            column_of<double>("z", truth->collisions, &tpc::app::Collision::z)}});
  return tables;
}

}  // namespace

io::FlatFile frame_file_of(const py::dict& columns, const io::Attributes& attributes,
                           const std::string& name, const Setup& setup) {
  namespace option = tpc::app::option;
  const bool has_digits = flat_file_of(columns, {}, name).has("adc");
  const Setting& limit = has_digits ? option::max_digits : option::max_frame_clusters;
  return flat_file_of(
      columns, attributes, name,
      {static_cast<std::size_t>(setup.settings.integer(limit)), std::string(limit.key)});
}

FrameInput frame_in(const io::FlatFile& file, const tpc::Detector* detector) {
  FrameInput frame{{}, tpc::app::read_extent(file), TruthSource().read};
  if (file.has("adc")) {
    frame.columns = tpc::app::read_digits(file, detector);
  } else {
    frame.columns = tpc::app::read_clusters(file, detector);
  }
  return frame;
}

py::dict columns_of(const tpc::FrameClusters& clusters) {
  py::dict columns;
  tpc::detail::for_each_cluster_column(
      [&](const char* name, auto column) { columns[name] = array_of(clusters.*column); });
  if (clusters.time_origin != 0) {
    columns["time"] = columns["time"].attr("astype")("d") + py::int_(clusters.time_origin);
  }
  return columns;
}

io::Attributes with_readout(io::Attributes attributes, const tpc::Readout& readout) {
  attributes["time_bin"] = readout.time_bin;
  attributes["drift_velocity"] = readout.drift_velocity;
  return attributes;
}

void bind_frames(py::module_& module) {
  py::class_<TruthSource>(module, "TruthSource").def("tables", truth_tables_of);
  module.def("has_frames_of", tpc::app::has_frames_of, releases_gil);
  module.def("list_frames", listed_frames, releases_gil);
  module.def("read_frame", read_frame);
  module.def("simulate_frame", simulated_frame);
  module.def("write_frame", write_frame);
}

}  // namespace gpureco::python
