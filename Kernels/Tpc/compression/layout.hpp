// What a file takes from the detector and the calibration.
#pragma once

#include "Kernels/Tpc/calibration.hpp"
#include "Kernels/Tpc/compression/data.h"

namespace gpureco::tpc::detail::ctf {

/// The detector must be valid. Throws if it has more pads in a row than the format allows.
Layout layout_of(const Detector& detector);

/// Of the sectors and pad rows alone: the tracker's errors and materials may be tuned.
u64 fingerprint(const Detector& detector);
/// Of the values, however they were stored. It is 0 for an empty calibration.
u64 fingerprint(const Calibration& calibration);

}  // namespace gpureco::tpc::detail::ctf
