// Finds the peaks, and copies out their windows.
//
// A group sweeps over its tile of the part, bin by bin. It draws the digits into an image that has
// the last few bins, and erases them again, so an empty pad costs nothing.
#ifndef GPURECO_KERNELS_TPC_CLUSTERS_KERNELS_PEAKS_H
#define GPURECO_KERNELS_TPC_CLUSTERS_KERNELS_PEAKS_H

#include "Kernels/Tpc/clusters/kernels/ballot.h"
#include "Kernels/Tpc/clusters/kernels/digits.h"

typedef struct Sweep {
  GR_GLOBAL const PadPlane* plane;
  GR_GLOBAL const float* scales;
  GR_GLOBAL const u32* samples;
  GR_GLOBAL const BinRange* bins;
  GR_GLOBAL u16* image;  ///< By [channel][bin % ring_bins].
  GR_GLOBAL WindowBlock* windows;
  u32 room;  ///< In peaks.
  u32 threshold;
} Sweep;

/// One bin of the image. Its channels are `ring_bins` apart.
GR_FN GR_GLOBAL u16* line_of(const Sweep* sweep, u32 bin) { return sweep->image + bin % ring_bins; }

/// Draws a bin's digits with a mask of all ones, and erases them with 0.
GR_FN void draw(Work work, const Sweep* sweep, u32 bin, u32 mask) {
  const BinRange range = sweep->bins[bin];
  GR_GLOBAL u16* line = line_of(sweep, bin);
  GR_FOR_THREADS (i, work, range.begin, range.end) {
    const u32 sample = sweep->samples[i];
    line[(u64)channel_of(sample) * ring_bins] = (u16)(sample & mask);
  }
}

GR_FN u32 highest_of_three(GR_GLOBAL const u16* cell) {
  return max_u(max_u(cell[-ring_bins], cell[0]), cell[ring_bins]);
}

/// The highest of its eight neighbours; of equal ones the first. Most noise is a lone sample,
/// so the threshold is for the peak and its highest neighbour together.
GR_FN bool is_peak(const Sweep* sweep, u32 bin, u32 sample) {
  const u64 at = (u64)channel_of(sample) * ring_bins;
  GR_GLOBAL const u16* cell = line_of(sweep, bin) + at;
  const u32 earlier = max_u(highest_of_three(line_of(sweep, bin - 1) + at), cell[-ring_bins]);
  const u32 later = max_u(highest_of_three(line_of(sweep, bin + 1) + at), cell[ring_bins]);
  const u32 charge = charge_of(sample);
  return (charge > earlier) & (charge >= later) &
         (charge + max_u(earlier, later) >= sweep->threshold);
}

/// Appends the bin's peaks to the `count` of the tile. Those beyond its room are only counted.
GR_FN void list_peaks(Work work, GR_LOCAL Ballot* ballot, const Sweep* sweep, u32 bin, u32* count) {
  const BinRange range = sweep->bins[bin];
  for (u32 first = range.begin; first < range.end; first += work.threads) {
    const u32 i = first + work.thread;
    const bool found = i < range.end && is_peak(sweep, bin, sweep->samples[i]);
    const u32 place = place_in_list(work, ballot, found, count);
    // A lone thread writes in any case: that is cheaper than a branch that cannot be predicted.
    if ((found || !GR_WIDE_GROUPS) && place < sweep->room) {
      sweep->windows[place / block_peaks].digit[place % block_peaks] = (int)i;
    }
  }
}

/// Copies the columns from `first` to before `end` of a peak's window.
GR_FN void copy_columns(const Sweep* sweep, const DigitColumns* digits, u32 bin, u32 peak,
                        u32 first, u32 end) {
  GR_GLOBAL WindowBlock* block = sweep->windows + peak / block_peaks;
  const u32 lane = peak % block_peaks, i = (u32)block->digit[lane];
  const u64 corner = channel_of(sweep->samples[i]) - pad_reach;
  GR_GLOBAL const float* scales = sweep->scales + digits->sector[i] * sweep->plane->channels;
  if (first == 0) block->pass[lane] = sweep->plane->passes[digits->row[i]];
  GR_UNROLL for (u32 column = first; column < end; ++column) {
    u32 cells[window_bins + 1];
    GR_UNROLL for (u32 k = 0; k < window_bins; ++k) {
      cells[k] = line_of(sweep, bin + k - time_reach)[(corner + column) * ring_bins];
    }
    cells[window_bins] = bits_of(scales[corner + column]) == 0;
    GR_UNROLL for (u32 k = 0; k < words_in_column; ++k) {
      block->columns[column][k][lane] = (int)(cells[2 * k] | cells[2 * k + 1] << 16);
    }
  }
}

/// A bin has too few peaks for a wide group, so there a thread takes one column.
GR_FN void copy_windows(Work work, const Sweep* sweep, const DigitColumns* digits, u32 bin,
                        u32 begin, u32 end) {
  const u32 threads = GR_WIDE_GROUPS ? window_pads : 1, columns = window_pads / threads;
  GR_FOR_THREADS (i, work, begin * threads, end * threads) {
    copy_columns(sweep, digits, bin, i / threads, i % threads, i % threads + columns);
  }
}

/// Tiles begin with whole bins, and have about as many digits each.
GR_FN u32 first_bin_of_tile(Work work, const DigitColumns* digits, u32 tile) {
  const Part part = digits->part;
  const u32 first = part.own_begin + tile * ((part.own_end - part.own_begin) / work.groups);
  return tile < work.groups ? bin_of(digits, first) : bin_of(digits, part.own_end - 1) + 1;
}

GR_FN void find_peaks(Work work, GR_LOCAL Ballot* ballot, DigitColumns digits,
                      GR_GLOBAL const PadPlane* plane, GR_GLOBAL const float* scales, u32 threshold,
                      GR_GLOBAL const u32* samples, GR_GLOBAL const BinRange* bins,
                      GR_GLOBAL const Outcome* outcome, Capacity room, GR_GLOBAL u16* images,
                      GR_GLOBAL WindowBlock* windows, GR_GLOBAL TileCounts* counts) {
  if (work.group >= work.items || outcome->is_irregular != 0) return;
  const u32 channels = plane->channels;
  const Sweep sweep = {plane,
                       scales,
                       samples,
                       bins,
                       images + (u64)work.group * channels * ring_bins,
                       windows + (u64)work.group * room.size,
                       room.size * block_peaks,
                       threshold};
  GR_FOR_THREADS (i, work, 0, channels * ring_bins) sweep.image[i] = 0;
  GR_BARRIER();

  const u32 begin = first_bin_of_tile(work, &digits, work.group);
  const u32 end = first_bin_of_tile(work, &digits, work.group + 1);
  for (u32 bin = begin - time_reach; bin < begin + time_reach; ++bin) draw(work, &sweep, bin, ~0U);
  u32 count = 0;
  for (u32 bin = begin; bin < end; ++bin) {
    GR_BARRIER();
    draw(work, &sweep, bin - time_reach - 1, 0);
    draw(work, &sweep, bin + time_reach, ~0U);
    const u32 before = count;
    list_peaks(work, ballot, &sweep, bin, &count);
    GR_BARRIER();
    copy_windows(work, &sweep, &digits, bin, before, min_u(count, sweep.room));
  }
  if (work.thread == 0 && fits(work, room, (count + block_peaks - 1) / block_peaks)) {
    counts[work.group].peaks = count;
  }
}

#endif
