#include "Standalone/Tpc/frames/analyses.hpp"

#include "Standalone/Tpc/display/display.hpp"
#include "Standalone/Tpc/frames/frame_input.hpp"
#include "Standalone/Tpc/qa/plausibility.hpp"
#include "Standalone/Tpc/qa/qa.hpp"
#include "Standalone/Tpc/settings.hpp"

namespace gpureco::tpc::app {
namespace {

FrameView view_of_frame(const runner::Input& input, const Results& results) {
  const ReconstructedFrame frame(results);
  return {.clusters = frame.clusters(),
          .from_digits = std::holds_alternative<Digits>(frame_of(input).columns),
          .is_tracked = frame.slices() > 0,
          .tracks = {frame.begin(), frame.end()},
          .cluster_ids = frame.all_cluster_ids(),
          .timings = frame.timings(),
          .dedx = frame.dedx(),
          .truth = frame_of(input).truth};
}

}  // namespace

std::vector<std::unique_ptr<runner::Analysis>> frame_analyses(const Detector& detector,
                                                              const Calibration& calibration,
                                                              const Settings& settings,
                                                              const runner::Wanted& wanted) {
  const double bz =
      calibration.field.empty() ? field_of(settings) : central_field(calibration.field);
  std::vector<std::unique_ptr<runner::Analysis>> all;
  all.push_back(make_plausibility(detector, bz, wanted.log, view_of_frame));
  if (wanted.qa || wanted.page) all.push_back(make_qa(detector, bz, wanted, view_of_frame));
  if (wanted.page) {
    const auto clusters = static_cast<std::size_t>(settings.integer(option::report_clusters));
    all.push_back(make_display(detector, clusters, calibration.correction, view_of_frame));
  }
  return all;
}

}  // namespace gpureco::tpc::app
