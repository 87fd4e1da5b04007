#pragma once

#include "Kernels/Tpc/detail/step.hpp"

namespace gpureco::tpc::detail {

/// Moves each track of a time frame to where it lay in the drift volume.
class PlaceStep : public PieceReader {
 public:
  PlaceStep(Plan& plan, const Geometry& geometry) : PieceReader(plan, geometry) {
    plan.used_length(windows_, counters_, &Counters::tracks);
  }

  void enqueue(Step& step) const override {
    launch<kernels::place_tracks>(step, expected_tracks(step), pieces(), maps_, joins_, listings_,
                                  counters_, legs_, windows_);
  }

 private:
  Condition<MapWord> maps_ = plan_.condition<MapWord>("maps");
  Buffer<Join> joins_ = plan_.input<Join>("joins");
  Buffer<Listing> listings_ = plan_.input<Listing>("listings");
  Buffer<Leg> legs_ = plan_.update<Leg>("first_legs");
  Buffer<Window> windows_ = plan_.output<Window>("windows", candidates_);
};

/// Gives each track of a time frame its collision's time.
class TimeStep : public PieceReader {
 public:
  TimeStep(Plan& plan, const Geometry& geometry) : PieceReader(plan, geometry) {
    plan.used_length(timings_, track_count_);
    plan.download(timings_);
  }

  void enqueue(Step& step) const override {
    launch<kernels::time_tracks>(step, expected_tracks(step), pieces(), parameters_, slice_, legs_,
                                 windows_, track_count_, tracks_, timings_);
  }

 private:
  Buffer<Slice> slice_ = plan_.input<Slice>("slice");
  Buffer<Leg> legs_ = plan_.input<Leg>("first_legs");
  Buffer<Window> windows_ = plan_.input<Window>("windows");
  Buffer<u32> track_count_ = plan_.input<u32>("track_count");
  Buffer<Track> tracks_ = plan_.update<Track>("tracks");
  Buffer<Timing> timings_ = plan_.output<Timing>("timings", plan_.capacity("tracks"));
};

}  // namespace gpureco::tpc::detail
