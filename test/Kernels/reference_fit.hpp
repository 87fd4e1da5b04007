// A track fit that shares no method with the kernels: generalised least squares in double
// precision, on exact helices, with numerical derivatives.
#pragma once

#include <array>
#include <span>

#include "Kernels/Tpc/detector.hpp"
#include "Kernels/Tpc/event.h"

namespace gpureco::test {

/// y, z, sin phi, tan lambda and q/pT, in the frame of the first cluster's sector, at its x.
using TrackParameters = std::array<double, 5>;

struct ReferenceFit {
  TrackParameters parameters{};
  std::array<TrackParameters, 5> covariance{};
  double chi2 = 0;
};

/// Fits a pion's clusters, given from the inside out, starting from a rough `guess`.
ReferenceFit reference_fit(const tpc::Detector& detector, double bz,
                           std::span<const tpc::Cluster> clusters, const TrackParameters& guess);

}  // namespace gpureco::test
