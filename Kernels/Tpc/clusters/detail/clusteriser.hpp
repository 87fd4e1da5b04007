// From a frame's digits to its clusters. docs/clusters.md describes the method.
#pragma once

#include <functional>
#include <memory>
#include <stop_token>

#include "Base/chain.hpp"
#include "Kernels/Tpc/calibration.hpp"
#include "Kernels/Tpc/frame.hpp"

namespace gpureco::tpc::detail {

/// From a frame's first digit to its last. A float holds times up to here in steps of 1/64.
constexpr u32 max_frame_bins = u32{1} << 18;

/// One version of the gains, as the kernels read them.
struct PadGains;

struct ClusteriserOptions {
  /// What `Clusteriser::gains` gave when the frame came. Without it, those that hold now.
  std::shared_ptr<const PadGains> gains{};
  /// Gets each part's results, in order, on the thread that called `run`.
  std::function<void(const Results&)> on_part{};
  /// About how many digits the device gets at once; 0 suits the device. No cluster depends on it.
  std::size_t part_digits = 0;
};

/// The settings whose keys begin with "clusters.".
SettingsTable clusteriser_settings();

/// The chain "clusters". Its events are the parts into which `run` cuts a frame.
///
///     auto& clusteriser = rec.add_chain<Clusteriser>(tpc::detector("alice-run3"));
///     clusteriser.calibrate(calibration);
///     const FrameClusters clusters = clusteriser.run(digits);
class Clusteriser : public ChainOf<NamedInputs> {
 public:
  Clusteriser(Reconstruction& rec, const Detector& detector);
  ~Clusteriser() override;

  /// Takes the gains, for the frames that begin from now on. Throws if they are not the detector's.
  void calibrate(const Calibration& calibration);
  [[nodiscard]] std::shared_ptr<const PadGains> gains() const;

  /// Blocks until the frame is done. Several threads may call it at once.
  ///
  /// Digits may be in any order, and are fastest by sector, time, row and pad. A bad one is an
  /// error of the kind `input`, and a stop request one of the kind `cancelled`. The clusters are in
  /// the order of their peaks: by sector, time bin, row and pad. Their `time_origin` is 0 if all
  /// times are below `max_frame_bins`, and else the first digit's time.
  [[nodiscard]] FrameClusters run(const Digits& digits, const std::stop_token& stop = {},
                                  const ClusteriserOptions& options = {});

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace gpureco::tpc::detail
