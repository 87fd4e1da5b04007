#pragma once

#include "Kernels/Tpc/detail/step.hpp"

namespace gpureco::tpc::detail {

/// Fits the tracks.
class FitStep : public PieceReader {
 public:
  FitStep(Plan& plan, const Geometry& geometry) : PieceReader(plan, geometry) {
    plan.used_length(tracks_, track_count_);
    plan.download(tracks_);
  }

  void enqueue(Step& step) const override {
    launch<kernels::fit_tracks>(step, expected_tracks(step), grid(step), parameters_, table_,
                                first_pieces_, legs_, offsets_, counters_, step.capacity(capacity_),
                                tracks_, track_count_);
  }

 private:
  CapacityId capacity_ = plan_.capacity("tracks", share_of_input(64, 64));
  Buffer<FirstPiece> first_pieces_ = plan_.input<FirstPiece>("first_pieces");
  Buffer<Offset> offsets_ = plan_.input<Offset>("track_offsets");
  Buffer<Leg> legs_ = plan_.input<Leg>("first_legs");
  Buffer<Track> tracks_ = plan_.output<Track>("tracks", capacity_);
  Buffer<u32> track_count_ = plan_.output<u32>("track_count", std::size_t{1});
};

}  // namespace gpureco::tpc::detail
