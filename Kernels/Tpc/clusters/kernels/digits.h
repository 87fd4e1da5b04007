// Checks the digits, corrects their gain, and notes where each bin's digits lie.
#ifndef GPURECO_KERNELS_TPC_CLUSTERS_KERNELS_DIGITS_H
#define GPURECO_KERNELS_TPC_CLUSTERS_KERNELS_DIGITS_H

#include "Base/kernel/lanes.h"
#include "Kernels/Tpc/clusters/kernels/data.h"

typedef struct DigitColumns {
  Part part;
  GR_GLOBAL const u8* sector;
  GR_GLOBAL const u8* row;
  GR_GLOBAL const u8* pad;
  GR_GLOBAL const u32* time;
} DigitColumns;

GR_FN DigitColumns digits_of(Work work, GR_GLOBAL const Part* part, GR_GLOBAL const u8* sector,
                             GR_GLOBAL const u8* row, GR_GLOBAL const u8* pad,
                             GR_GLOBAL const u32* time) {
  (void)work;
  const DigitColumns digits = {*part, sector, row, pad, time};
  return digits;
}

GR_FN u32 bin_of(const DigitColumns* digits, u32 i) {
  const Part part = digits->part;
  return digits->sector[i] * (part.frame_bins + time_reach) + (digits->time[i] - part.first_time) -
         (u32)part.first_moment;
}

/// A sample is a digit's channel and its corrected charge in steps, in one word.
GR_FN u32 channel_of(u32 sample) { return sample >> 16; }
GR_FN u32 charge_of(u32 sample) { return sample & 0xffff; }

/// The digits of one pack. The fields mean nothing in a lane that is not sound.
typedef struct DigitPack {
  vint sector, row, pad, adc, bin;
  vint place;  ///< Rises from each digit to the next.
  vmask is_sound;
} DigitPack;

/// The input has no padding, so a pack at either end of it holds its lanes to `last`.
GR_FN DigitPack load_pack(const DigitColumns* digits, GR_GLOBAL const u16* adc, int first, u32 last,
                          bool is_at_end) {
  const Part part = digits->part;
  vint time = splat_int(0);
  DigitPack pack = {time, time, time, time, time, time, time};
  GR_UNROLL GR_FOR_LANES (lane) {
    const u64 i = is_at_end ? min_u((u32)max_i(first + (int)lane, 0), last) : (u64)first + lane;
    set_int_lane(&pack.sector, lane, digits->sector[i]);
    set_int_lane(&pack.row, lane, digits->row[i]);
    set_int_lane(&pack.pad, lane, digits->pad[i]);
    set_int_lane(&pack.adc, lane, adc[i]);
    set_int_lane(&time, lane, (int)(digits->time[i] - part.first_time));
  }
  const vmask is_in_frame = (time >= 0) & (time < (int)part.frame_bins);
  const vint bin = pack.sector * (int)(part.frame_bins + time_reach) +
                   (is_in_frame ? time : splat_int(0)) - part.first_moment;
  pack.is_sound = is_in_frame & (bin >= (int)part_margin) & (bin < max_part_bins - part_margin);
  pack.bin = bin & (max_part_bins - 1);
  pack.place = pack.bin << 16 | pack.row << 8 | pack.pad;
  return pack;
}

/// Digits out of order may name a bin twice, hence the atomics.
GR_FN void note_new_bins(GR_GLOBAL BinRange* bins, u32 first, vint bin, vint bin_before) {
  if (!any_lane(bin != bin_before)) return;
  GR_FOR_LANES (lane) {
    if (int_lane_of(bin, lane) == int_lane_of(bin_before, lane)) continue;
    store_max(&bins[int_lane_of(bin, lane)].begin, first + lane);
    store_max(&bins[int_lane_of(bin_before, lane)].end, first + lane);
  }
}

/// Returns whether all digits of the pack are sound and in order.
GR_FN bool correct_pack(const DigitColumns* digits, GR_GLOBAL const u16* adc,
                        GR_GLOBAL const PadPlane* plane, GR_GLOBAL const float* scales, u32 first,
                        u32 last, bool is_at_end, GR_GLOBAL u32* samples,
                        GR_GLOBAL BinRange* bins) {
  const DigitPack pack = load_pack(digits, adc, (int)first, last, is_at_end);
  const DigitPack before = load_pack(digits, adc, (int)first - 1, last, is_at_end);
  const vint row = gather_ints(plane->rows, pack.row), index = lane_indices(first);
  const vmask is_in_order = (before.place < pack.place) | (index == 0) | (index > (int)last);
  if (any_lane(!(pack.is_sound & is_in_order & (pack.sector < (int)plane->sectors) &
                 (pack.pad < row >> 16) & (pack.adc <= (int)highest_adc)))) {
    return false;
  }
  const vint channel = (row & 0xffff) + pack.pad;
  const vfloat scale = gather_floats(scales, pack.sector * (int)plane->channels + channel);
  const vint charge = vindex_of(to_floats(pack.adc) * scale + 0.5F, 0xffff);
  store_ints((GR_GLOBAL int*)samples + first, channel << 16 | charge);
  note_new_bins(bins, first, pack.bin, before.bin);
  if (last - first < GR_LANES) store_max(&bins[int_lane_of(pack.bin, GR_LANES - 1)].end, last + 1);
  return true;
}

GR_FN void correct_digits(Work work, DigitColumns digits, GR_GLOBAL const u16* adc,
                          GR_GLOBAL const PadPlane* plane, GR_GLOBAL const float* scales,
                          GR_GLOBAL u32* samples, GR_GLOBAL BinRange* bins,
                          GR_GLOBAL Outcome* outcome) {
  const u32 last = work.items - 1;
  GR_FOR_EACH_PACK (i, work, work.items) {
    const bool is_regular =
        GR_LANES > 1 && i > 0 && last - i >= GR_LANES
            ? correct_pack(&digits, adc, plane, scales, i, last, false, samples, bins)
            : correct_pack(&digits, adc, plane, scales, i, last, true, samples, bins);
    if (!is_regular) store_max(&outcome->is_irregular, 1);
  }
}

#endif
