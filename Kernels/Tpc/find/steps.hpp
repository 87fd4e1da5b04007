#pragma once

#include "Kernels/Tpc/detail/step.hpp"

namespace gpureco::tpc::detail {

/// In each pass, finds seeds among the free clusters and follows them into candidates.
class FindStep : public GridReader {
 public:
  FindStep(Plan& plan, const Geometry& geometry) : GridReader(plan, geometry) {
    for (const Pass& pass : passes_for(rows_)) {
      passes_.push_back(plan.constant("pass_" + std::to_string(pass.index), pass));
    }
    plan.used_length(table_, counters_, &Counters::table_entries);
    plan.used_length(candidates_, counters_, &Counters::candidates);
    plan.download(capped_);
  }

  void enqueue(Step& step) const override {
    launch<kernels::begin_finding>(step, step.input_size(), grid(), statuses_, claims_, counters_,
                                   capped_);
    for (const Constant<Pass>& pass : passes_) enqueue_pass(step, pass);
  }

 private:
  static std::size_t seed_word_count(const Sizes& sizes) {
    return (sizes.input() / seed_block_clusters + 1) * seed_block_words;
  }

  void enqueue_pass(Step& step, const Constant<Pass>& pass) const {
    const std::size_t band_rows = step.value(pass).last_row - step.value(pass).first_row + 1;
    // Rows differ, and a GPU's thread that gets a second share takes twice as long.
    const std::size_t clusters =
        std::min(step.input_size() * band_rows / rows_ * 5 / 4, step.input_size());
    launch<kernels::link_clusters>(step, clusters / link_tile_size + 1, grid(), pass, statuses_,
                                   claims_, links_, seeds_, capped_);
    launch<kernels::mark_seeds>(step, clusters, grid(), pass, links_, seeds_);
    launch<kernels::follow_seeds>(step, expected_tracks(step), grid(), parameters_, pass, statuses_,
                                  links_, seeds_, step.capacity(capacity_), table_, candidates_,
                                  claims_, counters_, capped_);
  }

  std::vector<Constant<Pass>> passes_;
  CapacityId capacity_ = plan_.capacity("candidates", share_of_input(48, 256));
  Buffer<RowStatus> statuses_ = plan_.output<RowStatus>(
      "row_statuses", Count::per_event(std::size_t{rows_} * padded_sectors_));
  Buffer<Links> links_ = plan_.scratch<Links>("links", Count::per_input());
  Buffer<SeedWord> seeds_ = plan_.scratch<SeedWord>("seeds", seed_word_count);
  Buffer<Claim> claims_ = plan_.output<Claim>("claims", Count::per_input());
  Buffer<Counters> counters_ = plan_.output<Counters>("counters", std::size_t{1});
  Buffer<Capped> capped_ = plan_.output<Capped>("capped", Count::per_event());
  Buffer<Entry> table_ = plan_.output<Entry>("candidate_table", multiple_of(capacity_, rows_));
  Buffer<Candidate> candidates_ = plan_.output<Candidate>("candidates", capacity_);
};

/// Untangles rivals, and cuts candidates down to the pieces that are their own.
class SelectStep : public GridReader {
 public:
  SelectStep(Plan& plan, const Geometry& geometry) : GridReader(plan, geometry) {
    plan.used_length(pieces_, counters_, &Counters::candidates);
  }

  void enqueue(Step& step) const override {
    constexpr std::size_t tracks_per_rival = 8;
    const std::size_t candidates = step.size(candidates_);
    const std::size_t rivals = expected_tracks(step) / tracks_per_rival;
    step.launch<kernels::find_rivals>(candidates, geometry_, table_, claims_, counters_,
                                      candidates_, rivals_, step.input_size(), holders_);
    launch<kernels::untangle_rivals>(step, rivals, grid(), candidates_, rivals_, claims_, counters_,
                                     table_, holders_);
    launch<kernels::share_clusters>(step, rivals, grid(), parameters_, candidates_, rivals_,
                                    holders_, counters_, table_, claims_);
    step.launch<kernels::select_pieces>(candidates, geometry_, table_, candidates_, claims_,
                                        counters_, pieces_);
  }

 private:
  Buffer<Entry> table_ = plan_.update<Entry>("candidate_table");
  Buffer<Candidate> candidates_ = plan_.update<Candidate>("candidates");
  Buffer<Claim> claims_ = plan_.update<Claim>("claims");
  Buffer<Counters> counters_ = plan_.update<Counters>("counters");
  Buffer<Rival> rivals_ = plan_.scratch<Rival>("rivals", plan_.capacity("candidates"));
  Buffer<Holders> holders_ = plan_.scratch<Holders>("holders", Count::per_input());
  Buffer<Piece> pieces_ = plan_.output<Piece>("pieces", plan_.capacity("candidates"));
};

}  // namespace gpureco::tpc::detail
