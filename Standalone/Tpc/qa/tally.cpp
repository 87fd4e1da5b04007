#include "Standalone/Tpc/qa/tally.hpp"

#include <algorithm>
#include <bit>
#include <boost/mp11/tuple.hpp>
#include <cereal/types/array.hpp>
#include <cereal/types/map.hpp>
#include <cmath>
#include <span>

#include "Standalone/Io/detail/bytes/archive.hpp"

namespace gpureco::tpc::app {
namespace {

// A bin's key is the size as a float with 9 of its 23 bits of mantissa, and then the sign.
constexpr unsigned dropped_bits = 14;
constexpr double smallest_error = 0x1p-10;
constexpr double largest_error = 0x1p10;

double centre_of(u64 key) {
  const auto bits = static_cast<u32>((key >> 1 << dropped_bits) | 1U << (dropped_bits - 1));
  return std::bit_cast<float>(bits) * (key % 2 == 1 ? -1.0 : 1.0);
}

double size_at_rank(const Errors::Bins& bins, u64 rank) {
  u64 passed = 0;
  for (const auto& [key, count] : bins) {
    if ((passed += count) > rank) return std::abs(centre_of(key));
  }
  return std::abs(centre_of(bins.rbegin()->first));
}

std::size_t bin_in(std::span<const double> edges, double value) {
  return static_cast<std::size_t>(std::ranges::upper_bound(edges, value) - edges.begin());
}

auto members(auto& c)
  requires std::is_same_v<const Counts&, decltype(std::as_const(c))>
{
  return std::tie(c.primaries, c.found_primaries, c.secondaries, c.found_secondaries,
                  c.matched_particles, c.fakes, c.matches, c.clusters, c.clusters_on_best_tracks,
                  c.placed, c.pt_errors.bins, c.pulls.bins, c.hard_pulls.bins);
}

auto members(auto& c)
  requires std::is_same_v<const ClusterCounts&, decltype(std::as_const(c))>
{
  return std::tie(c.crossings, c.clusters, c.found, c.y_errors.bins, c.z_errors.bins);
}

auto members(auto& f)
  requires std::is_same_v<const FrameCounts&, decltype(std::as_const(f))>
{
  return std::tie(f.count, f.in_window, f.time_errors.bins, f.pointing_errors.bins,
                  f.pion_dedx.bins, f.electron_dedx.bins);
}

auto members(auto& t)
  requires std::is_same_v<const Tally&, decltype(std::as_const(t))>
{
  return std::tie(t.events, t.events_without_truth, t.events_with_bad_truth, t.tracks, t.all,
                  t.by_pt, t.by_eta, t.clusters, t.frames);
}

/// Adds member to member, down to the numbers.
template <class T>
void add_to(T& sum, const T& part) {
  if constexpr (std::is_same_v<T, u64>) {
    sum += part;
  } else if constexpr (std::is_same_v<T, Errors::Bins>) {
    for (const auto& [key, count] : part) sum[key] += count;
  } else if constexpr (std::ranges::range<T>) {
    for (std::size_t i = 0; i < sum.size(); ++i) add_to(sum[i], part[i]);
  } else {
    boost::mp11::tuple_transform([](auto& a, const auto& b) { return add_to(a, b), 0; },
                                 members(sum), members(part));
  }
}

}  // namespace

void Errors::add(double error) {
  const double size = std::isnan(error) ? largest_error : std::abs(error);
  const auto bits =
      std::bit_cast<u32>(static_cast<float>(std::clamp(size, smallest_error, largest_error)));
  ++bins[u64{bits} >> dropped_bits << 1 | (error < 0 ? 1 : 0)];
}

u64 Errors::count() const {
  u64 sum = 0;
  for (const auto& bin : bins) sum += bin.second;
  return sum;
}

double Errors::size(double share) const {
  if (bins.empty()) return std::nan("");
  const double rank = share * static_cast<double>(count() - 1);
  const auto below = static_cast<u64>(rank);
  return std::lerp(size_at_rank(bins, below), size_at_rank(bins, below + 1),
                   rank - std::floor(rank));
}

std::vector<u64> Errors::histogram(double reach, std::size_t bin_count) const {
  std::vector<u64> counts(bin_count);
  for (const auto& [key, count] : bins) {
    const double place = (centre_of(key) / reach + 1) / 2 * static_cast<double>(bin_count);
    if (place >= 0 && place < static_cast<double>(bin_count)) {
      counts[static_cast<std::size_t>(place)] += count;
    }
  }
  return counts;
}

std::array<Counts*, 3> Tally::bins_of(double pt, double eta) {
  return {&all, &by_pt[bin_in(pt_edges, pt)], &by_eta[bin_in(eta_edges, eta)]};
}

Tally& Tally::operator+=(const Tally& other) {
  add_to(*this, other);
  return *this;
}

void serialize(auto& archive, Counts& counts) { std::apply(archive, members(counts)); }
void serialize(auto& archive, ClusterCounts& counts) { std::apply(archive, members(counts)); }
void serialize(auto& archive, FrameCounts& counts) { std::apply(archive, members(counts)); }
void serialize(auto& archive, Tally& tally) { std::apply(archive, members(tally)); }

std::string to_bytes(const Tally& tally) { return io::detail::to_bytes(tally); }
Tally tally_from_bytes(std::string_view bytes) { return io::detail::from_bytes<Tally>(bytes); }

}  // namespace gpureco::tpc::app
