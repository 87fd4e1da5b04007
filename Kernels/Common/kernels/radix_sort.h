// A stable radix sort. A survey finds the bits in which the keys differ. Each pass then moves the
// items by one digit, in three launches; the passes that the keys do not need return at once.
//
// Wide groups go from the lowest digit to the highest, which keeps all of them busy whatever the
// keys. A CPU makes one pass, by the highest digit, and sorts each part where it lies in the cache.
// A stable sort has only one result, so both give the same.
//
// Even passes write the spare buffers, odd ones the output, which may thus be the input too.
#ifndef GPURECO_KERNELS_COMMON_KERNELS_RADIX_SORT_H
#define GPURECO_KERNELS_COMMON_KERNELS_RADIX_SORT_H

#include "Base/kernel/group.h"
#include "Kernels/Common/kernels/extent.h"
#include "Kernels/Common/kernels/radix_split.h"

GR_FN void survey_keys(Work work, GR_LOCAL GroupScratch* scratch, GR_GLOBAL const Key* keys,
                       Extent extent, GR_GLOBAL const u32* count, GR_GLOBAL Survey* survey) {
  const u32 items = items_in_use(work, extent, count);
  const Share share = share_of(work, items, sort_tile_size);
  const Trend own = trend_of(keys, max_u(share.begin, 1) + work.thread, share.end, work.threads);
  const u32 low = group_or(work, scratch, (u32)own.varying);
  const u32 high = group_or(work, scratch, (u32)((u64)own.varying >> 32));
  const u32 rises = group_or(work, scratch, own.rises);
  const u32 falls = group_or(work, scratch, own.falls);
  if (work.thread != 0) return;
  fetch_or(&survey->varying[0], low);
  fetch_or(&survey->varying[1], high);
  fetch_or(&survey->rises, rises);
  fetch_or(&survey->falls, falls);
  if (work.group == 0) survey->count = items;
}

enum { no_pass = 64 };

/// Whether a CPU need only turn the items round.
GR_FN bool is_backwards(GR_GLOBAL const Survey* survey) {
  return !GR_WIDE_GROUPS && survey->rises == 0 && survey->falls != 0;
}

/// The lowest bit of the digit that a pass sorts by, or no_pass.
GR_FN u32 shift_of_pass(GR_GLOBAL const Survey* survey, u32 pass) {
  if (survey->falls == 0 || is_backwards(survey)) return no_pass;
  u64 left = ((u64)survey->varying[1] << 32) | survey->varying[0];
  if (!GR_WIDE_GROUPS) {
    return pass == 0 ? max_u(bits_needed(left), digit_bits) - digit_bits : (u32)no_pass;
  }
  for (; left != 0; --pass) {
    const u32 shift = bits_needed(left & (0 - left)) - 1;
    if (pass == 0) return shift;
    left &= ~((u64)(digit_values - 1) << shift);
  }
  return no_pass;
}

GR_FN u32 digit_of(Key key, u32 shift) { return (u32)(key >> shift) & (digit_values - 1); }

/// Neighbours are counted in different copies, so that a run of equal digits waits for nothing.
enum { tally_copies = 4, tally_size = tally_copies * (int)digit_values };
typedef struct Tally {
  u32 counts[tally_size];
} Tally;

/// counts[digit * groups + group] gets the number of the group's keys with that digit.
GR_FN void count_digits(Work work, GR_LOCAL Tally* tally, GR_GLOBAL const Survey* survey, u32 pass,
                        GR_GLOBAL const Key* keys, GR_GLOBAL u32* counts) {
  const u32 shift = shift_of_pass(survey, pass);
  if (shift == no_pass) return;
  const Share share = share_of(work, survey->count, sort_tile_size);
  GR_FOR_THREADS (i, work, 0, tally_size) tally->counts[i] = 0;
  GR_BARRIER();
  GR_FOR_THREADS (i, work, share.begin, share.end) {
    fetch_add_local(&tally->counts[i % tally_copies * digit_values + digit_of(keys[i], shift)], 1);
  }
  GR_BARRIER();
  GR_FOR_THREADS (digit, work, 0, digit_values) {
    u32 sum = 0;
    for (u32 copy = 0; copy < tally_copies; ++copy)
      sum += tally->counts[copy * digit_values + digit];
    counts[digit * work.groups + work.group] = sum;
  }
}

typedef struct Row {
  GroupScratch scratch;
  u32 counts[max_groups];
} Row;

/// One group for each digit turns its counts into the sums of those before, and a total.
GR_FN void scan_digits(Work work, GR_LOCAL Row* row, GR_GLOBAL const Survey* survey, u32 pass,
                       u32 groups, GR_GLOBAL u32* counts, GR_GLOBAL u32* totals) {
  if (shift_of_pass(survey, pass) == no_pass) return;
  GR_GLOBAL u32* own = counts + work.group * groups;
  GR_FOR_THREADS (i, work, 0, groups) row->counts[i] = own[i];
  const u32 total = group_scan_array(work, &row->scratch, row->counts, groups);
  GR_FOR_THREADS (i, work, 0, groups) own[i] = row->counts[i];
  if (work.thread == 0) totals[work.group] = total;
}

/// The items that a pass reads. Without values, an item's value is its index.
typedef struct Source {
  GR_GLOBAL const Key* keys;
  GR_GLOBAL const u32* values;
  bool has_values;
} Source;

