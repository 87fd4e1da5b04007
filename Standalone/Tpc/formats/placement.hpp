// Where in the detector a cluster lies, and why a whole file might not fit it.
#pragma once

#include <span>
#include <string>

#include "Kernels/Tpc/detector.hpp"
#include "Kernels/Tpc/event.h"
#include "Standalone/Tpc/simulation/sector_frames.hpp"

namespace gpureco::tpc::app {

/// The sector or row of a cluster whose source does not give it.
constexpr u16 not_given = 0xFFFF;

class Placement {
 public:
  /// `detector` must outlive this object.
  explicit Placement(const Detector& detector) : detector_(detector), frames_(detector) {}

  /// False for a stray. Else it fills in a sector or row that is `not_given`. The side of the
  /// sector always follows z, so that an event gives the same tracks with and without the column.
  bool place(Cluster& cluster) const;

 private:
  [[nodiscard]] unsigned nearest_row(double x) const;

  const Detector& detector_;
  SectorFrames frames_;
};

/// What would bring most of the strays among these clusters onto the pad rows, as advice; or empty.
std::string likely_cause_of_strays(std::span<const Cluster> clusters, const Detector& detector);

/// Of each "sector" on both sides, or each "row".
std::size_t count_of(std::string_view what, const Detector& detector);

/// The end of a message on a "sector" or "row" that the detector lacks, with a preset that has it.
std::string why_out_of_range(std::string_view what, double index, const Detector& detector);

}  // namespace gpureco::tpc::app
