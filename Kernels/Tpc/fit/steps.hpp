#pragma once

#include "Base/kernel/dialect.h"
#include "Kernels/Tpc/detail/step.hpp"

namespace gpureco::tpc::detail {

/// Fits the tracks.
class FitStep : public GridReader {
 public:
  FitStep(Plan& plan, const Geometry& geometry)
      : GridReader(plan, geometry), is_continuous_(geometry.is_continuous != 0) {
    plan.used_ranges(tracks_, track_starts_);
    plan.download(tracks_);
  }

  void enqueue(Step& step) const override {
    launch<kernels::fit_tracks>(step, expected_tracks(step), grid(), parameters_, maps_, table_,
                                legs_, listings_, listing_starts_, step.capacity(capacity_),
                                tracks_, track_starts_, track_count_, ionisation_);
  }

 private:
  bool is_continuous_;
  CapacityId capacity_ = plan_.capacity("tracks", share_of_input(64, 64));
  Condition<MapWord> maps_ = plan_.condition<MapWord>("maps");
  Buffer<Entry> table_ = plan_.input<Entry>("candidate_table");
  Buffer<Listing> listings_ = plan_.input<Listing>("listings");
  Buffer<u32> listing_starts_ = plan_.input<u32>("listing_starts");
  Buffer<Leg> legs_ = plan_.input<Leg>("first_legs");
  Buffer<Track> tracks_ = plan_.output<Track>("tracks", capacity_);
  Buffer<u32> track_starts_ = plan_.output<u32>("event_tracks", Count::starts());
  Buffer<u32> track_count_ = plan_.output<u32>("track_count", std::size_t{1});
  // In blocks of columns, like the table of candidates.
  Buffer<Ionisation> ionisation_ = plan_.scratch<Ionisation>(
      "ionisation", is_continuous_ ? multiple_of(capacity_, rows_, std::size_t{rows_} * max_lanes)
                                   : Count(std::size_t{1}));
};

/// Gives each track of a time frame its dE/dx.
class DedxStep : public TrackingStep {
 public:
  DedxStep(Plan& plan, const Geometry& geometry) : TrackingStep(plan, geometry) {
    plan.used_length(dedx_, track_count_);
    plan.download(dedx_);
  }

  void enqueue(Step& step) const override {
    step.launch<kernels::truncate_ionisation>(expected_tracks(step), geometry_, legs_, ionisation_,
                                              track_count_, dedx_);
  }

 private:
  Buffer<Leg> legs_ = plan_.input<Leg>("first_legs");
  Buffer<Ionisation> ionisation_ = plan_.input<Ionisation>("ionisation");
  Buffer<u32> track_count_ = plan_.input<u32>("track_count");
  Buffer<float> dedx_ = plan_.output<float>("dedx", plan_.capacity("tracks"));
};

}  // namespace gpureco::tpc::detail
