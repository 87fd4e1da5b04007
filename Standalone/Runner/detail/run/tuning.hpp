// Choosing launch shapes from their measured times.
#pragma once

#include <algorithm>
#include <span>

namespace gpureco::runner::detail {

/// `times` has one entry for each candidate, the default first. That stays unless another is
/// clearly faster, so that noise does not end up in the settings.
inline std::size_t best_candidate(std::span<const double> times) {
  constexpr double clear_gain = 0.95;
  const auto fastest = std::ranges::min_element(times);
  return *fastest < clear_gain * times.front() ? static_cast<std::size_t>(fastest - times.begin())
                                               : 0;
}

}  // namespace gpureco::runner::detail
