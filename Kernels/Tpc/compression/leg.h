// The track model: a helix in the readout's own coordinates, which a filter with fixed gains keeps
// on the clusters. Distortions, the field and energy loss bend a track slowly, so the filter
// follows them with no map. It shares nothing with the tracker, and must not change within a format
// version.
//
// Each update holds the leg within limits, so that no input can make the arithmetic overflow.
#ifndef GPURECO_KERNELS_TPC_COMPRESSION_LEG_H
#define GPURECO_KERNELS_TPC_COMPRESSION_LEG_H

#include "Kernels/Tpc/compression/integers.h"

enum {
  largest_length = 1 << 28,
  largest_slope = 8 * one,
  largest_bend = 1 << 23,
  largest_time = 1 << (value_bits + 8),
  largest_rate = 1 << 26
};

/// A part of a track that runs outward, at its last cluster. y grows with the pad's number.
typedef struct Leg {
  int clusters;  ///< So far, up to `memory_length`.
  int x, y;
  int slope;    ///< dy/dx, in 2^-16.
  int cos2;     ///< 1 / (1 + slope^2) on the way to the last row, in 2^-16.
  int bend;     ///< d2y/dx2, in 2^-36.
  int time;     ///< In 2^-8 steps.
  int rate;     ///< d time / dx, in 2^-24 steps.
  int spacing;  ///< The mean distance in x between its clusters.
} Leg;

GR_FN int y_of(GR_GLOBAL const Row* row, int pad) {
  return (int)scaled(pad - (row->pads - 1) * (steps_per_pad / 2), row->pad_width, 6);
}

GR_FN int expected_pad(const Leg* leg, GR_GLOBAL const Row* row) {
  const int centre = (row->pads - 1) * (steps_per_pad / 2);
  return centre + limited((scaled(leg->y, row->per_pad_width, 23) + 1) >> 1, centre);
}

/// Charge is not even along the path over a row. So a cluster that is off in y is off along the
/// leg, and in time too. `share` says in 256ths how much of that to expect.
GR_FN int expected_time(const Leg* leg, GR_GLOBAL const Row* row, int pad_miss, int share) {
  const long dx_per_dy = scaled(leg->slope, leg->cos2 * share, 24);
  const long dx = scaled(scaled(pad_miss, row->pad_width, 6), dx_per_dy, 16);
  const int shift = limited(scaled(dx, leg->rate, 16), largest_time);
  return between((leg->time + shift + 128) >> 8, 0, (1 << value_bits) - 1);
}

GR_FN Leg leg_from(GR_GLOBAL const Row* row, int pad, int time) {
  const Leg leg = {1, row->x, y_of(row, pad), 0, one, 0, time * 256, 0, row->pad_length};
  return leg;
}

/// Into the frame of the next sector towards higher pads, for a `turn` of 1, or lower, for -1.
/// Returns the factor by which the path across a row grows.
GR_FN int turn_leg(Leg* leg, GR_GLOBAL const Layout* layout, int turn) {
  const int c = layout->cos_sector;
  const int s = turn * layout->sin_sector;
  const int x = leg->x;
  leg->x = limited(scaled(x, c, 16) + scaled(leg->y, s, 16), 1 << 21);
  leg->y = limited(scaled(leg->y, c, 16) - scaled(x, s, 16), largest_length);
  const int stretch = (1 << 30) / max_i(c + share_of(leg->slope, s), one / 4) * 4;
  leg->slope = limited(scaled(share_of(leg->slope, c) - s, stretch, 16), largest_slope);
  const int cube = share_of(share_of(stretch, stretch), stretch);
  leg->bend = limited(scaled(leg->bend, cube, 16), largest_bend);
  leg->rate = limited(scaled(leg->rate, stretch, 16), largest_rate);
  return stretch;
}

/// Along the helix to a row. Returns the share by which the path across a row has grown. The rate
/// goes with that path, and the bend with its cube.
GR_FN int advance_leg(Leg* leg, GR_GLOBAL const Layout* layout, GR_GLOBAL const Row* row) {
  const int dx = row->x - leg->x;
  const int change = limited(scaled(leg->bend, dx, 20), 4 * one);
  const int slope = leg->slope + (change >> 1);
  leg->cos2 = (1 << 24) / (256 + (int)scaled(slope, slope, 24));
  const int growth = limited(scaled(scaled(slope, change, 16), leg->cos2, 16), one / 4);
  const int rate_change = (int)scaled(leg->rate, growth, 17);
  leg->x = row->x;
  leg->y += share_of(dx, slope);
  leg->slope += change;
  leg->time = limited(leg->time + scaled(leg->rate + rate_change, dx, 16), largest_time);
  const int distance = max_i(dx, row->pad_length);
  leg->spacing += share_of(distance - leg->spacing, layout->reciprocals[leg->clusters]);
  leg->bend += share_of(leg->bend, 3 * growth);
  leg->rate += 2 * rate_change;
  return growth;
}

GR_FN void update_leg(Leg* leg, GR_GLOBAL const Layout* layout, GR_GLOBAL const Row* row, int pad,
                      int time) {
  // A steep leg changes more from row to row, so it forgets sooner and its bend moves more.
  const int memory = min_i(leg->clusters - 1, share_of(memory_length, leg->cos2));
  GR_GLOBAL const Gains* gains = &layout->gains[memory];
  const int bend_boost = 256 + min_i((int)scaled(leg->slope, leg->slope, 25), 1024);
  const int per_spacing = (1 << 30) / leg->spacing;
  const int dy = y_of(row, pad) - leg->y;
  const int dt = time * 256 - leg->time;
  const int slope = limited(scaled(dy, per_spacing, 14), largest_slope);
  const long bend = scaled(slope * bend_boost, per_spacing, 18);
  const long rate = scaled(dt, per_spacing, 14);
  leg->y += share_of(dy, gains->y);
  leg->slope = limited(leg->slope + scaled(slope, gains->slope, 16), largest_slope);
  leg->bend = limited(leg->bend + scaled(bend, gains->bend, 16), largest_bend);
  leg->time += share_of(dt, gains->time);
  leg->rate = limited(leg->rate + scaled(rate, gains->rate, 16), largest_rate);
  leg->clusters = min_i(leg->clusters + 1, memory_length);
}

#endif
