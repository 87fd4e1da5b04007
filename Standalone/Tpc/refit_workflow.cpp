#include "Standalone/Tpc/refit_workflow.hpp"

#include "Standalone/Tpc/calibrate/command.hpp"
#include "Standalone/Tpc/formats/layout.hpp"
#include "Standalone/Tpc/frame_workflow.hpp"

namespace gpureco::tpc::app {
namespace {

bool calibrate_on_events(runner::Session& session) {
  for (const auto& frames : {FramesOfDigits::description(), FramesOfClusters::description()}) {
    if (!frames.claims(session.settings(), session.paths())) continue;
    throw Error(ErrorKind::usage, "calibrate takes triggered events, not time frames");
  }
  return calibrate(session);
}

}  // namespace

bool refits(const Settings& settings) {
  return settings.flag(*std::ranges::find(tracking_settings(), "tpc.refit", &Setting::key));
}

runner::Description RefitWorkflow::description() {
  runner::Description refit = Workflow::description();
  refit.commands = {{"calibrate", "PATH...",
                     "Fit the cluster errors to events, and write a detector file",
                     "output,first,count,simulate,PHYSICS",
                     "events/ --detector my-tpc.ini --output fitted.ini", calibrate_on_events}};
  refit.further_outputs = std::exchange(refit.related_outputs, {});
  refit.claims = [](const Settings& settings, const io::Texts&) { return refits(settings); };
  refit.complete = [](Settings& settings) {
    take_field_from_calibration(settings.set("tpc.refit", "true"));
  };
  return refit;
}

runner::Output RefitWorkflow::output(const Input& input, const Results& results) const {
  Output output = Workflow::output(input, results);
  const Tracks tracks(results);
  const ClusterIds& ids = std::any_cast<const Prepared&>(input.prepared).ids;
  output.further = {
      [tracks, ids](const std::string& path) { io::write_csv(path, residual_table(tracks, ids)); },
      [tracks](const std::string& path) {
        io::write_csv(path, fitted_columns(tracks.outer_ends()));
      }};
  return output;
}

}  // namespace gpureco::tpc::app
