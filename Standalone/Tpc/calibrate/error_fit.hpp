// Fits a detector's cluster errors to residuals. docs/detectors.md describes the method.
#pragma once

#include <array>
#include <span>

#include "Kernels/Tpc/detector.hpp"
#include "Kernels/Tpc/residual.h"

namespace gpureco::tpc::app {

/// The members of a ClusterError.
inline constexpr std::array error_terms = {&ClusterError::base, &ClusterError::diffusion,
                                           &ClusterError::angular};

/// Of one coordinate.
struct FittedError {
  ClusterError value;
  ClusterError uncertainty;  ///< Statistical.
  /// By `error_terms`. A term that the residuals do not determine has the prior's value.
  std::array<bool, 3> determined{};
  double typical_variance = 0;  ///< Of a residual, cm^2.
};

struct ErrorFit {
  FittedError y, z;
  std::size_t kept = 0;  ///< The residuals within the cut.
};

/// The errors that make the residuals most likely, of those with chi2 in y and z below `max_chi2`.
/// Throws an error of the kind `input` if there are too few to determine anything.
ErrorFit fit_errors(std::span<const Residual> residuals, const Detector& prior, double max_chi2);

/// The largest change of one term's variance, at full drift and 45 degrees, over the typical one.
double change_between(const FittedError& fitted, const ClusterError& before,
                      const Detector& detector);

/// As a file that `detector` reads back to the same numbers. It has no name but its file's.
std::string detector_file(const Detector& detector);

}  // namespace gpureco::tpc::app
