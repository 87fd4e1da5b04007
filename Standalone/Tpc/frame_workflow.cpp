#include "Standalone/Tpc/frame_workflow.hpp"

#include <fmt/core.h>

#include "Kernels/Tpc/clusters/detail/clusteriser.hpp"
#include "Kernels/Tpc/frames/slicing.hpp"
#include "Standalone/Tpc/compression/commands.hpp"
#include "Standalone/Tpc/frames/analyses.hpp"
#include "Standalone/Tpc/frames/folders.hpp"
#include "Standalone/Tpc/frames/frame_input.hpp"
#include "Standalone/Tpc/frames/truth_file.hpp"
#include "Standalone/Tpc/refit_workflow.hpp"
#include "Standalone/Tpc/settings.hpp"
#include "Standalone/Tpc/workflow.hpp"

namespace gpureco::tpc::app {
namespace {

class FramePipeline : public runner::Pipeline {
 public:
  FramePipeline(Reconstruction& rec, const Apparatus& apparatus)
      : frames_(rec, *apparatus.detector) {
    frames_.calibrate(apparatus.calibration);
  }

  Future<Results> submit(const runner::Input& input, const SubmitOptions& options) override {
    const auto submit = [&](const auto& columns) { return frames_.submit(columns, options); };
    return runner::results_of(std::visit(submit, frame_of(input).columns));
  }
  [[nodiscard]] std::vector<Chain*> chains() const override { return frames_.chains(); }

