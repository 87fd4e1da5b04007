// The detector and the calibration that the settings name.
#pragma once

#include <memory>

#include "Base/settings.hpp"
#include "Kernels/Tpc/calibration.hpp"

namespace gpureco::tpc::app {

struct Apparatus {
  /// Throws if a file cannot be used, or if tpc.bz is given and contradicts the field map.
  explicit Apparatus(const Settings& settings);

  /// By value, so that a preset agrees with a copy of its file.
  [[nodiscard]] std::string fingerprint() const;

  std::shared_ptr<const Detector> detector;
  Calibration calibration;  ///< Empty without --calibration.
};

/// Sets tpc.bz to the field map's, if there is one.
void take_field_from_calibration(Settings& settings);

}  // namespace gpureco::tpc::app
