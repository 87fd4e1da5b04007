// A time frame as QA and the display see it.
#pragma once

#include <functional>
#include <span>

#include "Kernels/Tpc/event.h"
#include "Standalone/Tpc/simulation/frame_simulation.hpp"

namespace gpureco {
class Results;
namespace runner {
struct Input;
}
}  // namespace gpureco

namespace gpureco::tpc::app {

/// Valid as long as the results that it was taken from.
struct FrameView {
  FrameClusters clusters;
  bool from_digits = false;  ///< Else the clusters were the input.
  bool is_tracked = true;    ///< Else that stage was off.
  std::span<const Track> tracks{};
  std::span<const u32> cluster_ids{};  ///< The list that the tracks' ranges point into.
  std::span<const Timing> timings{};   ///< By track.
  std::span<const float> dedx{};       ///< By track; 0 where there is none.
  /// Gives null if the frame has none, and throws if it cannot be read.
  std::function<std::shared_ptr<const FrameTruth>()> truth{};

  [[nodiscard]] std::span<const u32> ids_of(const Track& track) const {
    return cluster_ids.subspan(track.first_cluster, track.cluster_count);
  }
};

/// An analysis that is given one works on frames, and else on triggered events.
using ViewOf = std::function<FrameView(const runner::Input&, const Results&)>;

}  // namespace gpureco::tpc::app
