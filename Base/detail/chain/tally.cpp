#include "Base/detail/chain/tally.hpp"

#include <algorithm>
#include <vector>

namespace gpureco::detail {

void Tally::count(const Submission& ended, bool is_on_fallback) {
  ++(ended.error ? counts_.failed : counts_.done);
  if (ended.error) return;
  if (ended.is_rejected()) ++counts_.rejected;
  if (ended.outcome.reruns != 0) ++counts_.rerun;
  if (is_on_fallback) ++counts_.on_fallback;
  latencies_.push_back(Clock::now() - ended.time);
}

ChainStatistics Tally::statistics() const {
  ChainStatistics result = counts_;
  if (latencies_.empty()) return result;
  std::vector sorted(latencies_.begin(), latencies_.end());
  std::ranges::sort(sorted);
  const auto percentile = [&](std::size_t percent) {
    return sorted[(sorted.size() * percent - 1) / 100];
  };
  result.latency = {percentile(50), percentile(90), percentile(99), sorted.back()};
  return result;
}

}  // namespace gpureco::detail
