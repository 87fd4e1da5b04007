// Reductions and scans within a group, for `tiles` kernels. They hold barriers, so all threads of
// the group must call them, and all get the result. One GroupScratch serves any number of calls.
//
//     // GR_KERNEL(count_hits, tiles, 128, GR_SHARED(GroupScratch, scratch) ...)
//     u32 own = 0;
//     GR_FOR_THREADS (i, work, begin, end) own += charges[i] > threshold;
//     const u32 hits = group_sum(work, scratch, own);
#ifndef GPURECO_BASE_KERNEL_GROUP_H
#define GPURECO_BASE_KERNEL_GROUP_H

#include "Base/kernel/atomics.h"
#include "Base/kernel/lanes.h"

GR_NAMESPACE(gpureco)

/// A scan takes one square of threads at a time.
enum { gr_side = 16, gr_square = gr_side * gr_side };

typedef struct GroupScratch {
  u64 wide;
  u32 word;
  u32 rows[gr_side];
  u32 cells[gr_square];
  float parts[gr_square];
} GroupScratch;

// group_sum, group_min, group_max and group_or of each thread's u32, and group_sum_u64.
#define GR_REDUCTION(name, Type, member, start, combine)                 \
  GR_FN Type name(Work work, GR_LOCAL GroupScratch* scratch, Type own) { \
    if (work.thread == 0) scratch->member = start;                       \
    GR_BARRIER();                                                        \
    if (own != start) combine(&scratch->member, own);                    \
    GR_BARRIER();                                                        \
    const Type result = scratch->member;                                 \
    GR_BARRIER();                                                        \
    return result;                                                       \
  }
GR_REDUCTION(group_sum, u32, word, 0U, fetch_add_local)
GR_REDUCTION(group_min, u32, word, ~0U, fetch_min_local)
GR_REDUCTION(group_max, u32, word, 0U, fetch_max_local)
GR_REDUCTION(group_or, u32, word, 0U, fetch_or_local)
GR_REDUCTION(group_sum_u64, u64, wide, 0U, add_u64_local)
#undef GR_REDUCTION

/// The sum of `count` floats, in an order that depends on nothing but the count.
GR_FN float group_sum_floats(Work work, GR_LOCAL GroupScratch* scratch,
                             GR_GLOBAL const float* values, u32 count) {
  GR_LOCAL float* parts = scratch->parts;
  for (u32 first = work.thread * GR_LANES; first < gr_square; first += work.threads * GR_LANES) {
    vfloat part = splat(0.0F);
    u32 next = first;
    for (; next + GR_LANES <= count; next += gr_square) part += load_floats(values + next);
    GR_FOR_LANES (lane) {
      parts[first + lane] =
          lane_of(part, lane) + (next + lane < count ? values[next + lane] : 0.0F);
    }
  }
  GR_BARRIER();
  GR_FOR_THREADS (i, work, 0, gr_side) {
    for (u32 row = 1; row < gr_side; ++row) parts[i] += parts[row * gr_side + i];
  }
  GR_BARRIER();
  float sum = 0.0F;
  // Unrolled, because PoCL 3.1 puts barriers into this loop and then loses the caller's next store.
  GR_UNROLL for (u32 i = 0; i < gr_side; ++i) sum += parts[i];
  GR_BARRIER();
  return sum;
}

/// Replaces each of the values by `sum` plus those before it. Returns `sum` plus all.
GR_FN u32 gr_scan_alone(GR_LOCAL u32* values, u32 count, u32 sum) {
  for (u32 i = 0; i < count; ++i) {
    const u32 value = values[i];
    values[i] = sum;
    sum += value;
  }
  return sum;
}

/// The sum of `own` over the threads before this one. `total` gets the sum over all.
GR_FN u32 group_scan(Work work, GR_LOCAL GroupScratch* scratch, u32 own, u32* total) {
  u32 before = 0;
  u32 sum = 0;
  for (u32 first = 0; first < work.threads; first += gr_square) {
    const u32 cells = min_u(work.threads - first, gr_square);
    const u32 rows = (cells + gr_side - 1) / gr_side;
    const u32 cell = work.thread - first;
    if (cell < cells) scratch->cells[cell] = own;
    GR_BARRIER();
    GR_FOR_THREADS (row, work, 0, rows) {
      const u32 begin = row * gr_side;
      scratch->rows[row] = gr_scan_alone(scratch->cells + begin, min_u(cells - begin, gr_side), 0);
    }
    GR_BARRIER();
    for (u32 row = 0; row < rows; ++row) {
      if (cell < cells && cell / gr_side == row) before = sum + scratch->cells[cell];
      sum += scratch->rows[row];
    }
    GR_BARRIER();
  }
  *total = sum;
  return before;
}

/// Replaces each of `count` local values by the sum of those before it, and returns the sum of all.
/// No barrier is needed before or after.
GR_FN u32 group_scan_array(Work work, GR_LOCAL GroupScratch* scratch, GR_LOCAL u32* values,
                           u32 count) {
  const u32 share = (count + work.threads - 1) / work.threads;
  const u32 begin = min_u(work.thread * share, count);
  const u32 length = min_u(count - begin, share);
  GR_BARRIER();
  u32 own = 0;
  for (u32 i = 0; i < length; ++i) own += values[begin + i];
  u32 total = 0;
  gr_scan_alone(values + begin, length, group_scan(work, scratch, own, &total));
  GR_BARRIER();
  return total;
}

GR_END_NAMESPACE

#endif
