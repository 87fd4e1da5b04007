// Time and device memory against a frame's length, with one frame's clusters tiled in time.
//
//     long_frames [NAME.clusters.h5 calibration.h5] [KEY=VALUE...]
//
// Without files it simulates a frame of about two million clusters.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "Base/reconstruction.hpp"
#include "Kernels/Tpc/frames/slicing.hpp"
#include "Standalone/Tpc/frames/files.hpp"
#include "Standalone/Tpc/simulation/frame_simulation.hpp"

namespace {

using namespace gpureco;

/// Row by row, as a readout sorts them.
tpc::FrameClusters tiled(const tpc::FrameClusters& tile, int count) {
  const float length = std::ceil(std::ranges::max(tile.time));
  tpc::FrameClusters frame = tile;
  tpc::detail::for_each_cluster_column(
      [&]<class T>(std::string_view name, HostBuffer<const T> tpc::FrameClusters::*column) {
        const auto shift = static_cast<T>(name == "time" ? length : 0);
        std::vector<T> values;
        values.reserve(tile.size() * count);
        for (std::size_t first = 0, end = 0; first < tile.size(); first = end) {
          while (end < tile.size() && tile.row[end] == tile.row[first]) ++end;
          for (int copy = 0; copy < count; ++copy) {
            for (std::size_t i = first; i < end; ++i)
              values.push_back(static_cast<T>((tile.*column)[i] + shift * static_cast<T>(copy)));
          }
        }
        frame.*column = HostBuffer<const T>(std::move(values));
      });
  return frame;
}

void measure(const Settings& settings, const tpc::Detector& detector,
             const tpc::Calibration& calibration, const tpc::FrameClusters& tile) {
  Reconstruction rec(settings);
  tpc::Frames frames(rec, detector);
  frames.calibrate(calibration);
  fmt::print("tiles    bins  clusters  slices  tracks a tile       s  us a cluster  arena MiB\n");
  for (const int count : {1, 2, 4, 7, 14}) {
    const tpc::FrameClusters clusters = tiled(tile, count);
    if (count <= 4) frames.submit(clusters).get();  // The arena grows to that of a full slice.
    const Clock::time_point start = Clock::now();
    const tpc::ReconstructedFrame frame = frames.submit(clusters).get();
    const double seconds = std::chrono::duration<double>(Clock::now() - start).count();
    fmt::print("{:5} {:7.0f} {:9} {:7} {:14} {:7.2f} {:13.3f} {:10}\n", count,
               std::ranges::max(clusters.time), clusters.size(), frame.slices(),
               frame.size() / count, seconds, 1e6 * seconds / static_cast<double>(clusters.size()),
               rec.memory().peak_bytes >> 20);
  }
}

}  // namespace

int main(int argc, char** argv) try {
  Settings settings = Settings().set("backend", "cpu").set("threads", "1");
  std::vector<std::string> files;
  for (const std::string word : std::span(argv + 1, argv + argc)) {
    word.find('=') == std::string::npos ? files.push_back(word) : void(settings.assign(word));
  }
  const tpc::Detector detector = tpc::detector("alice-run3");
  if (files.size() == 2) {
    measure(settings, detector, tpc::app::read_calibration(files[1], detector),
            tpc::app::read_clusters(files[0], &detector));
  } else if (files.empty()) {
    const tpc::Calibration calibration = tpc::app::simulate_calibration(detector, {}, 1);
    const tpc::app::FrameOptions options{
        .collision = {.particles = 1500}, .rate = 50, .digits = false};
    measure(settings, detector, calibration,
            simulate_frame(detector, options, 1, calibration).clusters);
  } else {
    throw Error(ErrorKind::usage, "give a file of clusters and its calibration, or neither");
  }
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 1;
}