 private:
  Frames frames_;
};

SettingsTable settings_of_stages() {
  static const std::vector<Setting> all = [] {
    std::vector<Setting> joined;
    for (const auto table : {tracking_settings(), detail::clusteriser_settings(), frame_settings()})
      joined.insert(joined.end(), table.begin(), table.end());
    return joined;
  }();
  return all;
}

/// "digits" or "clusters"; empty if the command line is about triggered events.
std::string input_kind(const Settings& settings, const io::Texts& paths) {
  if (std::string from = settings.text(option::from); from != "auto") return from;
  for (const std::string& path : paths) {
    for (const char* kind : {"digits", "clusters"}) {
      if (has_frames_of(kind, path)) return kind;
    }
  }
  return settings.flag(option::frames) ? "digits" : "";
}

bool has_chosen_calibration(const Settings& settings) {
  return settings.entries().contains(option::calibration.key);
}

void refuse_other_kind(const std::string& path, bool takes_digits) {
  const char* const taken = takes_digits ? "digits" : "clusters";
  const char* const other = takes_digits ? "clusters" : "digits";
  if (has_frames_of(taken, path) || !has_frames_of(other, path)) return;
  throw Error(ErrorKind::input,
              fmt::format("{} holds {}, but this run takes {}; give each kind a run of its own",
                          path, other, taken));
}

bool refuse_to_convert(runner::Session&) {
  throw Error(ErrorKind::usage, "convert is for triggered events; time frames are always HDF5");
}

runner::Description frames_of(const char* kind) {
  runner::Description frames = Workflow::description();
  frames.layout = {{kind, {}}, frame_track_format()};
  frames.chain_settings = settings_of_stages();
  frames.input_counters = {};
  frames.output_counters.emplace_back("slices");
  frames.tuning = {};
  frames.commands = {
      {"generate", "FOLDER", "Write simulated time frames, with their calibration and truth",
       "count,seed,particles,rate,frame-length,species,mean-pt,secondaries,curlers,PHYSICS",
       "frames/ --frames -n 2", generate_frames},
      {"convert", "FROM TO", "Time frames need no conversion", "", "", refuse_to_convert}};
  frames.event_name = "frame";
  frames.related_outputs = {std::string(clusters_ending)};
  return frames;
}

void fill(runner::Input& input, FrameInput frame) {
  input.rows = std::visit([](const auto& columns) { return columns.size(); }, frame.columns);
  input.prepared = std::move(frame);
}

}  // namespace

runner::Description FramesOfDigits::description() {
  runner::Description frames = frames_of("digits");
  frames.output_counters.emplace_back("clusters");
  frames.further_outputs = std::exchange(frames.related_outputs, {});
  frames.claims = [](const Settings& settings, const io::Texts& paths) {
    return input_kind(settings, paths) == "digits";
  };
  frames.complete = [](Settings& settings) {
    take_field_from_calibration(settings.set(option::from.key, "digits"));
  };
  return frames;
}

runner::Description FramesOfClusters::description() {
  runner::Description frames = frames_of("clusters");
  frames.commands.insert(frames.commands.end(), {compress_command, decompress_command});
  frames.claims = [](const Settings& settings, const io::Texts& paths) {
    return input_kind(settings, paths) == "clusters";
  };
  frames.complete = [](Settings& settings) {
    take_field_from_calibration(settings.set(option::from.key, "clusters"));
  };
  return frames;
}

FrameWorkflow::FrameWorkflow(const Settings& settings)
    : settings_(settings),
      apparatus_(settings),
      has_digits_(settings.text(option::from) == "digits") {
  if (!refits(settings)) return;
  throw Error(ErrorKind::settings, "--refit is for triggered events, not for time frames");
}

std::unique_ptr<runner::Pipeline> FrameWorkflow::open(Reconstruction& rec) const {
  return std::make_unique<FramePipeline>(rec, apparatus_);
}

runner::Output FrameWorkflow::output(const runner::Input& input, const Results& results) const {
  const ReconstructedFrame frame(results);
  runner::Output output = output_with_caps(track_table(frame), frame.caps());
  output.counts.push_back(frame.slices());
  if (!has_digits_) return output;
  output.counts.push_back(frame.clusters().size());
  const FrameExtent extent{apparatus_.detector->drift_length, frame_of(input).extent.frame_length};
  const Calibration& calibration = apparatus_.calibration;
  const bool had_maps = !calibration.correction.empty() || !calibration.field.empty();
  output.further = {[=](const std::string& path) {
    write_found_clusters(path, frame.clusters(), extent, had_maps);
  }};
  return output;
}

std::vector<io::Source> FrameWorkflow::list(const std::string& path, const Logger& log) const {
  refuse_other_kind(path, has_digits_);
  const std::string_view ending = has_digits_ ? digits_ending : clusters_ending;
  const std::vector<FrameFile> files = frame_files({path}, ending);
  if (const io::Texts others = passed_over(path, files); !others.empty()) {
    log.warning(fmt::format(
        "passed over {}{}, because this run takes time frames as NAME{}", others[0],
        others.size() > 1 ? fmt::format(" and {} more", others.size() - 1) : "", ending));
  }
  std::vector<io::Source> frames;
  for (const auto& [name, file] : files) {
    io::Source& frame = frames.emplace_back(io::Source{name, file});
    frame.settings_file = file_near(file, calibration_file).value_or("");
    if (const auto truth = file_near(file, generated_path("", name, "truth")))
      frame.truth_files = {*truth};
  }
  return frames;
}

// Without it the tracks would be found all the same, centimetres off and perhaps of the wrong
// charge.
std::string FrameWorkflow::check(const io::Source& source, const runner::Wanted&) const {
  if (has_chosen_calibration(settings_)) return {};
  return fmt::format("these frames have a calibration, which is not used: give --calibration {}",
                     source.settings_file);
}

void FrameWorkflow::read(const io::Source& source, runner::Input& input) const {
  const Setting& limit = has_digits_ ? option::max_digits : option::max_frame_clusters;
  const io::ReadLimits limits{static_cast<std::size_t>(settings_.integer(limit)),
                              std::string(limit.key), has_digits_ ? nullptr : input.pin};
  const io::FlatFile file(source.file, limits);
  FrameInput frame{.columns = {}, .extent = read_extent(file), .truth = {}};
  if (has_digits_) {
    frame.columns = read_digits(file, apparatus_.detector.get());
  } else {
    frame.columns = read_clusters(file, apparatus_.detector.get());
  }
  if (source.settings_file.empty() && !has_chosen_calibration(settings_) &&
      needs_calibration(file)) {
    input.warning = fmt::format(
        "{}: the run that found these clusters had a calibration: give the same --calibration",
        source.file);
  }
  frame.truth = [files = source.truth_files,
                 detector = apparatus_.detector]() -> std::shared_ptr<const FrameTruth> {
    return files.empty() ? nullptr : std::make_shared<FrameTruth>(read_truth(files[0], *detector));
  };
  fill(input, std::move(frame));
}

void FrameWorkflow::simulate_into(std::uint64_t seed, runner::Input& input) const {
  FrameOptions options = frame_options(settings_);
  options.digits = has_digits_;
  SimulatedFrame made = simulate_frame(*apparatus_.detector, options, seed, apparatus_.calibration);
  const auto truth = std::make_shared<const FrameTruth>(std::move(made.truth));
  FrameInput frame{made.clusters, {apparatus_.detector->drift_length, options.length}, [truth] {
                     return std::shared_ptr(truth);
                   }};
  if (has_digits_) frame.columns = made.digits;
  fill(input, std::move(frame));
}

std::vector<std::unique_ptr<runner::Analysis>> FrameWorkflow::analyses(
    const runner::Wanted& wanted) const {
  return frame_analyses(*apparatus_.detector, apparatus_.calibration, settings_, wanted);
}

runner::Workflow::Bytes FrameWorkflow::event_bytes(const runner::Input& input) const {
  Bytes bytes;
  const auto add = [&](const auto&... parts) { (bytes.push_back(std::as_bytes(parts)), ...); };
  if (const auto* digits = std::get_if<Digits>(&frame_of(input).columns)) {
    const auto& [readout, sector, row, pad, time, adc] = *digits;
    add(std::span(&readout, 1), sector.span(), row.span(), pad.span(), time.span(), adc.span());
    return bytes;
  }
  const auto& clusters = std::get<FrameClusters>(frame_of(input).columns);
  add(std::span(&clusters.readout, 1), std::span(&clusters.time_origin, 1));
  detail::for_each_cluster_column(
      [&](const char*, auto column) { add((clusters.*column).span()); });
  return bytes;
}

}  // namespace gpureco::tpc::app
