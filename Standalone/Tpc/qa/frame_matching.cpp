#include "Standalone/Tpc/qa/frame_matching.hpp"

#include <algorithm>
#include <tuple>

namespace gpureco::tpc::app {
namespace {

// A crossing reaches twice its sigmas, within these; pads or bins.
constexpr double shortest_reach = 1.5, longest_reach = 4;
constexpr double window_slack = 3;  // bins
constexpr double dedx_unit = 64;    // Keeps any likely scale within the range of `Errors`.

/// The indices of `count` things, by the key of their pad row.
std::map<unsigned, std::vector<u32>> by_row(std::size_t count, const auto& key_of) {
  std::map<unsigned, std::vector<u32>> rows;
  for (u32 i = 0; i < count; ++i) rows[key_of(i)].push_back(i);
  return rows;
}

/// Gives each cluster the particles of the two nearest crossings that reach it, and each crossing
/// one cluster of its own.
class ClusterMatcher {
 public:
  ClusterMatcher(const FrameClusters& clusters, const FrameTruth& truth, const Detector& detector)
      : clusters_(clusters),
        crossings_(truth.crossings),
        detector_(detector),
        later_(static_cast<double>(clusters.time_origin - truth.start)),
        cluster_is_taken_(clusters.size()),
        crossing_is_found_(crossings_.size()) {}

  void match(Truth& labelled, ClusterCounts& counts) {
    labelled.labels.assign(clusters_.size(), Truth::noise);
    labelled.second_labels = labelled.labels;
    counts.clusters = clusters_.size();
    counts.crossings = crossings_.size();
    const auto key = [](unsigned sector, unsigned row) { return sector << 8 | row; };
    auto crossings = by_row(crossings_.size(),
                            [&](u32 i) { return key(crossings_[i].sector, crossings_[i].row); });
    for (const auto& [row, clusters] : by_row(
             clusters_.size(), [&](u32 i) { return key(clusters_.sector[i], clusters_.row[i]); })) {
      for (const Pair& pair : nearest_first(clusters, crossings[row])) {
        label(pair, labelled);
        count(pair, counts);
      }
    }
  }

 private:
  struct Pair {
    double distance;  ///< Squared, in reaches.
    u32 crossing, cluster;
  };

  [[nodiscard]] double time_of(u32 cluster) const { return clusters_.time[cluster] + later_; }

  std::vector<Pair> nearest_first(const std::vector<u32>& clusters, std::vector<u32>& crossings) {
    const auto time = [&](u32 i) { return crossings_[i].time; };
    const auto apart = [](double distance, double sigma) {
      const double reaches = distance / std::clamp(2 * sigma, shortest_reach, longest_reach);
      return reaches * reaches;
    };
    std::ranges::sort(crossings, {}, time);
    std::vector<Pair> pairs;
    for (const u32 id : clusters) {
      for (auto near = std::ranges::lower_bound(crossings, time_of(id) - longest_reach, {}, time);
           near != crossings.end() && time(*near) < time_of(id) + longest_reach; ++near) {
        const Crossing& c = crossings_[*near];
        const double distance = apart(clusters_.pad[id] - c.pad, c.sigma_pad) +
                                apart(time_of(id) - c.time, c.sigma_time);
        if (distance < 1) pairs.push_back({distance, *near, id});
      }
    }
    std::ranges::sort(pairs, {},
                      [](const Pair& p) { return std::tie(p.distance, p.crossing, p.cluster); });
    return pairs;
  }

  void label(const Pair& pair, Truth& labelled) const {
    u32& first = labelled.labels[pair.cluster];
    u32& free = first == Truth::noise ? first : labelled.second_labels[pair.cluster];
    if (free == Truth::noise) free = crossings_[pair.crossing].particle + 1;
  }

  void count(const Pair& pair, ClusterCounts& counts) {
    if (cluster_is_taken_[pair.cluster] || crossing_is_found_[pair.crossing]) return;
    cluster_is_taken_[pair.cluster] = crossing_is_found_[pair.crossing] = true;
    const Crossing& c = crossings_[pair.crossing];
    ++counts.found;
    counts.y_errors.add((clusters_.pad[pair.cluster] - c.pad) * detector_.rows.at(c.row).pad_width);
    counts.z_errors.add((time_of(pair.cluster) - c.time) * clusters_.readout.bin_length());
  }

  const FrameClusters& clusters_;
  const std::vector<Crossing>& crossings_;
  const Detector& detector_;
  double later_;  // What turns a cluster's time into the truth's.
  std::vector<bool> cluster_is_taken_, crossing_is_found_;
};

void count_dedx(FrameCounts& counts, const Particle& particle, float dedx) {
  const double momentum = std::hypot(particle.first.pt(), particle.first.pz);
  if (dedx <= 0 || momentum < min_dedx_momentum || momentum > max_dedx_momentum) return;
  const auto is = [&](Species species) {
    return std::abs(particle.mass / mass_of(species) - 1) < 0.01;
  };
  if (is(Species::pion)) counts.pion_dedx.add(dedx / dedx_unit);
  if (is(Species::electron)) counts.electron_dedx.add(dedx / dedx_unit);
}

/// `later` turns the track's times into the truth's, and `z_per_bin` is how far its z moves if its
/// collision is taken to be a bin later. Moves the particle to where that time puts it.
void count_time(FrameCounts& counts, Particle& particle, const Timing& timing, double later,
                double z_per_bin) {
  const double error = timing.time + later - particle.time;
  const double error_at_zero = error + particle.birth.z / z_per_bin;
  counts.time_errors.add(error);
  counts.pointing_errors.add(std::abs(error) < std::abs(error_at_zero) ? error : error_at_zero);
  if (timing.time_min + later - window_slack <= particle.time &&
      particle.time <= timing.time_max + later + window_slack) {
    ++counts.in_window;
  }
  particle.first.z += error * z_per_bin;
}

}  // namespace

Tally tally_frame(const FrameView& frame, const FrameTruth& truth, const Detector& detector) {
  Tally tally;
  tally.events = tally.frames.count = 1;
  Truth labelled{truth.particles, {}, {}, truth.bz};
  ClusterCounts clusters;
  ClusterMatcher(frame.clusters, truth, detector).match(labelled, clusters);
  if (frame.from_digits) tally.clusters = std::move(clusters);
  if (!frame.is_tracked) return tally;

  const Findable findable = findable_in(detector);
  const std::vector<Matches> matches =
      match_tracks(frame.tracks, frame.cluster_ids, labelled, tally);
  const auto later = static_cast<double>(frame.clusters.time_origin - truth.start);
  for (std::size_t i = 0; i < matches.size(); ++i) {
    Particle& particle = labelled.particles[i];
    if (!particle.primary || !findable.is_found(particle, matches[i])) continue;
    const Track& track = *matches[i].best;
    const auto index = static_cast<std::size_t>(&track - frame.tracks.data());
    const double side =
        frame.clusters.sector[frame.ids_of(track).front()] < detector.sectors ? 1 : -1;
    count_time(tally.frames, particle, frame.timings[index], later,
               side * frame.clusters.readout.bin_length());
    if (!frame.dedx.empty()) count_dedx(tally.frames, particle, frame.dedx[index]);
  }
  count_particles(matches, labelled, findable, tally);
  return tally;
}

}  // namespace gpureco::tpc::app
