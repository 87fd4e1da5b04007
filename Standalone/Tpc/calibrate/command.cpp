#include "Standalone/Tpc/calibrate/command.hpp"

#include <fmt/core.h>

#include <deque>

#include "Kernels/Tpc/tracking.hpp"
#include "Standalone/Io/detail/bytes/output_file.hpp"
#include "Standalone/Tpc/apparatus.hpp"
#include "Standalone/Tpc/calibrate/error_fit.hpp"
#include "Standalone/Tpc/formats/preparation.hpp"

namespace gpureco::tpc::app {
namespace {

using Events = std::vector<HostBuffer<const Cluster>>;

/// More would only shrink uncertainties that are already far below the model's own.
constexpr std::size_t enough_clusters = 2'000'000;
constexpr int most_rounds = 10;
/// Of the typical variance. A cluster that comes or goes keeps the terms from resting altogether.
constexpr double settled_change = 0.02;

/// The cut must lie well within the search's, which goes by a prediction from one side alone.
double residual_cut(const Settings& settings) {
  constexpr double widest = 12;
  constexpr double share_of_search = 0.5;
  const Setting& search = *std::ranges::find(tracking_settings(), "tpc.search_chi2", &Setting::key);
  return std::min(widest, share_of_search * settings.real(search));
}

Events load_enough(runner::Session& session) {
  Events events;
  for (std::size_t clusters = 0;
       events.size() < session.events().size() && clusters < enough_clusters;) {
    if (session.interruption().stop_requested()) throw Error(ErrorKind::cancelled, "interrupted");
    const auto input = session.load(events.size());
    if (!input->warning.empty()) session.log().warning(input->name + ": " + input->warning);
    clusters +=
        events.emplace_back(std::any_cast<const Prepared&>(input->prepared).clusters).size();
  }
  return events;
}

/// Outliers count: the fit's cut on them went by the errors that are in question.
bool tells_of_its_cluster(const Residual& r) {
  constexpr float largest_fit_share = 0.7F;
  return (r.status == cluster_used || r.status == cluster_outlier) &&
         r.fit_sigma_y < largest_fit_share * r.sigma_y &&
         r.fit_sigma_z < largest_fit_share * r.sigma_z;
}

std::vector<Residual> residuals_of(const Events& events, const Detector& detector,
                                   const Calibration& calibration, runner::Session& session) {
  auto& tracking = session.device().add_chain<Tracking>(detector);
  tracking.calibrate(calibration);
  std::vector<Residual> residuals;
  std::deque<Future<Tracks>> pending;
  for (std::size_t next = 0; next < events.size() || !pending.empty(); pending.pop_front()) {
    while (next < events.size() && pending.size() < tracking.max_pending()) {
      pending.push_back(tracking.submit(events[next++]));
    }
    session.wait(pending.front().event());
    const Tracks tracks = pending.front().get();
    for (const Residual& residual : tracks.results().get<Residual>("residuals")) {
      if (residuals.size() == enough_clusters) break;
      if (tells_of_its_cluster(residual)) residuals.push_back(residual);
    }
  }
  session.device().remove_chain(tracking);
  return residuals;
}

constexpr std::array term_names = {"base", "diffusion", "angular"};

/// The lines of the table, with a warning for each term that the events leave open.
std::string report(std::string_view name, const FittedError& fitted, const ClusterError& before,
                   const Logger& log) {
  constexpr std::array remedies = {"", "drift distances", "angles"};
  std::string lines;
  for (std::size_t i = 0; i < error_terms.size(); ++i) {
    const auto term = error_terms[i];
    const std::string key = fmt::format("{}.{}", name, term_names[i]);
    lines += fmt::format("{:<19}{:<11.4g}", key, before.*term);
    if (fitted.determined[i]) {
      lines += fmt::format("{:<#9.3g} +- {:.2g}\n", fitted.value.*term, fitted.uncertainty.*term);
      continue;
    }
    lines += "not determined\n";
    log.warning(fmt::format(
        "the events do not determine {}, which stays at {}; that takes more tracks, at more {}",
        key, before.*term, remedies[i]));
  }
  return lines;
}

}  // namespace

bool calibrate(runner::Session& session) {
  const std::string output = session.output("a detector file, such as detector.ini");
  const Apparatus apparatus(session.settings());
  const Detector& given = *apparatus.detector;
  const std::size_t listed = session.events().size();
  session.prepare_outputs({output}, {});
  const Events events = load_enough(session);

  // Other errors give other tracks, so the two take turns.
  Detector detector = given;
  for (int round = 1; round <= most_rounds; ++round) {
    const std::vector residuals = residuals_of(events, detector, apparatus.calibration, session);
    const ErrorFit fit = fit_errors(residuals, given, residual_cut(session.settings()));
    const double change = std::max(change_between(fit.y, detector.error_y, given),
                                   change_between(fit.z, detector.error_z, given));
    detector.error_y = fit.y.value;
    detector.error_z = fit.z.value;
    validate(detector);
    if (change > settled_change) continue;

    const std::string basis = fmt::format(
        "Cluster errors from {} residuals in {} of {} events; {:.1f}% more were cut", fit.kept,
        events.size(), listed,
        100.0 * static_cast<double>(residuals.size() - fit.kept) / static_cast<double>(fit.kept));
    io::detail::write_file(output, fmt::format("# {}.\n{}", basis, detector_file(detector)));
    std::string text = fmt::format("{}.\n{:<19}{:<11}fitted\n", basis, "", "given");
    text += report("error_y", fit.y, given.error_y, session.log());
    text += report("error_z", fit.z, given.error_z, session.log());
    session.print(text + fmt::format("Settled in round {}. Use it with --detector {}\n", round,
                                     runner::shell_word(output)));
    return true;
  }
  throw Error(ErrorKind::input,
              fmt::format("the errors have not settled after {} rounds of tracking, so nothing is "
                          "written; give more events, and check --detector and --bz",
                          most_rounds));
}

}  // namespace gpureco::tpc::app
