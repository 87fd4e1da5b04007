#include "Kernels/Tpc/detail/steps.hpp"

#include <string>

#include "Base/error.hpp"
#include "Kernels/Tpc/detail/geometry.hpp"
#include "Kernels/Tpc/tracking.hpp"
#include "gpureco_tpc_kernels.hpp"

namespace gpureco::tpc::detail {
namespace {

/// A first guess at a size: one for every `clusters_each` of the event, and `extra`.
Count share_of_input(std::size_t clusters_each, std::size_t extra) {
  return [=](const Sizes& sizes) { return sizes.input() / clusters_each + extra; };
}

Count multiple_of(CapacityId capacity, std::size_t factor, std::size_t extra = 0) {
  return [=](const Sizes& sizes) { return sizes.capacity(capacity) * factor + extra; };
}

Count cell_start_count(u32 layers) {
  return
      [=](const Sizes& sizes) { return std::size_t{bins_for(sizes.input(), layers)} * layers + 1; };
}

/// Kernels read the true number of seeds or tracks on the device. This only sizes their launch.
std::size_t expected_tracks(const Step& step) {
  constexpr std::size_t clusters_per_track = 100;
  return step.input_size() / clusters_per_track;
}

/// Before any memory is set aside for it, this refuses an event whose indices would overflow.
std::size_t checked_cluster_count(const Sizes& sizes) {
  if (sizes.input() > max_clusters_per_event) {
    throw Error(ErrorKind::input, "the event has " + std::to_string(sizes.input()) +
                                      " clusters, and the limit is " +
                                      std::to_string(max_clusters_per_event) + "; split it");
  }
  return sizes.input();
}

}  // namespace

TrackingStep::TrackingStep(Plan& plan)
    : geometry_(plan.permanent<Geometry>("geometry")),
      parameters_(plan.constant<Parameters>("parameters")) {}

GridStep::GridStep(Plan& plan, const Geometry& geometry)
    : TrackingStep(plan),
      layers_(geometry.rows * geometry.wedges),
      clusters_(plan.input<Cluster>("clusters")),
      cells_(plan.scratch<u32>("cells", checked_cluster_count)),
      points_by_id_(plan.scratch<u32>("points_by_id", Count::per_input())),
      places_by_id_(plan.scratch<u32>("places_by_id", Count::per_input())),
      ties_(plan.scratch<u32>("ties", Count::per_input())),
      cell_starts_(plan.output<u32>("cell_starts", cell_start_count(layers_))),
      points_(plan.output<u32>("points", Count::per_input())),
      places_(plan.output<u32>("places", Count::per_input())),
      ids_(plan.output<u32>("ids", Count::per_input())),
      sort_(plan, "grid", Count::per_input(), cell_start_count(layers_)) {}

void GridStep::enqueue(Step& step) const {
  const std::size_t clusters = step.input_size();
  step.launch<kernels::locate_clusters>(clusters, geometry_, bins_for(clusters, layers_), clusters_,
                                        cells_, points_by_id_, places_by_id_, ties_);
  sort_.enqueue(step, {.buckets = cells_,
                       .keys = points_by_id_,
                       .ties = ties_,
                       .starts = cell_starts_,
                       .sorted_keys = points_,
                       .order = ids_});
  step.launch<kernels::arrange_places>(clusters, ids_, places_by_id_, places_);
}

FindStep::FindStep(Plan& plan, const Geometry& geometry)
    : TrackingStep(plan),
      rows_(geometry.rows),
      layers_(geometry.rows * geometry.wedges),
      candidates_(plan.capacity("candidates", share_of_input(48, 256))),
      cell_starts_(plan.input<u32>("cell_starts")),
      points_(plan.input<u32>("points")),
      places_(plan.input<u32>("places")),
      links_(plan.scratch<Links>("links", Count::per_input())),
      flags_(plan.scratch<u32>("seed_flags", Count::per_input())),
      seeds_(
          plan.scratch<u32>("seeds", share_of_input(2, 1))),  // A chain has two clusters or more.
      claims_(plan.output<u32>("claims", Count::per_input())),
      counters_(plan.output<u32>("counters", std::size_t{counter_words})),
      table_(plan.output<int>("candidate_table", multiple_of(candidates_, rows_))),
      compaction_(plan, "seeds", Count::per_input()) {
  for (const Pass& pass : passes_for(rows_)) {
    passes_.push_back(plan.constant("pass_" + std::to_string(pass.index), pass));
  }
  plan.used_length(table_, counters_, table_words);
  plan.download(counters_);
}

void FindStep::enqueue(Step& step) const {
  step.zero(counters_).zero(claims_);
  for (const Constant<Pass>& pass : passes_) enqueue_pass(step, pass);
}

void FindStep::enqueue_pass(Step& step, const Constant<Pass>& pass) const {
  const u32 bins = bins_for(step.input_size(), layers_);
  const std::size_t band_rows = step.value(pass).last_row - step.value(pass).first_row + 1;
  const std::size_t expected_clusters = step.input_size() * band_rows / rows_;
  step.launch<kernels::link_clusters>(expected_clusters, geometry_, pass, bins, cell_starts_,
                                      points_, places_, claims_, links_, counters_);
  step.launch<kernels::mark_seeds>(expected_clusters, geometry_, pass, bins, cell_starts_, links_,
                                   counters_, flags_);
  compaction_.enqueue(step, {.flags = flags_,
                             .count = counters_.sub(band_size),
                             .list = seeds_,
                             .listed = counters_.sub(seed_count)});
  step.launch<kernels::follow_seeds>(expected_tracks(step), geometry_, parameters_, pass, bins,
                                     cell_starts_, points_, places_, links_, seeds_,
                                     step.capacity(candidates_), table_, claims_, counters_);
}

CandidateStep::CandidateStep(Plan& plan)
    : TrackingStep(plan),
      candidates_(plan.capacity("candidates")),
      counters_(plan.update<u32>("counters")),
      candidate_count_(counters_.sub(candidate_total)),
      table_(plan.update<int>("candidate_table")) {}

SelectStep::SelectStep(Plan& plan)
    : CandidateStep(plan),
      claims_(plan.input<u32>("claims")),
      pieces_(plan.output<Piece>("pieces", candidates_)) {
  plan.used_length(pieces_, counters_, candidate_total);
}

void SelectStep::enqueue(Step& step) const {
  step.launch<kernels::select_pieces>(expected_tracks(step), geometry_, table_, claims_,
                                      candidate_count_, pieces_);
}

MergeStep::MergeStep(Plan& plan)
    : CandidateStep(plan),
      end_count_(multiple_of(candidates_, 2)),
      points_(plan.input<u32>("points")),
      places_(plan.input<u32>("places")),
      pieces_(plan.input<Piece>("pieces")),
      buckets_(plan.scratch<u32>("dip_buckets", end_count_)),
      keys_(plan.scratch<u32>("dips", end_count_)),
      dip_starts_(plan.output<u32>("dip_starts", std::size_t{dip_buckets + 1})),
      sorted_keys_(plan.scratch<u32>("sorted_dips", end_count_)),
      open_ends_(plan.scratch<u32>("open_ends", end_count_)),
      ends_(plan.output<End>("ends", end_count_)),
      choices_(plan.output<int>("choices", end_count_)),
      joins_(plan.output<int>("joins", end_count_)),
      sort_(plan, "ends", end_count_, std::size_t{dip_buckets + 1}) {
  plan.used_length(ends_, dip_starts_, dip_buckets);
}

void MergeStep::enqueue(Step& step) const {
  step.launch<kernels::mark_open_ends>(step.size(choices_), geometry_, points_, places_, table_,
                                       pieces_, candidate_count_, buckets_, keys_, choices_);
  sort_.enqueue(step, {.buckets = buckets_,
                       .keys = keys_,
                       .ties = keys_,
                       .starts = dip_starts_,
                       .sorted_keys = sorted_keys_,
                       .order = open_ends_});
  step.launch<kernels::fit_ends>(expected_tracks(step), geometry_, parameters_, points_, places_,
                                 table_, pieces_, dip_starts_, open_ends_, ends_);
  step.launch<kernels::choose_partners>(expected_tracks(step), geometry_, parameters_, dip_starts_,
                                        sorted_keys_, ends_, choices_, counters_);
  step.launch<kernels::join_ends>(step.size(joins_), geometry_, points_, places_, table_, pieces_,
                                  choices_, joins_);
}

void MergeStep::bypass(Step& step) const { step.fill(joins_, int{none}); }

AssembleStep::AssembleStep(Plan& plan)
    : CandidateStep(plan),
      listed_clusters_(plan.capacity("cluster_ids", share_of_input(1, 256))),
      offset_count_(multiple_of(candidates_, 1, 1)),
      points_(plan.input<u32>("points")),
      places_(plan.input<u32>("places")),
      ids_(plan.input<u32>("ids")),
      claims_(plan.input<u32>("claims")),
      pieces_(plan.input<Piece>("pieces")),
      joins_(plan.input<int>("joins")),
      starts_(plan.scratch<int>("track_starts", offset_count_)),
      flags_(plan.scratch<u32>("track_flags", offset_count_)),
      offsets_(plan.output<u32>("track_offsets", offset_count_)),
      first_pieces_(plan.output<u32>("first_pieces", candidates_)),
      track_count_(plan.output<u32>("track_count", std::size_t{1})),
      cluster_ids_(plan.output<u32>("cluster_ids", listed_clusters_)),
      legs_(plan.output<Piece>("first_legs", candidates_)),
      compaction_(plan, "tracks", offset_count_),
      scan_(plan, "track_offsets", offset_count_) {
  plan.used_length(offsets_, counters_, candidate_total);
  plan.used_length(first_pieces_, track_count_);
  plan.used_length(legs_, track_count_);
  plan.used_length(cluster_ids_, counters_, cluster_id_count);
  plan.download(cluster_ids_);
}

void AssembleStep::enqueue(Step& step) const {
  step.launch<kernels::plan_tracks>(step.size(offsets_), geometry_, parameters_, points_, places_,
                                    table_, pieces_, joins_, candidate_count_, flags_, offsets_,
                                    starts_);
  compaction_.enqueue(
      step,
      {.flags = flags_, .count = candidate_count_, .list = first_pieces_, .listed = track_count_});
  scan_.enqueue(step, offsets_);
  step.launch<kernels::collect_tracks>(expected_tracks(step), geometry_, ids_, claims_, pieces_,
                                       joins_, starts_, first_pieces_, offsets_, track_count_,
                                       step.capacity(listed_clusters_), table_, legs_, cluster_ids_,
                                       counters_);
}

FitStep::FitStep(Plan& plan)
    : CandidateStep(plan),
      track_capacity_(plan.capacity("tracks", share_of_input(64, 64))),
      points_(plan.input<u32>("points")),
      places_(plan.input<u32>("places")),
      first_pieces_(plan.input<u32>("first_pieces")),
      offsets_(plan.input<u32>("track_offsets")),
      track_count_(plan.input<u32>("track_count")),
      legs_(plan.input<Piece>("first_legs")),
      tracks_(plan.output<Track>("tracks", track_capacity_)) {
  plan.used_length(tracks_, counters_, fitted_tracks);
  plan.download(tracks_);
}

void FitStep::enqueue(Step& step) const {
  step.launch<kernels::fit_tracks>(expected_tracks(step), geometry_, parameters_, points_, places_,
                                   table_, first_pieces_, legs_, offsets_, track_count_,
                                   step.capacity(track_capacity_), tracks_, counters_);
}

}  // namespace gpureco::tpc::detail
