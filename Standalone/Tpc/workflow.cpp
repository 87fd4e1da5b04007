#include "Standalone/Tpc/workflow.hpp"

#include <fmt/core.h>

#include "Standalone/Tpc/display/display.hpp"
#include "Standalone/Tpc/formats/layout.hpp"
#include "Standalone/Tpc/formats/preparation.hpp"
#include "Standalone/Tpc/formats/truth.hpp"
#include "Standalone/Tpc/qa/plausibility.hpp"
#include "Standalone/Tpc/qa/qa.hpp"
#include "Standalone/Tpc/settings.hpp"

namespace gpureco::tpc::app {
namespace {

const Prepared& prepared(const runner::Input& input) {
  return std::any_cast<const Prepared&>(input.prepared);
}

std::optional<double> field_in_settings(const io::Source& source) try {
  const Settings stored = Settings().load_text(source.read_settings(), source.settings_file);
  return stored.entries().contains("tpc.bz") ? std::optional(field_of(stored)) : std::nullopt;
} catch (const Error&) {
  return {};  // It is another program's file.
}

std::optional<double> field_in_truth(const io::Source& source) try {
  for (const io::Table& table : source.read_truth()) {
    if (table.find("bz") != nullptr && table.rows() > 0) return table.get<double>("bz").front();
  }
  return {};
} catch (const Error&) {
  return {};  // Bad truth matters to QA only.
}

}  // namespace

runner::Description Workflow::description() {
  return {.program = "gpureco",
          .summary = "Reconstructs tracks from the clusters of a TPC, on a GPU or the CPU",
          .layout = layout(),
          .chain_settings = tracking_settings(),
          .file_settings = option::files,
          .simulation_settings = option::simulation,
          .analysis_settings = {&option::report_clusters, 1},
          .input_counters = {"strays", "duplicates"},
          .output_counters = {"caps.links", "caps.searches", "caps.matches"},
          .tuning = "simulation.particles = 2000",
          .page = display_page(),
          .other_settings = option::of_frames,
          .complete = take_field_from_calibration,
          .rare_options = "refit,decays,cosmics,rate,frame-length",
          .related_outputs = {".residuals.csv", ".outer.csv"}};
}

Workflow::Workflow(const Settings& settings) : settings_(settings), apparatus_(settings) {}

Tracking& Workflow::add_chain(Reconstruction& rec) const {
  auto& tracking = rec.add_chain<Tracking>(*apparatus_.detector);
  if (!settings_.text(option::calibration).empty()) tracking.calibrate(apparatus_.calibration);
  return tracking;
}

Future<Results> Workflow::submit(Tracking& chain, const Input& input,
                                 const SubmitOptions& options) const {
  return runner::results_of(chain.submit(prepared(input).clusters, options));
}

runner::Output Workflow::output(const Input& input, const Results& results) const {
  const Tracks tracks(results);
  return output_with_caps(track_table(tracks, prepared(input).ids), tracks.caps());
}

runner::Output output_with_caps(io::Table tracks, const Caps& caps) {
  const auto [links, searches, matches] = caps;
  runner::Output output{std::move(tracks), {links, searches, matches}};
  if (links > 0 || searches > 0 || matches > 0) {
    output.warning = fmt::format(
        "so dense that some candidates were not tried: {} links, {} searches and {} matches", links,
        searches, matches);
  }
  return output;
}

void Workflow::narrow(io::TableFormat& input) const { input = cluster_format(apparatus_.detector); }

void Workflow::prepare(Input& input) const {
  Prepared event = prepare_event(std::exchange(input.table, {}), *apparatus_.detector);
  event.clusters = input.for_upload(event.clusters);
  input.counts = {event.strays, event.duplicates};
  input.warning = event.warning;
  input.prepared = std::move(event);
}

std::vector<io::Table> Workflow::simulate(std::uint64_t seed) const {
  const SimulatedEvent event = app::simulate(*apparatus_.detector, simulation_options(settings_),
                                             seed, apparatus_.calibration);
  std::vector<io::Table> tables = truth_tables(event.truth);
  tables.insert(tables.begin(), cluster_table(event.clusters));
  return tables;
}

// The clusters do not show the field, so with the wrong one the momenta would be wrong in silence.
std::string Workflow::check(const io::Source& source, const runner::Wanted& wanted) const {
  const std::optional<double> stated = field_in_settings(source);
  // QA reads the truth of every event, and has a warning of its own.
  const std::optional<double> bz =
      stated || wanted.qa || wanted.page ? stated : field_in_truth(source);
  if (!bz || std::abs(*bz - field_of(settings_)) < field_tolerance) return {};
  return fmt::format("{} was written with --bz={}, and this run has --bz={}",
                     stated ? source.settings_file : "the truth of " + source.file, *bz,
                     field_of(settings_));
}

std::vector<std::unique_ptr<runner::Analysis>> Workflow::analyses(
    const runner::Wanted& wanted) const {
  std::vector<std::unique_ptr<runner::Analysis>> all;
  all.push_back(make_plausibility(*apparatus_.detector, field_of(settings_), wanted.log));
  if (wanted.qa || wanted.page)
    all.push_back(make_qa(*apparatus_.detector, field_of(settings_), wanted));
  if (wanted.page) {
    const auto clusters = static_cast<std::size_t>(settings_.integer(option::report_clusters));
    all.push_back(make_display(*apparatus_.detector, clusters));
  }
  return all;
}

// The clusters that the tracker gets and their ids, in whatever form they were saved.
runner::Workflow::Bytes Workflow::event_bytes(const Input& input) const {
  const Prepared& event = prepared(input);
  return {std::as_bytes(std::span(event.clusters.data(), event.clusters.size())),
          std::as_bytes(std::span(event.ids.gaps()))};
}

std::string Workflow::file_bytes() const { return apparatus_.fingerprint(); }

}  // namespace gpureco::tpc::app
