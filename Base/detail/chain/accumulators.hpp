// Sums over a chain's events. They are kept on the host, and an event is added only once it has
// ended well, so neither a rerun nor a failed device can change them.
#pragma once

#include <map>
#include <mutex>

#include "Base/detail/chain/event_output.hpp"

namespace gpureco::detail {

class Accumulators {
 public:
  explicit Accumulators(const ChainPlan& plan) : plan_(plan) {}

  /// What some events added to one accumulator.
  struct Part {
    Download download;
    std::size_t events = 0;
  };
  void add(std::span<const Part> parts);
  /// Signed sums are in two's complement.
  Totals<u64> read(const BufferRange& accumulator, bool resets);

 private:
  Totals<u64>& totals_of(u32 buffer);

  const ChainPlan& plan_;
  std::mutex mutex_;
  std::map<u32, Totals<u64>> totals_;  ///< By buffer.
};

}  // namespace gpureco::detail
