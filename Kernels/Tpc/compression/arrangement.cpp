#include "Kernels/Tpc/compression/arrangement.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <boost/sort/pdqsort/pdqsort.hpp>
#include <cstdlib>
#include <numeric>
#include <utility>

#include "Base/error.hpp"
#include "Kernels/Tpc/compression/container.hpp"

namespace gpureco::tpc::detail::ctf {
namespace {

static_assert(position_steps == steps_per_pad && sigma_steps == 32, "the format has these steps");

constexpr int most_sigma_steps = 255;
constexpr int block_bins = (1 << value_bits) / position_steps;
/// Blocks begin at multiples of 2^4 bins.
constexpr int cell_bits = 4;
/// Over more rows than this, starting a new leg is cheaper.
constexpr int longest_step = 12;

[[noreturn]] void refuse(const std::string& cause) { throw Error(ErrorKind::input, cause); }

void check_columns(const FrameClusters& frame) {
  const auto check = [&](const char* name, const auto& column) {
    if (column.size() == frame.size()) return;
    refuse(fmt::format("the column {} has {} values, and row has {}", name, column.size(),
                       frame.size()));
  };
  check("sector", frame.sector);
  check("pad", frame.pad);
  check("time", frame.time);
  check("sigma_pad", frame.sigma_pad);
  check("sigma_time", frame.sigma_time);
  check("q_max", frame.q_max);
  check("q_total", frame.q_total);
  if (frame.size() <= max_compressed_clusters) return;
  refuse(fmt::format("the frame has {} clusters, and a file holds at most {}", frame.size(),
                     max_compressed_clusters));
}

/// One value of one cluster, which must be a whole number of steps from `first` to `last`.
struct Quantity {
  const char* name;
  int steps, first, last;

  [[nodiscard]] int in_steps(float value, std::size_t id) const {
    const double exact = double{value} * steps;
    if (!(first <= exact && exact <= last) || static_cast<int>(exact) != exact) fail(value, id);
    return static_cast<int>(exact);
  }

