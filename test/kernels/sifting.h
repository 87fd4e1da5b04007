// Kernels for a chain that takes batches.
#include "Base/kernel/dialect.h"

GR_FN void calibrate(Work work, GR_GLOBAL const u32* gains, u32 channel_count,
                     GR_GLOBAL const u32* pedestal, GR_GLOBAL const u32* channels,
                     GR_GLOBAL const u16* charges, GR_GLOBAL u32* signals,
                     GR_GLOBAL u32* occupancy) {
  GR_FOR_EACH (i, work, work.items) {
    fetch_add(&occupancy[channels[i] % 4], 1);
    if (channels[i] < channel_count) {
      signals[i] = gains[channels[i]] * charges[i] + *pedestal;
    } else {
      raise_error(work, no_such_channel, channels[i], 0, 0);
    }
  }
}

GR_FN void halve_even(Work work, GR_GLOBAL u32* signals, GR_GLOBAL u32* changed) {
  GR_FOR_EACH (i, work, work.items) {
    if (signals[i] % 2 != 0) continue;
    signals[i] /= 2;
    store_max(changed, 1);
  }
}

/// Its items are the events.
GR_FN void keep_above(Work work, GR_CONSTANT const u32* threshold, GR_GLOBAL const u32* signals,
                      GR_GLOBAL const u32* starts, Capacity room, GR_GLOBAL u32* kept,
                      GR_GLOBAL u32* kept_starts) {
  if (!is_first_thread(work) || !fits(work, room, starts[work.items])) return;
  u32 count = 0;
  for (u32 event = 0; event < work.items; ++event) {
    kept_starts[event] = count;
    for (u32 i = starts[event]; i < starts[event + 1]; ++i) {
      if (signals[i] > *threshold) kept[count++] = signals[i];
    }
  }
  kept_starts[work.items] = count;
}

/// Sums up each event. Another module has a kernel of this name.
GR_FN void mix_in(Work work, GR_GLOBAL const u32* kept, GR_GLOBAL const u32* starts,
                  GR_GLOBAL u32* sums) {
  GR_FOR_EACH (event, work, work.items) {
    u32 sum = 0;
    for (u32 i = starts[event]; i < starts[event + 1]; ++i) sum += kept[i];
    sums[event] = sum;
  }
}
