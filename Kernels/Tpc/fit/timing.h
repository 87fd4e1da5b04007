// When the collision of a time frame's track was. A track that crosses the central electrode tells
// that itself. Any other is taken to come from z = 0, as far as the drift volume allows.
#ifndef GPURECO_KERNELS_TPC_FIT_TIMING_H
#define GPURECO_KERNELS_TPC_FIT_TIMING_H

#include "Kernels/Tpc/fit/maps.h"
#include "Kernels/Tpc/merge/ends.h"

/// The extent of a whole track in the grid, and its clusters on either side of the electrode.
typedef struct Span {
  float nearest, farthest;  ///< |z|
  int before_electrode, after_electrode;
} Span;

GR_FN int cluster_at_end(Pieces pieces, int end) {
  return cluster_on(column_of(pieces, piece_of(end)), row_at(pieces.at[piece_of(end)], end));
}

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

GR_FN float time_of_shift(Grid grid, Slice slice, float shift) {
  return slice.last_time - (shift + grid.geometry->drift_length - grid.gap) / slice.bin_length;
}

/// The correction depends on the shift, and the shift on the correction, so the two take turns.
GR_FN void time_tracks(Work work, Pieces pieces, GR_GLOBAL const MapWord* map_words,
                       GR_GLOBAL const Slice* slice, GR_GLOBAL const Join* joins,
                       GR_GLOBAL const Listing* listings, GR_GLOBAL const Counters* counters,
                       Capacity capacity, GR_GLOBAL Leg* legs, GR_GLOBAL Timing* timings) {
  const int turns = 3;
  const Grid grid = pieces.grid;
  GR_GLOBAL const Maps* maps = maps_in(map_words);
  if (!fits(work, capacity, counters->tracks)) return;
  const float margin = maps->largest_dz + grid.cuts->sagitta_error;
  GR_FOR_EACH (i, work, counters->tracks) {
    const Leg leg = legs[i];
    const Span span = span_of(pieces, joins, listings[i].start.end);
    const float most = span.nearest + margin;
    const float least = min_f(span.farthest - grid.geometry->drift_length - margin, most);
    GR_GLOBAL const Entry* column = column_of(pieces, leg.piece);
    const float side = side_of(hit_at(grid, cluster_on(column, leg.first_row)).z);
    float shift = 0.5F * (least + most);
    for (int turn = 0; turn < turns; ++turn) {
      const Estimate estimate =
          corrected_estimate(grid, maps, column, leg.first_row, leg.last_row, shift);
      shift = span.before_electrode == none
                  ? shift + side * (estimate.start.z - z_from_origin(estimate))
                  : shift_across_electrode(grid, maps, span, estimate.tan_lambda);
      shift = clamp_f(shift, least, most);
    }
    legs[i].shift = shift;
    const Timing timing = {time_of_shift(grid, *slice, shift), time_of_shift(grid, *slice, most),
                           time_of_shift(grid, *slice, least)};
    timings[i] = timing;
  }
}

#endif
