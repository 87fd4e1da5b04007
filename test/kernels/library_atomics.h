// Kernels that use atomics.h, fixed_sum.h and group.h.
#include "Base/kernel/atomics.h"
#include "Base/kernel/group.h"

GR_FN void apply_atomics(Work work, GR_GLOBAL const u32* words, GR_GLOBAL Tallies* tallies) {
  GR_FOR_EACH (i, work, work.items) {
    add_u64(&tallies->sum, (u64)words[i] << (i % 8));
    fetch_min(&tallies->min, words[i]);
    fetch_max(&tallies->max, words[i]);
    fetch_or(&tallies->any, words[i]);
    fetch_and(&tallies->all, words[i]);
    fetch_min_i(&tallies->signed_min, (int)words[i]);
    fetch_max_i(&tallies->signed_max, (int)words[i]);
  }
}

/// Union-find: the root of a set is its smallest member.
GR_FN void unite_pairs(Work work, GR_GLOBAL const u32* pairs, GR_GLOBAL u32* parents) {
  GR_FOR_EACH (i, work, work.items) {
    for (u32 a = pairs[2 * i], b = pairs[2 * i + 1]; a != b;) {
      const u32 high = max_u(a, b);
      a = min_u(a, b);
      b = load_atomic(&parents[high]);
      if (b == high) b = compare_and_swap(&parents[high], high, a);
    }
  }
}

GR_FN void add_terms(Work work, GR_GLOBAL const float* terms, GR_GLOBAL FixedSum* sum) {
  GR_FOR_EACH (i, work, work.items) add_fixed(sum, terms[i]);
}

typedef struct GroupMemory {
  GroupScratch scratch;
  u32 words[words_in_group];
  u32 claim;
} GroupMemory;

/// Scans the words in place. `all` gets their total, and signed_max the winners of a local claim.
GR_FN void combine_in_group(Work work, GR_LOCAL GroupMemory* memory, GR_GLOBAL u32* words,
                            GR_GLOBAL Tallies* tallies) {
  Tallies own = {0, ~0U, 0, 0, 0, 0, 0};
  if (work.thread == 0) memory->claim = 0;
  GR_FOR_THREADS (i, work, 0, words_in_group) {
    memory->words[i] = words[i];
    own.sum += words[i];
    own.min = min_u(own.min, words[i]);
    own.max = max_u(own.max, words[i]);
    own.any |= words[i];
  }
  GR_LOCAL GroupScratch* scratch = &memory->scratch;
  own.sum = group_sum_u64(work, scratch, own.sum);
  own.min = group_min(work, scratch, own.min);
  own.max = group_max(work, scratch, own.max);
  own.any = group_or(work, scratch, own.any);
  own.signed_max = (int)group_sum(work, scratch, compare_and_swap_local(&memory->claim, 0, 1) == 0);
  own.all = group_scan_array(work, scratch, memory->words, words_in_group);
  GR_FOR_THREADS (i, work, 0, words_in_group) words[i] = memory->words[i];
  if (work.thread == work.threads - 1) *tallies = own;
}
