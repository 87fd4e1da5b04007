// The slow way, for digits that the kernels did not find sound and in order.
#pragma once

#include <stop_token>

#include "Kernels/Tpc/detector.hpp"
#include "Kernels/Tpc/frame.hpp"

namespace gpureco::tpc::detail::clusters {

/// A copy by sector, time, row and pad. Throws an error of the kind `input` that names the first
/// bad digit. There must be a digit.
Digits checked_and_sorted(const Digits& digits, const Detector& detector,
                          const std::stop_token& stop);

void throw_if_stopped(const std::stop_token& stop);

}  // namespace gpureco::tpc::detail::clusters
