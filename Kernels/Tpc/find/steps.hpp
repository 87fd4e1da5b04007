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
    step.zero(counters_).zero(capped_).zero(claims_);
    launch<kernels::find_live_rows>(step, step.events() * padded_sectors_, grid(), statuses_);
    for (const Constant<Pass>& pass : passes_) enqueue_pass(step, pass);
  }

 private:
  void enqueue_pass(Step& step, const Constant<Pass>& pass) const {
    const std::size_t band_rows = step.value(pass).last_row - step.value(pass).first_row + 1;
    const std::size_t clusters = step.input_size() * band_rows / rows_;
    launch<kernels::link_clusters>(step, clusters, grid(), pass, statuses_, claims_, links_,
                                   counters_, capped_);
    launch<kernels::mark_seeds>(step, clusters, grid(), pass, links_, counters_, flags_);
    compaction_.enqueue(step, {.flags = words(flags_),
                               .count = word(counters_, &Counters::band_size),
                               .list = words(seeds_),
                               .listed = word(counters_, &Counters::seeds)});
    launch<kernels::follow_seeds>(step, expected_tracks(step), grid(), parameters_, pass, statuses_,
                                  links_, seeds_, step.capacity(capacity_), table_, candidates_,
                                  claims_, counters_, capped_);
  }

  std::vector<Constant<Pass>> passes_;
  CapacityId capacity_ = plan_.capacity("candidates", share_of_input(48, 256));
  Buffer<RowStatus> statuses_ = plan_.output<RowStatus>(
      "row_statuses", Count::per_event(std::size_t{rows_} * padded_sectors_));
  Buffer<Links> links_ = plan_.scratch<Links>("links", Count::per_input());
  Buffer<Flag> flags_ = plan_.scratch<Flag>("seed_flags", Count::per_input());
  // A seed has two clusters or more.
  Buffer<Seed> seeds_ = plan_.scratch<Seed>("seeds", share_of_input(2, 1));
  Buffer<Claim> claims_ = plan_.output<Claim>("claims", Count::per_input());
  Buffer<Counters> counters_ = plan_.output<Counters>("counters", std::size_t{1});
  Buffer<Capped> capped_ = plan_.output<Capped>("capped", Count::per_event());
  Buffer<Entry> table_ = plan_.output<Entry>("candidate_table", multiple_of(capacity_, rows_));
  Buffer<Candidate> candidates_ = plan_.output<Candidate>("candidates", capacity_);
  common::Compaction compaction_{plan_, "seeds", Count::per_input()};
};

/// Untangles rivals, and cuts candidates down to the pieces that are their own.
class SelectStep : public GridReader {
 public:
  SelectStep(Plan& plan, const Geometry& geometry) : GridReader(plan, geometry) {
    plan.used_length(pieces_, counters_, &Counters::candidates);
  }

  void enqueue(Step& step) const override {
    const std::size_t tracks = expected_tracks(step);
    step.zero(holders_);
    step.launch<kernels::find_rivals>(tracks, geometry_, table_, claims_, counters_, candidates_);
    launch<kernels::untangle_rivals>(step, tracks, grid(), candidates_, claims_, counters_, table_);
    step.launch<kernels::settle_rivals>(tracks, geometry_, table_, candidates_, counters_, claims_,
                                        holders_);
    launch<kernels::share_clusters>(step, tracks, grid(), parameters_, candidates_, holders_,
                                    counters_, table_);
    step.launch<kernels::select_pieces>(tracks, geometry_, table_, candidates_, claims_, counters_,
                                        pieces_);
  }

 private:
  Buffer<Entry> table_ = plan_.update<Entry>("candidate_table");
  Buffer<Candidate> candidates_ = plan_.update<Candidate>("candidates");
  Buffer<Claim> claims_ = plan_.update<Claim>("claims");
  Buffer<Counters> counters_ = plan_.input<Counters>("counters");
  Buffer<Holders> holders_ = plan_.scratch<Holders>("holders", Count::per_input());
  Buffer<Piece> pieces_ = plan_.output<Piece>("pieces", plan_.capacity("candidates"));
};

}  // namespace gpureco::tpc::detail
