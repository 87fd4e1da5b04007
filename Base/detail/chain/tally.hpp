// The counts and latencies of a chain's events.
#pragma once

#include <boost/circular_buffer.hpp>

#include "Base/detail/chain/submission.hpp"

namespace gpureco::detail {

/// Not thread-safe.
class Tally {
 public:
  void count(const Submission& ended, bool is_on_fallback);
  [[nodiscard]] ChainStatistics statistics() const;

 private:
  static constexpr std::size_t window = 1024;
  ChainStatistics counts_;
  boost::circular_buffer<Clock::duration> latencies_{window};
};

}  // namespace gpureco::detail
