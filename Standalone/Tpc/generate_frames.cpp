#include <fmt/core.h>

#include <filesystem>

#include "Standalone/Tpc/frame_workflow.hpp"
#include "Standalone/Tpc/frames/files.hpp"
#include "Standalone/Tpc/frames/folders.hpp"
#include "Standalone/Tpc/frames/truth_file.hpp"
#include "Standalone/Tpc/settings.hpp"

namespace gpureco::tpc::app {
namespace {

std::string folder_for(const runner::Session& session) {
  const io::Texts& paths = session.paths();
  std::string folder = paths.empty() ? session.output("a folder, or a path") : paths[0];
  if (paths.size() <= 1 && !folder.empty() && folder != "-" && !folder.ends_with(".h5"))
    return folder;
  throw Error(ErrorKind::usage,
              "give one folder for the frames, as in: gpureco generate frames/ --frames");
}

/// A folder has one calibration, which the frames that are there already need.
void keep_calibration(const std::string& path, const Apparatus& apparatus,
                      const Settings& settings) {
  if (!std::filesystem::exists(path))
    return write_calibration(path, apparatus.calibration, *apparatus.detector);
  Settings stored;
  stored.set(option::detector.key, settings.text(option::detector))
      .set(option::calibration.key, path);
  if (Apparatus(stored).fingerprint() == apparatus.fingerprint()) return;
  throw Error(ErrorKind::usage,
              path +
                  " is another calibration than these frames would have; generate into another "
                  "folder, or give it with --calibration");
}

}  // namespace

bool generate_frames(runner::Session& session) {
  const Settings& settings = session.settings();
  const std::string folder = folder_for(session);
  const std::string calibration_path = std::filesystem::path(folder) / calibration_file;
  const FrameOptions options = frame_options(settings);
  Apparatus apparatus(settings);
  const Detector& detector = *apparatus.detector;
  if (settings.text(option::calibration).empty()) {
    apparatus.calibration =
        simulate_calibration(detector, imperfections_of(settings),
                             static_cast<u64>(settings.integer(option::calibration_seed)));
  }
  for (const u64 seed : session.seeds()) {
    if (session.interruption().stop_requested()) return false;
    const std::string name = fmt::format("frame{}", seed);
    const std::string digits = generated_path(folder, name, "digits");
    const std::string clusters = generated_path(folder, name, "clusters");
    const std::string truth = generated_path(folder, name, "truth");
    for (const std::string& input : {digits, clusters}) {
      if (!std::filesystem::exists(input) || std::filesystem::exists(truth)) continue;
      throw Error(ErrorKind::usage,
                  input + " has no truth, so it may be real data; generate into another folder");
    }
    const SimulatedFrame frame = simulate_frame(detector, options, seed, apparatus.calibration);
    session.prepare_outputs({digits, clusters, truth}, {});
    keep_calibration(calibration_path, apparatus, settings);
    // The inputs come last, so that no frame is ever there without its truth.
    write_truth(truth, frame.truth);
    write_clusters(clusters, frame.clusters, {detector.drift_length, options.length});
    write_digits(digits, frame.digits, {detector.drift_length, options.length});
    session.log().info(fmt::format("{}: {} digits, {} clusters", name, frame.digits.size(),
                                   frame.clusters.size()));
  }
  session.log().info(
      fmt::format("To reconstruct them: gpureco run {} --detector={} --calibration={} --qa",
                  runner::shell_word(folder), runner::shell_word(settings.text(option::detector)),
                  runner::shell_word(calibration_path)));
  return true;
}

}  // namespace gpureco::tpc::app