  [[noreturn]] void fail(float value, std::size_t id) const {
    const double low = static_cast<double>(first) / steps;
    const double high = static_cast<double>(last) / steps;
    const std::string cause =
        low <= double{value} && double{value} <= high
            ? fmt::format("is no multiple of 1/{}; compression would have to round it", steps)
            : fmt::format("is not from {} to {}", low, high);
    refuse(fmt::format("cluster {} has {} = {}, which {}", id, name, value, cause));
  }
};

constexpr Quantity time_quantity{"time", position_steps, -time_limit* position_steps,
                                 time_limit* position_steps - 1};

Packed pack(const FrameClusters& frame, std::size_t id, const Layout& layout, int first_time) {
  const int sector =
      Quantity{"sector", 1, 0, 2 * layout.sectors - 1}.in_steps(frame.sector[id], id);
  const int row = Quantity{"row", 1, 0, layout.row_count - 1}.in_steps(frame.row[id], id);
  const Quantity pad{"pad", position_steps, 0, layout.rows[row].pads * position_steps - 1};
  const auto sigma = [&](const char* name, float value) {
    return static_cast<u8>(Quantity{name, sigma_steps, 0, most_sigma_steps}.in_steps(value, id));
  };
  const int time = time_quantity.in_steps(frame.time[id], id) - first_time * position_steps;
  return {.time = static_cast<u32>(time),
          .pad = static_cast<u32>(pad.in_steps(frame.pad[id], id)),
          .q_max = frame.q_max[id],
          .q_total = frame.q_total[id],
          .sector = static_cast<u8>(sector),
          .row = static_cast<u8>(row),
          .sigma_pad = sigma("sigma_pad", frame.sigma_pad[id]),
          .sigma_time = sigma("sigma_time", frame.sigma_time[id])};
}

/// Whether a leg can go from one to the other, but for its direction.
bool are_near(const Packed& a, const Packed& b, int sectors) {
  const int apart = std::abs(a.sector - b.sector);
  const bool same_side = (a.sector < sectors) == (b.sector < sectors);
  return same_side && (apart <= 1 || apart == sectors - 1) &&
         std::abs(a.row - b.row) <= longest_step;
}

}  // namespace

Arrangement::Arrangement(const FrameClusters& frame, std::span<const std::span<const u32>> tracks,
                         const Layout& layout) {
  check_columns(frame);
  cut_into_blocks(frame.time.span());
  clusters_.reserve(frame.size());
  for (std::size_t id = 0; id < frame.size(); ++id) {
    clusters_.push_back(pack(frame, id, layout, first_times_[blocks_[id]]));
  }
  ids_.reserve(frame.size());
  legs_.resize(blocks());
  std::vector<bool> is_taken(frame.size());
  for (const std::span<const u32>& track : tracks) {
    const auto bad = std::ranges::find_if(track, [&](u32 id) { return id >= frame.size(); });
    if (bad != track.end()) {
      refuse(fmt::format("track {} has the cluster {}, but the frame has {} clusters",
                         &track - tracks.data(), *bad, frame.size()));
    }
    add_track(track, layout.sectors, is_taken);
  }
  for (u32 id = 0; id < frame.size(); ++id) {
    if (is_taken[id]) continue;
    ids_.push_back(id);
    end_leg(ids_.size() - 1, false);
  }
  for (std::vector<Leg>& legs : legs_) {
    boost::sort::pdqsort(legs.begin(), legs.end(), [](const Leg& a, const Leg& b) {
      return a.key != b.key ? a.key < b.key : a.first < b.first;
    });
  }
}

void Arrangement::cut_into_blocks(std::span<const float> times) {
  const auto cell_of = [&](std::size_t id) {
    return time_quantity.in_steps(times[id], id) >> (6 + cell_bits);
  };
  int first = time_limit;
  int last = -time_limit;
  for (std::size_t id = 0; id < times.size(); ++id) {
    first = std::min(first, cell_of(id));
    last = std::max(last, cell_of(id));
  }
  // First each cell's number of clusters, and then its block.
  std::vector<u32> cells(static_cast<std::size_t>(std::max(last - first + 1, 0)));
  const auto cell = [&](int index) -> u32& { return cells[static_cast<u32>(index - first)]; };
  for (std::size_t id = 0; id < times.size(); ++id) ++cell(cell_of(id));
  u32 filled = 0;
  for (int index = first; index <= last; ++index) {
    const u32 count = cell(index);
    const int time = index * (1 << cell_bits);
    if (count == 0) continue;
    if (count > most_block_clusters) {
      refuse(fmt::format("{} clusters lie in the {} time bins from {}, and a file holds at most {}",
                         count, 1 << cell_bits, time, most_block_clusters));
    }
    if (filled == 0 || filled + count > most_block_clusters ||
        time - first_times_.back() >= block_bins) {
      first_times_.push_back(time);
      filled = 0;
    }
    filled += count;
    cell(index) = static_cast<u32>(blocks() - 1);
  }
  blocks_.reserve(times.size());
  for (std::size_t id = 0; id < times.size(); ++id) {
    blocks_.push_back(static_cast<u16>(cell(cell_of(id))));
  }
}

/// A leg keeps to one block and one side of the detector, and to one direction within a sector.
void Arrangement::add_track(std::span<const u32> track, int sectors, std::vector<bool>& is_taken) {
  std::size_t first = ids_.size();
  int direction = 0;
  for (const u32 id : track) {
    if (is_taken[id]) continue;
    if (ids_.size() > first) {
      const Packed& last = clusters_[ids_.back()];
      const Packed& next = clusters_[id];
      const bool same_sector = last.sector == next.sector;
      if (same_sector && last.row == next.row) continue;
      const int step = same_sector ? next.row - last.row : 0;
      if (blocks_[id] != blocks_[ids_.back()] || !are_near(last, next, sectors) ||
          step * direction < 0) {
        end_leg(std::exchange(first, ids_.size()), std::exchange(direction, 0) < 0);
      } else if (step != 0) {
        direction = step;
      }
    }
    is_taken[id] = true;
    ids_.push_back(id);
  }
  if (ids_.size() > first) end_leg(first, direction < 0);
}

void Arrangement::end_leg(std::size_t first, bool runs_inward) {
  const std::span<u32> ids = std::span(ids_).subspan(first);
  if (runs_inward) std::ranges::reverse(ids);
  const Packed& start = clusters_[ids[0]];
  legs_[blocks_[ids[0]]].push_back({u64{start.sector} << 40 | u64{start.row} << 32 | start.time,
                                    static_cast<u32>(first), static_cast<u32>(ids.size())});
}

PlainBlock Arrangement::block(std::size_t index) const {
  const std::vector<Leg>& legs = legs_[index];
  const std::size_t count =
      std::accumulate(legs.begin(), legs.end(), std::size_t{0},
                      [](std::size_t sum, const Leg& leg) { return sum + leg.count; });
  PlainBlock block{first_times_[index], {}, std::vector<u8>(count, 1)};
  block.clusters.reserve(count);
  for (const Leg& leg : legs) {
    block.continues[block.clusters.size()] = 0;
    for (const u32 id : std::span(ids_).subspan(leg.first, leg.count)) {
      block.clusters.push_back(clusters_[id]);
    }
  }
  return block;
}

}  // namespace gpureco::tpc::detail::ctf
