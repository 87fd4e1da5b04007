// A whole group fits a curve to the rows of one candidate. Sums of floats must keep their order, so
// each thread first works out the terms of some rows, and then adds up one term over all rows.
#ifndef GPURECO_KERNELS_TPC_FIND_ROW_SUMS_H
#define GPURECO_KERNELS_TPC_FIND_ROW_SUMS_H

#include "Base/kernel/atomics.h"
#include "Base/kernel/bits.h"
#include "Kernels/Tpc/find/curve.h"

typedef struct Sums {
  Curve curve;
  float chi2, weight;
} Sums;

enum { terms_of_sums = sizeof(Sums) / sizeof(float) };

typedef union SumsByTerm {
  float terms[terms_of_sums + 1];  ///< An odd length spreads rows over the banks of local memory.
  Sums whole;
} SumsByTerm;

GR_DEFINE Sums no_sums = {{{0.0F}, {0.0F}, {0.0F}, {0.0F}}, 0.0F, 0.0F};

typedef struct RowSums {
  Sample samples[max_rows];
  SumsByTerm before[max_rows + 1];  ///< Of the rows before each.
  float explained[max_rows];        ///< By a break at each row.
  u32 best_key, best_row;
} RowSums;

GR_FN Sums terms_of(Sample sample, float factor) {
  Sums terms = no_sums;
  add_sample(&terms.curve, sample, factor);
  terms.chi2 = factor * chi2_of(sample);
  terms.weight = factor;
  return terms;
}

GR_FN void set_terms(GR_LOCAL RowSums* sums, u32 row, Sums terms) {
  sums->before[row + 1].whole = terms;
}

/// Adds the terms of the rows from `begin` to before `end` to a curve, and returns the result.
GR_FN Sums add_up(Work work, GR_LOCAL RowSums* sums, Curve start, u32 begin, u32 end) {
  const Sums first = {start, 0.0F, 0.0F};
  if (work.thread == 0) sums->before[begin].whole = first;
  GR_BARRIER();
  GR_FOR_THREADS (term, work, 0, terms_of_sums) {
    float sum = sums->before[begin].terms[term];
    for (u32 row = begin + 1; row <= end; ++row) {
      sum += sums->before[row].terms[term];
      sums->before[row].terms[term] = sum;
    }
  }
  GR_BARRIER();
  const Sums all = sums->before[end].whole;
  GR_BARRIER();
  return all;
}

/// The first of the rows whose break explains the most; `end` if none explains more than `least`.
GR_FN u32 best_break(Work work, GR_LOCAL RowSums* sums, float least, u32 begin, u32 end) {
  if (work.thread == 0) {
    sums->best_key = 0;
    sums->best_row = end;
  }
  GR_BARRIER();
  GR_FOR_THREADS (row, work, begin, end) {
    if (sums->explained[row] > least)
      fetch_max_local(&sums->best_key, key_of_float(sums->explained[row]));
  }
  GR_BARRIER();
  GR_FOR_THREADS (row, work, begin, end) {
    if (sums->explained[row] > least && key_of_float(sums->explained[row]) == sums->best_key)
      fetch_min_local(&sums->best_row, row);
  }
  GR_BARRIER();
  return sums->best_row;
}

#endif
