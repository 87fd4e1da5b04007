#include "Kernels/Tpc/frames/tracking_stage.hpp"

#include <fmt/core.h>

#include <deque>

#include "Base/reconstruction.hpp"
#include "Kernels/Tpc/frames.hpp"

namespace gpureco::tpc::detail {
namespace {

TrackColumns columns_of(const Results& results) {
  const auto owner = std::make_shared<Results>(results);
  return {{owner, results.get<Track>("tracks")},
          {owner, results.get<u32>("cluster_ids")},
          {owner, results.get<Timing>("timings")},
          {owner, results.get<float>("dedx")}};
}

void add_caps(const Caps& caps, Capped& sums) {
  sums.links += caps.links;
  sums.searches += caps.searches;
  sums.matches += caps.matches;
}

}  // namespace

TrackingStage::TrackingStage(Reconstruction& rec, const Detector& detector)
    : rec_(rec), detector_(detector), chain_(rec.add_chain<SliceTracking>(detector)) {}

// Frames may come here in another order than they were submitted in.
void TrackingStage::apply(const TrackingSetup& setup) {
  const bool is_recalibrated = setup.maps != applied_.maps;
  if (is_recalibrated) chain_.calibrate(setup.maps ? *setup.maps : maps_of({}, detector_));
  if (is_recalibrated || setup.values != applied_.values) {
    for (const auto& [key, value] : setup.values) chain_.change(key, value);
  }
  if (setup.has_dedx != applied_.has_dedx) chain_.switch_step("dedx", setup.has_dedx);
  applied_ = setup;
}

double TrackingStage::drift_time(const Readout& readout) const {
  constexpr double fewest_bins = 16;
  constexpr double most_bins = 1 << 16;
  const double bins = detector_.drift_length / readout.bin_length();
  if (readout.time_bin > 0 && bins >= fewest_bins && bins <= most_bins) return bins;
  throw Error(ErrorKind::input,
              fmt::format("with a time_bin of {} us and a drift_velocity of {} cm/us, the drift "
                          "takes {:.3g} bins, and must take from {} to {}",
                          readout.time_bin, readout.drift_velocity, bins, fewest_bins, most_bins));
}

Future<Results> TrackingStage::submit(const TimeSlice& slice, const FrameClusters& frame,
                                      bool keep_steps) {
  if (slice.size > max_clusters_per_event) {
    throw Error(ErrorKind::input,
                fmt::format("the slice from bin {} has {} clusters, more than the limit of {}; "
                            "lower frames.slice_length",
                            slice.first_time, slice.size, max_clusters_per_event));
  }
  const auto pin = [&](std::size_t bytes) { return rec_.pinned<std::byte>(bytes); };
  return chain_.submit(slice.size == frame.size() ? frame : clusters_of(slice, frame, pin),
                       slice.first_time, slice.last_time, {.keep_steps = keep_steps});
}

Results TrackingStage::results_of(const Future<Results>& slice, const FrameClusters& frame) const
    try {
  return slice.get();
} catch (const Error& error) {
  // The kernel that met a bad cluster knows only its place in the slice.
  if (error.kind() == ErrorKind::input || error.kind() == ErrorKind::kernel)
    validate(frame, detector_);
  throw;
}

FrameTracks TrackingStage::run(const FrameClusters& clusters, const TrackingSetup& setup,
                               bool keep_steps, JoinedResults& joined) {
  const std::vector<TimeSlice> slices =
      slices_of(clusters.time.span(), drift_time(clusters.readout), setup.slice_length);
  FrameTracks found;
  std::optional<Stitcher> stitcher;
  if (slices.size() > 1) stitcher.emplace(clusters.time.span());
  std::deque<Future<Results>> pending;
  const auto take_one = [&] {
    const Results results = results_of(pending.front(), clusters);
    pending.pop_front();
    joined.note(results, fmt::format("slice {}", found.slices));
    add_caps(Tracks(results).caps(), found.capped);
    stitcher ? stitcher->add(slices[found.slices], columns_of(results))
             : void(found.columns = columns_of(results));
    ++found.slices;
  };
  std::unique_lock lock(mutex_);
  apply(setup);
  for (const TimeSlice& slice : slices) {
    // One waits while the others run, so the device is never idle, and few copies exist at once.
    if (pending.size() > chain_.concurrency().in_flight) take_one();
    pending.push_back(submit(slice, clusters, keep_steps));
  }
  lock.unlock();
  while (!pending.empty()) take_one();
  if (stitcher) found.columns = stitcher->finish();
  return found;
}

}  // namespace gpureco::tpc::detail
