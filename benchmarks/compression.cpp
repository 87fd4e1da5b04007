// Compresses and restores the clusters of a time frame, and says how small and how fast.
//
//     compression FRAME.clusters.h5 CALIBRATION.h5 [COPIES] [KEY=VALUE]...
//
// COPIES of the frame, one after the other in time, make a long one. Tracking is not timed.
#include "Kernels/Tpc/compression.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <cmath>

#include "Base/reconstruction.hpp"
#include "Kernels/Tpc/frames/slicing.hpp"
#include "Standalone/Tpc/frames/files.hpp"

namespace {

using namespace gpureco;

constexpr int runs = 5;

tpc::FrameClusters tiled(tpc::FrameClusters frame, std::size_t copies) {
  const std::size_t size = frame.size();
  const auto [first, last] = std::ranges::minmax(frame.time);
  const float length = std::ceil(last - first + 1);
  tpc::detail::for_each_cluster_column(
      [&]<class T>(std::string_view name, HostBuffer<const T> tpc::FrameClusters::*column) {
        std::vector<T> all;
        all.reserve(size * copies);
        for (std::size_t copy = 0; copy < copies; ++copy) {
          const auto shift = static_cast<T>(name == "time" ? length * static_cast<float>(copy) : 0);
          for (const T value : frame.*column) all.push_back(static_cast<T>(value + shift));
        }
        frame.*column = HostBuffer<const T>(std::move(all));
      });
  return frame;
}

std::vector<std::vector<u32>> tiled(const tpc::ReconstructedFrame& frame, std::size_t copies) {
  std::vector<std::vector<u32>> tracks;
  for (std::size_t copy = 0; copy < copies; ++copy) {
    for (const tpc::Track& track : frame) {
      const std::span ids = frame.cluster_ids(track);
      for (u32& id : tracks.emplace_back(ids.begin(), ids.end()))
        id += copy * frame.clusters().size();
    }
  }
  return tracks;
}

/// The median, in microseconds.
double time_of(const auto& call) {
  std::array<std::chrono::duration<double, std::micro>, runs> times{};
  for (auto& time : times) {
    const auto start = std::chrono::steady_clock::now();
    call();
    time = std::chrono::steady_clock::now() - start;
  }
  std::ranges::sort(times);
  return times[runs / 2].count();
}

}  // namespace

int main(int argc, char** argv) try {
  std::vector<std::string> words;
  Settings settings;
  for (const std::string word : std::span(argv + 1, argv + argc)) {
    word.find('=') == std::string::npos ? words.push_back(word) : void(settings.assign(word));
  }
  if (words.size() < 2) {
    throw std::runtime_error(
        "usage: compression FRAME.clusters.h5 CALIBRATION.h5 [COPIES] [KEY=VALUE]...");
  }
  const std::size_t copies = words.size() > 2 ? std::stoul(words[2]) : 1;
  const tpc::Detector alice = tpc::detector("alice-run3");
  const tpc::Calibration calibration = tpc::app::read_calibration(words[1], alice);
  const tpc::FrameClusters one = tpc::app::read_clusters(words[0], &alice);
  if (one.size() * copies == 0) throw std::runtime_error("there are no clusters");

  Reconstruction tracking(settings);
  tpc::Frames tracker(tracking, alice);
  tracker.calibrate(calibration);
  const std::vector<std::vector<u32>> ids = tiled(tracker.submit(one).get(), copies);
  const std::vector<std::span<const u32>> tracks(ids.begin(), ids.end());
  const tpc::FrameClusters clusters = tiled(one, copies);
  const auto count = static_cast<double>(clusters.size());

  // An arena of its own, to show what the compression alone takes.
  Reconstruction rec(settings);
  const tpc::Compression compression(rec, alice, calibration);
  std::vector<std::byte> file;
  const double packing = time_of([&] { file = compression.compress(clusters, tracks); });
  const double unpacking = time_of([&] { (void)compression.decompress(file); });
  fmt::print("{} clusters on {}, arena {} MiB\n", clusters.size(), rec.device().name,
             rec.memory().arena_bytes >> 20U);
  fmt::print("a cluster: {:.3f} bytes, compress {:.3f} us, decompress {:.3f} us\n",
             static_cast<double>(file.size()) / count, packing / count, unpacking / count);
  fmt::print(
      "without tracks: {:.3f} bytes\n",
      static_cast<double>(compression.compress(one, {}).size()) / static_cast<double>(one.size()));
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 1;
}
