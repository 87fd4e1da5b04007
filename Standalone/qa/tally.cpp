#include "Standalone/qa/tally.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <stdexcept>

namespace gpureco::standalone::qa {
namespace {

// A bin's key is the size as a float with 9 of its 23 bits of mantissa, and then the sign.
constexpr unsigned dropped_bits = 14;
constexpr double smallest_error = 0x1p-10;
constexpr double largest_error = 0x1p10;
constexpr double one_sigma = 0.6827;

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

/// The one list of all that a tally holds.
template <class AnyTally, class OnNumber, class OnErrors>
void for_each_member(AnyTally& tally, const OnNumber& on_number, const OnErrors& on_errors) {
  for (auto* number :
       {&tally.events, &tally.events_without_truth, &tally.events_with_bad_truth, &tally.tracks}) {
    on_number(*number);
  }
  const auto visit = [&](auto& c) {
    for (auto* number : {&c.primaries, &c.found_primaries, &c.secondaries, &c.found_secondaries,
                         &c.matched_particles, &c.fakes, &c.matches, &c.clusters,
                         &c.clusters_on_best_tracks, &c.placed}) {
      on_number(*number);
    }
    for (auto* errors : {&c.pt_errors, &c.pulls, &c.hard_pulls}) on_errors(errors->bins);
  };
  visit(tally.all);
  std::ranges::for_each(tally.by_pt, visit);
  std::ranges::for_each(tally.by_eta, visit);
}

void add_words(Tally& tally, std::span<const u64> words) {
  std::size_t taken = 0;
  const auto next = [&] {
    if (taken == words.size()) throw std::length_error("the QA counts of another rank are cut off");
    return words[taken++];
  };
  for_each_member(
      tally, [&](u64& number) { number += next(); },
      [&](Errors::Bins& bins) {
        for (u64 left = next(); left > 0; --left) {
          const u64 key = next();
          bins[key] += next();
        }
      });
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

double Errors::size() const {
  if (bins.empty()) return std::nan("");
  const double rank = one_sigma * static_cast<double>(count() - 1);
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
  add_words(*this, to_words(other));
  return *this;
}

std::vector<u64> to_words(const Tally& tally) {
  std::vector<u64> words;
  for_each_member(
      tally, [&](u64 number) { words.push_back(number); },
      [&](const Errors::Bins& bins) {
        words.push_back(bins.size());
        for (const auto& [key, count] : bins) words.insert(words.end(), {key, count});
      });
  return words;
}

Tally from_words(std::span<const u64> words) {
  Tally tally;
  add_words(tally, words);
  return tally;
}

}  // namespace gpureco::standalone::qa
