#include "Standalone/Tpc/qa/matching.hpp"

#include <algorithm>

#include "Standalone/Tpc/simulation/flight.hpp"
#include "Standalone/Tpc/simulation/sector_frames.hpp"

namespace gpureco::tpc::app {
namespace {

// How near a track must be to the true helix to count as placed.
constexpr double max_miss = 3;       // cm, seen along the beam, and in z
constexpr double max_heading = 0.1;  // radians
constexpr double max_tan_dip = 0.05;
constexpr double max_q_over_pt = 0.1;  // c/GeV, and on top of that
constexpr double max_q_over_pt_share = 0.2;

struct Owner {
  u32 label = Truth::noise;
  u32 clusters = 0;
};

/// The particle that made most of these clusters; of equals, the first.
Owner main_owner(std::span<const u32> ids, const Truth& truth) {
  std::vector<u32> labels;
  for (const u32 id : ids) {
    labels.push_back(truth.labels.at(id));
    const u32 second = truth.second_labels.empty() ? Truth::noise : truth.second_labels.at(id);
    if (second != labels.back()) labels.push_back(second);
  }
  std::erase(labels, Truth::noise);
  std::ranges::sort(labels);
  Owner owner;
  for (auto begin = labels.begin(); begin != labels.end();) {
    const auto end = std::upper_bound(begin, labels.end(), *begin);
    if (end - begin > owner.clusters) owner = {*begin, static_cast<u32>(end - begin)};
    begin = end;
  }
  return owner;
}

ParticleState state_of(const Track& t) { return {t.x, t.y, t.z, t.px, t.py, t.pz}; }

/// Whether the track lies on the helix through the particle's first cluster, and heads along it.
bool is_placed(const Track& track, const Particle& particle, double bz) {
  const ParticleState& truly = particle.first;
  const double curvature = -particle.charge * curvature_per_tesla * bz / truly.pt();
  // In this frame the particle starts at 0, along the real axis.
  const Transverse to_frame = Transverse(truly.px, -truly.py) / truly.pt();
  const Transverse at = Transverse(track.x - truly.x, track.y - truly.y) * to_frame;
  // The heading on the circle's point nearest to the track. These forms hold without a field too.
  const Transverse heading = 1.0 + Transverse(0, curvature) * at;
  const double miss = (curvature * std::norm(at) - 2 * at.imag()) / (std::abs(heading) + 1);
  const double arc = curvature == 0 ? at.real() : std::arg(heading) / curvature;
  const double tan_dip = truly.pz / truly.pt();
  const double pt = state_of(track).pt();
  return std::abs(miss) < max_miss && std::abs(truly.z + tan_dip * arc - track.z) < max_miss &&
         std::abs(std::arg(Transverse(track.px, track.py) * to_frame / heading)) < max_heading &&
         std::abs(track.pz / pt - tan_dip) < max_tan_dip &&
         std::abs(track.charge / pt - particle.charge / truly.pt()) <
             max_q_over_pt + max_q_over_pt_share / truly.pt();
}

void count_found_primary(Counts& counts, const Particle& particle, const Matches& matches,
                         double bz) {
  const Track& track = *matches.best;
  const double pt = state_of(track).pt();
  const double pull =
      (track.charge / pt - particle.charge / particle.first.pt()) / track.sigma_q_over_pt;
  ++counts.found_primaries;
  counts.matches += matches.count;
  counts.clusters += particle.clusters;
  counts.clusters_on_best_tracks += matches.best_clusters;
  if (is_placed(track, particle, bz)) ++counts.placed;
  counts.pt_errors.add(100 * (pt / particle.first.pt() - 1));
  counts.pulls.add(pull);
  if (particle.birth.pt() > min_hard_pt) counts.hard_pulls.add(pull);
}

void count_particle(Counts& counts, const Particle& particle, const Matches& matches, double bz,
                    Findable findable) {
  if (matches.count > 0) ++counts.matched_particles;
  if (!findable.is_findable(particle)) return;
  ++(particle.primary ? counts.primaries : counts.secondaries);
  if (!findable.is_found(particle, matches)) return;
  if (particle.primary) {
    count_found_primary(counts, particle, matches, bz);
  } else {
    ++counts.found_secondaries;
  }
}

}  // namespace

Findable findable_in(const Detector& detector) {
  constexpr u32 full_rows = 152;
  const u32 rows = std::min(static_cast<u32>(detector.rows.size()), full_rows);
  const auto scaled = [rows](u32 clusters) {
    return (clusters * rows + full_rows - 1) / full_rows;
  };
  return {scaled(Findable().clusters), scaled(Findable().found_clusters)};
}

Tally tally_event(std::span<const Track> tracks, std::span<const u32> cluster_ids,
                  const Truth& truth, Findable findable) {
  Tally tally;
  tally.events = 1;
  count_particles(match_tracks(tracks, cluster_ids, truth, tally), truth, findable, tally);
  return tally;
}

std::vector<Matches> match_tracks(std::span<const Track> tracks, std::span<const u32> cluster_ids,
                                  const Truth& truth, Tally& tally) {
  tally.tracks = tracks.size();
  std::vector<Matches> matches(truth.particles.size());
  for (const Track& track : tracks) {
    const auto ids = cluster_ids.subspan(track.first_cluster, track.cluster_count);
    const Owner owner = main_owner(ids, truth);
    if (owner.clusters == 0 || u64{100} * owner.clusters < min_purity_percent * ids.size()) {
      const ParticleState state = state_of(track);
      for (Counts* counts : tally.bins_of(state.pt(), state.eta())) ++counts->fakes;
      continue;
    }
    Matches& own = matches.at(owner.label - 1);
    ++own.count;
    if (owner.clusters > own.best_clusters) own = {own.count, owner.clusters, &track};
  }
  return matches;
}

void count_particles(std::span<const Matches> matches, const Truth& truth, Findable findable,
                     Tally& tally) {
  for (std::size_t i = 0; i < matches.size(); ++i) {
    const Particle& particle = truth.particles[i];
    for (Counts* counts : tally.bins_of(particle.birth.pt(), particle.birth.eta())) {
      count_particle(*counts, particle, matches[i], truth.bz, findable);
    }
  }
}

}  // namespace gpureco::tpc::app
