// When the collision of a time frame's track was. A track that crosses the central electrode tells
// that itself. Any other is taken to come from z = 0, as far as the drift volume allows.
#ifndef GPURECO_KERNELS_TPC_TIMING_TIMING_H
#define GPURECO_KERNELS_TPC_TIMING_TIMING_H

#include "Kernels/Tpc/fit/maps.h"
#include "Kernels/Tpc/merge/ends.h"

/// The extent of a whole track in the grid, and its clusters on either side of the electrode.
typedef struct Span {
  float nearest, farthest;  ///< |z|
  int before_electrode, after_electrode;
} Span;

GR_FN Span span_of(Pieces pieces, GR_GLOBAL const Join* joins, int start) {
  Span span = {1e30F, 0.0F, none, none};
  int last = none;
  for (int entry = start; entry != none; entry = joins[other_end(entry)].end) {
    const int first = cluster_at_end(pieces, entry);
    const float first_z = hit_at(pieces.grid, first).z;
    if (last != none && side_of(hit_at(pieces.grid, last).z) != side_of(first_z)) {
      span.before_electrode = last;
      span.after_electrode = first;
    }
    last = cluster_at_end(pieces, other_end(entry));
    const float last_z = hit_at(pieces.grid, last).z;
    span.nearest = min_f(span.nearest, min_f(abs_f(first_z), abs_f(last_z)));
    span.farthest = max_f(span.farthest, max_f(abs_f(first_z), abs_f(last_z)));
  }
  return span;
}

/// The shift at which the two clusters beside the electrode lie on one line.
GR_FN float shift_across_electrode(Grid grid, GR_GLOBAL const Maps* maps, Span span,
                                   float tan_lambda) {
  const Hit before = corrected_hit(grid, maps, span.before_electrode, span.nearest);
  const Hit after = in_wedge(
      grid.geometry, corrected_hit(grid, maps, span.after_electrode, span.nearest), before.wedge);
  const float rise = side_of(hit_at(grid, span.after_electrode).z) * (after.z - before.z);
  return span.nearest + 0.5F * (rise - abs_f(tan_lambda) * chord_between(before, after).length);
}

GR_FN Window window_of(Grid grid, GR_GLOBAL const Maps* maps, Span span) {
  const float margin = grid.cuts->sagitta_error;
  const float most = span.nearest + maps->largest_dz + margin;
  const float least = span.farthest - grid.geometry->drift_length - maps->dz_at_pads - margin;
  const Window window = {min_f(least, most), most, (u32)(span.before_electrode != none)};
  return window;
}

/// A track that would reach beyond the pads ends there, with its last cluster a little before them.
GR_FN float shift_within(Grid grid, Window window, float shift) {
  return clamp_f(shift, window.least + 2.0F * grid.cuts->sagitta_error, window.most);
}

/// Gives each track the shift with which the fit corrects its clusters. The correction changes
/// slowly, so one from the uncorrected clusters does for finding it.
GR_FN void place_tracks(Work work, Pieces pieces, GR_GLOBAL const MapWord* map_words,
                        GR_GLOBAL const Join* joins, GR_GLOBAL const Listing* listings,
                        GR_GLOBAL const Counters* counters, GR_GLOBAL Leg* legs,
                        GR_GLOBAL Window* windows) {
  const Grid grid = pieces.grid;
  GR_GLOBAL const Maps* maps = maps_in(map_words);
  GR_FOR_EACH (i, work, counters->tracks) {
    const Leg leg = legs[i];
    const Span span = span_of(pieces, joins, listings[i].start.end);
    const Window window = window_of(grid, maps, span);
    GR_GLOBAL const Entry* column = column_of(pieces, leg.piece);
    const Estimate rough = initial_estimate(grid, column, leg.first_row, leg.last_row);
    const float side = side_of(rough.start.z);
    float shift = shift_within(grid, window, side * (rough.start.z - z_from_origin(rough)));
    const Estimate better =
        corrected_estimate(grid, maps, column, leg.first_row, leg.last_row, shift);
    shift = window.is_fixed != 0 ? shift_across_electrode(grid, maps, span, better.tan_lambda)
                                 : shift + side * (better.start.z - z_from_origin(better));
    legs[i].shift = shift_within(grid, window, shift);
    windows[i] = window;
  }
}

/// The z at which a fitted track passes the beam line.
GR_FN float z_at_beam(GR_GLOBAL const Track* track, float field) {
  const float pt = sqrt_f(track->px * track->px + track->py * track->py);
  const Estimate estimate = {
      {track->x, track->y, track->z, 0}, 0.0F, track->pz / pt, field / pt, 0.0F};
  return track->z - z_from_origin(estimate);
}

/// Moves each fitted track by what is left to point at z = 0, and turns its shifts into times.
GR_FN void time_tracks(Work work, Pieces pieces, GR_CONSTANT const Parameters* parameters,
                       GR_GLOBAL const Slice* slice, GR_GLOBAL const Leg* legs,
                       GR_GLOBAL const Window* windows, GR_GLOBAL const u32* track_count,
                       GR_GLOBAL Track* tracks, GR_GLOBAL Timing* timings) {
  const Grid grid = pieces.grid;
  const float unshifted =
      slice->last_time - (grid.geometry->drift_length - grid.gap) / slice->bin_length;
  GR_FOR_EACH (i, work, *track_count) {
    const Leg leg = legs[i];
    const Window window = windows[i];
    const float side =
        side_of(hit_at(grid, cluster_on(column_of(pieces, leg.piece), leg.first_row)).z);
    const float miss =
        window.is_fixed != 0 ? 0.0F : side * z_at_beam(tracks + i, parameters->field);
    const float shift = shift_within(grid, window, leg.shift + miss);
    tracks[i].z -= side * (shift - leg.shift);
    const Timing timing = {unshifted - shift / slice->bin_length,
                           unshifted - window.most / slice->bin_length,
                           unshifted - window.least / slice->bin_length};
    timings[i] = timing;
  }
}

#endif
