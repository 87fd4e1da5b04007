// Keeps a list in order while the threads of a group append to it.
#ifndef GPURECO_KERNELS_TPC_CLUSTERS_KERNELS_BALLOT_H
#define GPURECO_KERNELS_TPC_CLUSTERS_KERNELS_BALLOT_H

#include "Base/kernel/atomics.h"
#include "Base/kernel/bits.h"

/// A bit for each thread of the largest group.
typedef struct Ballot {
  u32 words[4096 / 32];
} Ballot;

/// This thread's place in a list of `length`, which grows by one for each thread that appends.
/// All threads must call it. It keeps more of a GPU's lanes busy than group_scan does.
GR_FN u32 place_in_list(Work work, GR_LOCAL Ballot* ballot, bool appends, u32* length) {
  u32 place = *length;
  if (!GR_WIDE_GROUPS) {
    *length += appends;
    return place;
  }
  const u32 own_word = work.thread / 32, own_bit = 1U << work.thread % 32;
  if (own_bit == 1) ballot->words[own_word] = 0;
  GR_BARRIER();
  fetch_or_local(&ballot->words[own_word], appends ? own_bit : 0);
  GR_BARRIER();
  for (u32 word = 0; word * 32 < work.threads; ++word) {
    const u32 bits = ballot->words[word];
    if (word == own_word) place = *length + count_ones(bits & (own_bit - 1));
    *length += count_ones(bits);
  }
  GR_BARRIER();
  return place;
}

#endif
