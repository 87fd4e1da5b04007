#include "Standalone/Tpc/formats/preparation.hpp"

#include <fmt/core.h>

#include <array>
#include <bit>

#include "Base/error.hpp"
#include "Standalone/Tpc/formats/layout.hpp"
#include "Standalone/Tpc/formats/placement.hpp"

namespace gpureco::tpc::app {
namespace {

// A file is refused above the first share of strays, or above the second if their cause is known.
constexpr double most_strays = 0.5;
constexpr double most_explained_strays = 0.1;

using ClusterBits = std::array<u64, 2>;

ClusterBits bits_of(const Cluster& c) {
  // Adding zero turns -0 into +0.
  return std::bit_cast<ClusterBits>(Cluster{c.x + 0.0F, c.y + 0.0F, c.z + 0.0F, c.sector, c.row});
}

/// The ids of the clusters that share their hash with another: all duplicates, and a few percent.
std::vector<u32> suspected_duplicates(std::span<const Cluster> clusters) {
  constexpr std::size_t bits_per_cluster = 16;
  constexpr u64 golden_ratio = 0x9E3779B97F4A7C15;
  const std::size_t size = std::bit_ceil(bits_per_cluster * (clusters.size() + 1));
  const auto hash = [shift = std::countl_zero(size - 1)](const Cluster& cluster) {
    const auto [low, high] = bits_of(cluster);
    return ((std::rotl(low * golden_ratio, 32) ^ high) * golden_ratio) >> shift;
  };
  std::vector<bool> once(size);
  std::vector<bool> twice(size);
  for (const Cluster& cluster : clusters) {
    const u64 bit = hash(cluster);
    if (once[bit]) twice[bit] = true;
    once[bit] = true;
  }
  std::vector<u32> suspects;
  for (u32 id = 0; id < clusters.size(); ++id) {
    if (twice[hash(clusters[id])]) suspects.push_back(id);
  }
  return suspects;
}

/// Marks all but the first of equal clusters, and counts those that were not marked before.
std::size_t mark_duplicates(std::span<const Cluster> clusters, std::vector<bool>& left_out) {
  std::vector<u32> suspects = suspected_duplicates(clusters);
  const auto bits = [&](u32 id) { return bits_of(clusters[id]); };
  std::ranges::stable_sort(suspects, {}, bits);
  std::size_t count = 0;
  for (std::size_t i = 1; i < suspects.size(); ++i) {
    if (left_out[suspects[i]] || bits(suspects[i]) != bits(suspects[i - 1])) continue;
    left_out[suspects[i]] = true;
    ++count;
  }
  return count;
}

std::vector<Cluster> sample_of(std::span<const Cluster> clusters) {
  constexpr std::size_t largest_sample = 1000;
  std::vector<Cluster> sample;
  for (std::size_t id = 0; id < clusters.size(); id += 1 + clusters.size() / largest_sample) {
    sample.push_back(clusters[id]);
  }
  return sample;
}

std::size_t mark_strays(std::span<Cluster> clusters, const Detector& detector,
                        std::vector<bool>& left_out) {
  const Placement placement(detector);
  std::size_t count = 0;
  for (std::size_t id = 0; id < clusters.size(); ++id) {
    if (placement.place(clusters[id])) continue;
    left_out[id] = true;
    ++count;
  }
  return count;
}

/// Returns the ids of those that it removed.
std::vector<u32> remove_marked(std::vector<Cluster>& clusters, const std::vector<bool>& left_out) {
  std::vector<u32> removed;
  for (u32 id = 0; id < clusters.size(); ++id) {
    if (left_out[id]) {
      removed.push_back(id);
    } else {
      clusters[id - removed.size()] = clusters[id];
    }
  }
  clusters.resize(clusters.size() - removed.size());
  return removed;
}

/// Throws if there are too many strays; else gives their likely cause, if one is known.
std::string judge_strays(std::span<const Cluster> sample, std::size_t strays, std::size_t rows,
                         const Detector& detector, const std::string& place) {
  std::string cause = likely_cause_of_strays(sample, detector);
  const double share = static_cast<double>(strays) / static_cast<double>(rows);
  if (share <= (cause.empty() ? most_strays : most_explained_strays)) return cause;
  throw Error(
      ErrorKind::input,
      fmt::format(
          "{}: {} of {} clusters miss the pad rows of {}; {}", place, strays, rows, detector.name,
          cause.empty() ? "check --detector, and that x, y and z are global, in cm" : cause));
}

std::string left_out_warning(const Prepared& event, const std::string& place,
                             const std::string& cause) {
  const auto plural = [](std::size_t count) { return count == 1 ? "" : "s"; };
  std::string what;
  if (event.strays > 0) {
    what = fmt::format("{} stray cluster{} off the pad rows{}", event.strays, plural(event.strays),
                       event.duplicates > 0 ? " and " : "");
  }
  if (event.duplicates > 0) {
    what += fmt::format("{} exact duplicate{}", event.duplicates, plural(event.duplicates));
  }
  return fmt::format("{}: left out {}{}{}", place, what, cause.empty() ? "" : "; ", cause);
}

}  // namespace

Prepared prepare_event(io::Table table, const Detector& detector) {
  const std::string& place = table.place;
  std::vector<Cluster> clusters = clusters_in(table);
  table.columns.clear();
  const std::vector<Cluster> as_given = sample_of(clusters);
  std::vector<bool> left_out(clusters.size());
  Prepared event;
  event.strays = mark_strays(clusters, detector, left_out);
  const std::string cause =
      event.strays > 0 ? judge_strays(as_given, event.strays, clusters.size(), detector, place)
                       : "";
  event.duplicates = mark_duplicates(clusters, left_out);
  if (event.strays + event.duplicates > 0) {
    event.ids = ClusterIds(remove_marked(clusters, left_out));
    event.warning = left_out_warning(event, place, cause);
  }
  event.clusters = HostBuffer<const Cluster>(std::move(clusters));
  return event;
}

}  // namespace gpureco::tpc::app
