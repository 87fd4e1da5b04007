// What QA counts. Integers only, so sums over events, threads and ranks are exact in any order.
#pragma once

#include <array>
#include <map>
#include <string>
#include <vector>

#include "Base/kernel/types.h"

namespace gpureco::tpc::app {

constexpr double one_sigma = 0.6827;

/// A histogram of signed errors, with logarithmic bins 0.2% wide: its memory is bounded.
class Errors {
 public:
  using Bins = std::map<u64, u64>;  ///< Counts, by rising size of the error.

  /// One that is not finite counts as the largest.
  void add(double error);
  /// The size that this share of them stays under, to 0.1%. NaN if there are none.
  [[nodiscard]] double size(double share = one_sigma) const;
  [[nodiscard]] u64 count() const;
  /// In equal bins from -reach to reach. Those beyond are in none.
  [[nodiscard]] std::vector<u64> histogram(double reach, std::size_t bin_count) const;

  Bins bins;
  bool operator==(const Errors&) const = default;
};

/// The particles and tracks of one bin. docs/reports.md defines the words.
struct Counts {
  u64 primaries = 0;  ///< Findable ones.
  u64 found_primaries = 0;
  u64 secondaries = 0;  ///< Findable ones.
  u64 found_secondaries = 0;
  u64 matched_particles = 0;  ///< Findable or not.
  u64 fakes = 0;
  // The rest is of the found primaries.
  u64 matches = 0;
  u64 clusters = 0;
  u64 clusters_on_best_tracks = 0;
  u64 placed = 0;
  Errors pt_errors;  ///< Percent.
  Errors pulls;
  Errors hard_pulls;

  bool operator==(const Counts&) const = default;
};

/// Of clusters that were found from digits.
struct ClusterCounts {
  u64 crossings = 0;
  u64 clusters = 0;
  u64 found = 0;              ///< Crossings with a cluster of their own.
  Errors y_errors, z_errors;  ///< cm

  bool operator==(const ClusterCounts&) const = default;
};

/// What only a frame's tracks have. All but `count` is of the found primaries.
struct FrameCounts {
  u64 count = 0;
  u64 in_window = 0;
  Errors time_errors;               ///< bins
  Errors pointing_errors;           ///< The same, without what the vertex's z adds.
  Errors pion_dedx, electron_dedx;  ///< The values themselves.

  bool operator==(const FrameCounts&) const = default;
};

/// A bin holds its lower edge. There is one more below the first edge, and one above the last.
constexpr std::array pt_edges = {0.15, 0.2, 0.3, 0.45, 0.7, 1.0, 1.5, 2.5, 4.0, 10.0};  // GeV/c
constexpr std::array eta_edges = {-1.5, -1.2, -0.9, -0.6, -0.3, 0.0, 0.3, 0.6, 0.9, 1.2, 1.5};

struct Tally {
  u64 events = 0;  ///< With truth: all else is counted on these.
  u64 events_without_truth = 0;
  u64 events_with_bad_truth = 0;
  u64 tracks = 0;
  Counts all;
  std::array<Counts, pt_edges.size() + 1> by_pt;
  std::array<Counts, eta_edges.size() + 1> by_eta;
  ClusterCounts clusters;
  FrameCounts frames;

  /// The three places that count something with this pT and eta.
  std::array<Counts*, 3> bins_of(double pt, double eta);
  Tally& operator+=(const Tally& other);
  bool operator==(const Tally&) const = default;
};

/// For the way to another rank.
std::string to_bytes(const Tally& tally);
Tally tally_from_bytes(std::string_view bytes);

}  // namespace gpureco::tpc::app
