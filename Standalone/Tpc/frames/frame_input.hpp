// A time frame as the runner holds it, for the analyses and commands that work on frames.
#pragma once

#include "Standalone/Runner/workflow.hpp"
#include "Standalone/Tpc/frames/files.hpp"
#include "Standalone/Tpc/simulation/frame_simulation.hpp"

namespace gpureco::tpc::app {

/// Its results are read by `ReconstructedFrame(results)`.
struct FrameInput {
  std::variant<Digits, FrameClusters> columns;
  FrameExtent extent;
  /// Reads truth/NAME.truth.h5, or gives the simulation's. Null if the frame has no truth.
  std::function<std::shared_ptr<const FrameTruth>()> truth;
};

inline const FrameInput& frame_of(const runner::Input& input) {
  return std::any_cast<const FrameInput&>(input.prepared);
}

}  // namespace gpureco::tpc::app
