// Lossless compression of a frame's clusters. docs/compression.md specifies the format.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <span>
#include <stop_token>
#include <string>
#include <variant>
#include <vector>

#include "Kernels/Tpc/calibration.hpp"
#include "Kernels/Tpc/frame.hpp"

namespace gpureco {
class Reconstruction;
}

namespace gpureco::tpc {

/// In one file.
constexpr std::size_t max_compressed_clusters = std::size_t{1} << 30;

/// What a file keeps beside the clusters, by name, such as "frame_length".
using FrameAttributes = std::map<std::string, std::variant<std::int64_t, double, std::string>>;

struct Decompressed {
  FrameClusters clusters;  ///< Sorted by sector, row, time and pad.
  FrameAttributes attributes;
};

/// Turns clusters into the bytes of a `.ctf` file, and back. The bytes are the same on every
/// backend. Any thread may call it, as long as the Reconstruction lives, which keeps its two
/// chains. A stop request ends a call with an error of the kind `cancelled`.
///
///     const tpc::Compression compression(rec, tpc::detector("alice-run3"), calibration);
///     const std::vector<std::byte> file = compression.compress(clusters, ids_by_track);
///     const tpc::FrameClusters restored = compression.decompress(file).clusters;
class Compression {
 public:
  /// A file names the detector's pads and the calibration, and opens only with the same.
  Compression(Reconstruction& rec, const Detector& detector, const Calibration& calibration = {});

  /// Holds for the calls that begin after it.
  void calibrate(const Calibration& calibration);

  /// A track is its clusters' ids, in the order of flight or against it. Tracks only make the file
  /// smaller: they may share clusters, be wrong or be absent, and are not kept. A value that the
  /// format cannot hold exactly is an error of the kind `input`, which names the cluster.
  [[nodiscard]] std::vector<std::byte> compress(const FrameClusters& clusters,
                                                std::span<const std::span<const u32>> tracks,
                                                const FrameAttributes& attributes = {},
                                                const std::stop_token& stop = {}) const;

  /// Throws an error of the kind `input` for a file that is damaged or cut, or that was made for
  /// another detector or calibration. So it does, before it decodes any, for too many clusters.
  [[nodiscard]] Decompressed decompress(std::span<const std::byte> file,
                                        std::size_t max_clusters = max_compressed_clusters,
                                        const std::stop_token& stop = {}) const;

 private:
  struct State;
  std::shared_ptr<State> state_;
};

}  // namespace gpureco::tpc
