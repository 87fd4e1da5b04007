// The seeds of a pass: a bit for each of its clusters, and counts of these bits. Seeds are added in
// any order and looked up in that of their clusters, so no launch is spent on listing them.
#ifndef GPURECO_KERNELS_TPC_FIND_SEED_SET_H
#define GPURECO_KERNELS_TPC_FIND_SEED_SET_H

#include "Base/kernel/atomics.h"
#include "Base/kernel/bits.h"
#include "Kernels/Tpc/grid/grid.h"

typedef struct SeedSet {
  Run band;  ///< The clusters in the rows of the pass.
  u32 blocks;
  GR_GLOBAL u32* block_counts;
  GR_GLOBAL u32* part_counts;
  GR_GLOBAL u32* words;
} SeedSet;

GR_FN SeedSet seed_set_of(Grid grid, GR_CONSTANT const Pass* pass, GR_GLOBAL SeedWord* memory) {
  const Run band = {row_start(grid, pass->first_row), row_start(grid, pass->last_row + 1)};
  const u32 blocks = (band.end - band.begin) / seed_block_clusters + 1;
  GR_GLOBAL u32* words = &memory->bits;
  const SeedSet set = {band, blocks, words, words + blocks, words + blocks * (1 + seed_fan)};
  return set;
}

GR_FN void clear_seeds(Work work, SeedSet set) {
  clear_words(work, set.block_counts, set.blocks * seed_block_words);
}

GR_FN void add_seed(SeedSet set, u32 cluster) {
  const u32 bit = cluster - set.band.begin;
  fetch_or(&set.words[bit / seed_fan], 1U << (bit % seed_fan));
  fetch_add(&set.part_counts[bit / (seed_fan * seed_fan)], 1);
  fetch_add(&set.block_counts[bit / seed_block_clusters], 1);
}

GR_FN u32 seed_count(SeedSet set) {
  u32 count = 0;
  for (u32 block = 0; block < set.blocks; ++block) count += set.block_counts[block];
  return count;
}

/// The cluster of the seed that has `before` others before it.
GR_FN int seed_at(SeedSet set, u32 before) {
  u32 at = 0;
  for (; set.block_counts[at] <= before; ++at) before -= set.block_counts[at];
  for (at *= seed_fan; set.part_counts[at] <= before; ++at) before -= set.part_counts[at];
  for (at *= seed_fan; count_ones(set.words[at]) <= before; ++at)
    before -= count_ones(set.words[at]);
  u32 word = set.words[at];
  for (; before > 0; --before) word &= word - 1;
  return (int)(set.band.begin + at * seed_fan + trailing_zeros(word));
}

#endif
