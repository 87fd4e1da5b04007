#include "Base/detail/chain/accumulators.hpp"

#include <algorithm>

namespace gpureco::detail {
namespace {

template <class T>
void add_to(std::vector<u64>& sums, const HostBytes& bytes) {
  const auto* values = reinterpret_cast<const T*>(bytes.data);
  for (std::size_t i = 0; i < sums.size(); ++i) sums[i] += static_cast<u64>(values[i]);
}

}  // namespace

Totals<u64>& Accumulators::totals_of(u32 buffer) {
  Totals<u64>& totals = totals_[buffer];
  totals.sums.resize(plan_.buffers[buffer].sums);
  return totals;
}

void Accumulators::add(std::span<const Part> parts) {
  if (parts.empty()) return;
  const std::lock_guard lock(mutex_);
  for (const auto& [download, events] : parts) {
    const PlannedBuffer& buffer = plan_.buffers[download.buffer->index];
    Totals<u64>& totals = totals_of(download.buffer->index);
    totals.events += events;
    if (buffer.type.size == sizeof(u64)) {
      add_to<u64>(totals.sums, download.bytes);
    } else if (buffer.is_signed) {
      add_to<std::int32_t>(totals.sums, download.bytes);
    } else {
      add_to<u32>(totals.sums, download.bytes);
    }
  }
}

Totals<u64> Accumulators::read(const BufferRange& accumulator, bool resets) {
  const u32 buffer = plan_.index_of(accumulator);
  const std::lock_guard lock(mutex_);
  Totals<u64>& totals = totals_of(buffer);
  Totals<u64> so_far = totals;
  if (resets) {
    std::ranges::fill(totals.sums, 0);
    totals.events = 0;
  }
  return so_far;
}

}  // namespace gpureco::detail
