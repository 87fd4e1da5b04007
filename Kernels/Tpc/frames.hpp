// Continuous readout: from a time frame's digits or clusters to its tracks. See docs/frames.md.
#pragma once

#include "Kernels/Tpc/calibration.hpp"
#include "Kernels/Tpc/frame.hpp"
#include "Kernels/Tpc/tracking.hpp"

namespace gpureco::tpc {

/// A larger frame fails with an error of the kind `input`. ALICE's have 14,000 bins, and 30 million
/// clusters.
constexpr std::size_t max_clusters_per_frame = std::size_t{1} << 30;
constexpr std::size_t max_digits_per_frame = (std::size_t{1} << 32) - 1;
/// From the first bin to the last: so far does a float hold the steps of a cluster's time.
constexpr std::int64_t max_frame_length = (std::int64_t{1} << 24) / position_steps;

/// A frame's tracks, with the clusters that their ids index. Copies share the arrays, and may
/// outlive the Reconstruction.
///
///     for (std::size_t i = 0; i < frame.size(); ++i) use(frame[i], frame.timings()[i].time);
class ReconstructedFrame : public Tracks {
 public:
  explicit ReconstructedFrame(const Results& results);

  /// Those that were submitted, or those that were found in the digits.
  [[nodiscard]] const FrameClusters& clusters() const { return clusters_; }
  /// The lists of all tracks, one after the other.
  [[nodiscard]] std::span<const u32> all_cluster_ids() const;
  /// These two have an element for each track.
  [[nodiscard]] std::span<const Timing> timings() const;
  /// The truncated mean of the charge per length. 0 if that stage is off.
  [[nodiscard]] std::span<const float> dedx() const;
  /// How many time slices were tracked.
  [[nodiscard]] std::size_t slices() const;

 private:
  FrameClusters clusters_;
};

/// Throws an error of the kind `input` that names the first cluster whose sector, row or pad the
/// detector lacks. `Frames` needs no such check beforehand.
void validate(const FrameClusters& clusters, const Detector& detector);

/// The settings whose keys begin with "frames.". Those of `tracking_settings` hold too.
SettingsTable frame_settings();

/// The stages "clusters", "tracking" and "dedx". Any thread may call it. It and its Reconstruction
/// may be destroyed in any order; its own destructor waits for its frames.
///
///     tpc::Frames frames(rec, tpc::detector("alice-run3"));
///     frames.calibrate(calibration);
///     const tpc::ReconstructedFrame frame = frames.submit(digits).get();
class Frames {
 public:
  Frames(Reconstruction& rec, const Detector& detector);
  Frames(const Frames&) = delete;
  Frames& operator=(const Frames&) = delete;
  ~Frames();

  /// These two hold for the frames submitted from now on. Earlier ones keep what they had.
  void calibrate(const Calibration& calibration);
  /// Any key of `tracking_settings` or `frame_settings`.
  ///
  ///     frames.change("frames.tracking", "false");  // only clusters
  void change(std::string_view key, std::string_view value);

  /// Both share the columns: leave them unchanged while the future or its result is in use. Rows
  /// may come in any order. They block while `max_pending` frames are unfinished. `options` may not
  /// have destinations.
  Future<ReconstructedFrame> submit(const Digits& digits, const SubmitOptions& options = {});
  Future<ReconstructedFrame> submit(const FrameClusters& clusters,
                                    const SubmitOptions& options = {});
  [[nodiscard]] std::size_t max_pending() const;

  /// The chains of the stages, the tracker last: for their statistics, or to prove them early.
  [[nodiscard]] std::vector<Chain*> chains() const;

 private:
  class State;
  std::shared_ptr<State> state_;
};

}  // namespace gpureco::tpc