GR_FN void move_item(Source from, u32 i, Items to, u32 place) {
  const Key key = from.keys[i];
  to.values[place] = from.has_values ? from.values[i] : i;
  to.keys[place] = key;
}

/// So many threads of a wide group move one item each at a time.
enum { ranked_words = 8, max_ranked = 32 * ranked_words };

typedef struct Ranking {
  GroupScratch scratch;
  u32 places[digit_values];                 ///< Where the group's next item of each digit goes.
  u32 holders[ranked_words][digit_values];  ///< A bit for each thread whose item has that digit.
} Ranking;

/// An item's rank among those of its digit is the number of holders before its own thread.
GR_FN void move_together(Work work, GR_LOCAL Ranking* ranking, Source from, Items to, Share share,
                         u32 shift) {
  GR_FOR_THREADS (digit, work, 0, digit_values) {
    for (u32 w = 0; w < ranked_words; ++w) ranking->holders[w][digit] = 0;
  }
  GR_BARRIER();
  const u32 word = work.thread / 32;
  const u32 bit = 1U << (work.thread % 32);
  const u32 movers = min_u(work.threads, max_ranked);
  for (u32 first = share.begin; first < share.end; first += movers) {
    const bool moves = work.thread < min_u(share.end - first, movers);
    const u32 digit = moves ? digit_of(from.keys[first + work.thread], shift) : 0;
    if (moves) fetch_or_local(&ranking->holders[word][digit], bit);
    GR_BARRIER();
    if (moves) {
      u32 place = ranking->places[digit] + count_ones(ranking->holders[word][digit] & (bit - 1));
      for (u32 w = 0; w < word; ++w) place += count_ones(ranking->holders[w][digit]);
      move_item(from, first + work.thread, to, place);
    }
    GR_BARRIER();
    if (moves) {
      fetch_add_local(&ranking->places[digit], 1);
      fetch_and_local(&ranking->holders[word][digit], ~bit);
    }
    GR_BARRIER();
  }
}

GR_FN void move_by_digit(Work work, GR_LOCAL Ranking* ranking, GR_GLOBAL const Survey* survey,
                         u32 pass, GR_GLOBAL const u32* counts, GR_GLOBAL const u32* totals,
                         GR_GLOBAL const Key* keys, GR_GLOBAL const u32* values, u32 has_values,
                         GR_GLOBAL Key* to_keys, GR_GLOBAL u32* to_values) {
  const u32 shift = shift_of_pass(survey, pass);
  const Share share = share_of(work, survey->count, sort_tile_size);
  if (shift == no_pass || share.begin == share.end) return;
  GR_FOR_THREADS (digit, work, 0, digit_values) ranking->places[digit] = totals[digit];
  group_scan_array(work, &ranking->scratch, ranking->places, digit_values);
  GR_FOR_THREADS (digit, work, 0, digit_values) {
    ranking->places[digit] += counts[digit * work.groups + work.group];
  }
  const Source from = {keys, values, has_values != 0};
  const Items to = {to_keys, to_values};
  if (GR_WIDE_GROUPS) {
    move_together(work, ranking, from, to, share, shift);
    return;
  }
  for (u32 i = share.begin; i < share.end; ++i) {
    move_item(from, i, to, ranking->places[digit_of(keys[i], shift)]++);
  }
}

/// On a CPU: sorts the parts that the one pass has left in `spare`, each in one group.
GR_FN void sort_parts(Work work, GR_GLOBAL const u32* totals, Items spare, Items sorted) {
  for (u32 digit = 0, begin = 0; digit < digit_values; begin += totals[digit++]) {
    if (digit * work.groups / digit_values != work.group) continue;
    sort_alone(spare, sorted, begin, begin + totals[digit]);
  }
}

/// Brings the items into the output, from wherever the last pass has left them.
GR_FN void finish_sort(Work work, GR_GLOBAL const Survey* survey, GR_GLOBAL const u32* totals,
                       GR_GLOBAL const Key* keys, GR_GLOBAL const u32* values, u32 has_values,
                       GR_GLOBAL Key* spare_keys, GR_GLOBAL u32* spare_values,
                       GR_GLOBAL Key* sorted_keys, GR_GLOBAL u32* sorted_values) {
  u32 passes = 0;
  while (shift_of_pass(survey, passes) != no_pass) ++passes;
  const Items sorted = {sorted_keys, sorted_values};
  const Items spare = {spare_keys, spare_values};
  if (is_backwards(survey)) {
    if (work.group != 0) return;
    const Source given = {keys, values, has_values != 0};
    for (u32 i = 0, count = survey->count; i < count; ++i) move_item(given, i, spare, i);
    turn_round(spare, sorted, 0, survey->count);
  } else if (!GR_WIDE_GROUPS && passes != 0) {
    sort_parts(work, totals, spare, sorted);
  } else if (passes == 0 || passes % 2 == 1) {
    const Source from = {passes == 0 ? keys : spare_keys, passes == 0 ? values : spare_values,
                         passes != 0 || has_values != 0};
    const Share share = share_of(work, survey->count, sort_tile_size);
    GR_FOR_THREADS (i, work, share.begin, share.end) move_item(from, i, sorted, i);
  }
}

#endif
