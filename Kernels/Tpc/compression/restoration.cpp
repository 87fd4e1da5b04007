#include "Kernels/Tpc/compression/restoration.hpp"

#include <array>
#include <bit>
#include <boost/sort/pdqsort/pdqsort.hpp>
#include <numeric>
#include <utility>
#include <vector>

#include "Kernels/Tpc/compression/container.hpp"

namespace gpureco::tpc::detail::ctf {
namespace {

/// A key for sorting has the time, the pad and the cluster's place in its block.
constexpr int place_bits = std::bit_width(most_block_clusters - 1);

u64 mixed(u64 x) {
  x *= 0x9E3779B97F4A7C15;
  return x ^ x >> 32;
}

/// Columns that are being filled. They are not zeroed first.
class Columns {
 public:
  Columns(FrameClusters& frame, std::size_t size)
      : sector_(allocate(frame.sector, size)),
        row_(allocate(frame.row, size)),
        pad_(allocate(frame.pad, size)),
        time_(allocate(frame.time, size)),
        sigma_pad_(allocate(frame.sigma_pad, size)),
        sigma_time_(allocate(frame.sigma_time, size)),
        q_max_(allocate(frame.q_max, size)),
        q_total_(allocate(frame.q_total, size)) {}

  void set(std::size_t i, Packed cluster, int first_time) const {
    const int time = first_time * position_steps + static_cast<int>(cluster.time);
    sector_[i] = cluster.sector;
    row_[i] = cluster.row;
    pad_[i] = static_cast<float>(static_cast<int>(cluster.pad)) / position_steps;
    time_[i] = static_cast<float>(time) / position_steps;
    sigma_pad_[i] = static_cast<float>(cluster.sigma_pad) / sigma_steps;
    sigma_time_[i] = static_cast<float>(cluster.sigma_time) / sigma_steps;
    q_max_[i] = cluster.q_max;
    q_total_[i] = cluster.q_total;
  }

 private:
  template <class T>
  static T* allocate(HostBuffer<const T>& column, std::size_t size) {
    const std::shared_ptr<T[]> memory = std::make_unique_for_overwrite<T[]>(size);
    column = {memory, {memory.get(), size}};
    return memory.get();
  }

  u8 *sector_, *row_;
  float *pad_, *time_, *sigma_pad_, *sigma_time_;
  u16 *q_max_, *q_total_;
};

/// Rows are counted through all sectors here.
class Rows {
 public:
  explicit Rows(const Layout& layout)
      : sector_rows_(static_cast<u32>(layout.row_count)),
        count_(2 * static_cast<u32>(layout.sectors) * sector_rows_) {}

  [[nodiscard]] u32 of(const Packed& cluster) const {
    return cluster.sector * sector_rows_ + cluster.row;
  }
  /// Each row's first place among these clusters, and then their number.
  [[nodiscard]] std::vector<std::size_t> starts(std::span<const DecodedBlock> blocks) const {
    std::vector<std::size_t> places(count_ + 1);
    for (const DecodedBlock& block : blocks) {
      for (const Packed& cluster : block.clusters) ++places[of(cluster)];
    }
    std::exclusive_scan(places.begin(), places.end(), places.begin(), std::size_t{0});
    return places;
  }

 private:
  u32 sector_rows_, count_;
};

/// Afterwards the low bits of the keys list the block's clusters in order.
void sort_keys(const DecodedBlock& block, const Rows& rows, std::vector<u64>& keys) {
  std::vector<std::size_t> places = rows.starts({&block, 1});
  keys.resize(block.clusters.size());
  for (std::size_t i = 0; i < keys.size(); ++i) {
    const Packed& cluster = block.clusters[i];
    const u64 position = u64{cluster.time} << value_bits | cluster.pad;
    keys[places[rows.of(cluster)]++] = position << place_bits | i;
  }
  std::size_t begin = 0;
  for (const std::size_t end : places) {
    boost::sort::pdqsort_branchless(keys.data() + std::exchange(begin, end), keys.data() + end);
  }
}

}  // namespace

u64 digest_of(std::span<const Packed> clusters) {
  u64 sum = 0;
  for (const Packed& cluster : clusters) {
    const auto [position, rest] = std::bit_cast<std::array<u64, 2>>(cluster);
    sum += mixed(mixed(mixed(position) + rest));
  }
  return sum;
}

FrameClusters sorted_columns(std::span<const DecodedBlock> blocks, const Layout& layout) {
  const Rows rows(layout);
  std::vector<std::size_t> places = rows.starts(blocks);
  FrameClusters frame;
  const Columns columns(frame, places.back());
  std::vector<u64> keys;
  for (const DecodedBlock& block : blocks) {
    sort_keys(block, rows, keys);
    for (const u64 key : keys) {
      const Packed& cluster = block.clusters[key % most_block_clusters];
      columns.set(places[rows.of(cluster)]++, cluster, block.first_time);
    }
  }
  return frame;
}

}  // namespace gpureco::tpc::detail::ctf
