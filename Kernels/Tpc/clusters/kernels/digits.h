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
         part.first_moment;
}

/// A sample is a digit's channel and its corrected charge in steps, in one word.
GR_FN u32 channel_of(u32 sample) { return sample >> 16; }
GR_FN u32 charge_of(u32 sample) { return sample & 0xffff; }

GR_FN u32 place_in_order(const DigitColumns* digits, u32 i) {
  return bin_of(digits, i) << 16 | (u32)digits->row[i] << 8 | digits->pad[i];
}

GR_FN void correct_digits(Work work, DigitColumns digits, GR_GLOBAL const u16* adc,
                          GR_GLOBAL const PadPlane* plane, GR_GLOBAL const float* scales,
                          GR_GLOBAL u32* samples, GR_GLOBAL BinRange* bins,
                          GR_GLOBAL Outcome* outcome) {
  const u32 sectors = plane->sectors, channels = plane->channels;
  GR_FOR_EACH (i, work, work.items) {
    const u32 sector = digits.sector[i], pad = digits.pad[i], bin = bin_of(&digits, i);
    const RowChannels row = plane->rows[digits.row[i]];
    const u32 before = i == 0 ? 0 : place_in_order(&digits, i - 1);
    if (sector >= sectors || pad >= row.pads || adc[i] > highest_adc ||
        digits.time[i] - digits.part.first_time >= digits.part.frame_bins || bin < part_margin ||
        bin >= max_part_bins - part_margin || before >= place_in_order(&digits, i)) {
      store_max(&outcome->is_irregular, 1);
      return;
    }
    const u32 channel = row.first + pad;
    samples[i] = channel << 16 |
                 index_of((float)adc[i] * scales[sector * channels + channel] + 0.5F, 0xffff);
    if (before >> 16 != bin) {
      store_max(&bins[bin].begin, i);
      store_max(&bins[(before >> 16) % max_part_bins].end, i);
    }
    if (i + 1 == work.items) store_max(&bins[bin].end, i + 1);
  }
}

#endif
