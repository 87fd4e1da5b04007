// The calibration in the fit: the correction of each cluster, and the field along the track.
#ifndef GPURECO_KERNELS_TPC_FIT_MAPS_H
#define GPURECO_KERNELS_TPC_FIT_MAPS_H

#include "Kernels/Tpc/find/estimate.h"
#include "Kernels/Tpc/kernels/filter.h"

GR_FN GR_GLOBAL const Maps* maps_in(GR_GLOBAL const MapWord* words) {
  return (GR_GLOBAL const Maps*)words;
}
GR_FN GR_GLOBAL const int* nodes_at(GR_GLOBAL const Maps* maps, u32 start) {
  return (GR_GLOBAL const int*)maps + start;
}

/// A node, and how far it is from there to the next.
typedef struct Between {
  vint node;
  vfloat share;
} Between;

GR_FN Between between_nodes(MapAxis axis, vfloat value) {
  const vfloat place = vclamp((value - axis.first) * axis.per_step, 0.0F, (float)axis.last_node);
  Between between;
  between.node = vindex_of(place, axis.last_node - 1);
  between.share = place - to_floats(between.node);
  return between;
}

/// The corners come with the second axis running fastest.
GR_FN vfloat bilinear(const vfloat* corners, Between first, Between second) {
  const vfloat low = corners[0] + second.share * (corners[1] - corners[0]);
  const vfloat high = corners[2] + second.share * (corners[3] - corners[2]);
  return low + first.share * (high - low);
}

/// One cluster in each lane, in its wedge's frame.
typedef struct Hits {
  vfloat x, y, z;
  vint row, wedge;
} Hits;

/// The signed part of the words that has `width` bits, and `below` more under it.
GR_FN vfloat component_of(const vint* words, int width, int below, Between pad, Between drift) {
  vfloat corners[4];
  GR_UNROLL for (int k = 0; k < 4; ++k) corners[k] =
      to_floats((words[k] >> below) & ((1 << width) - 1));
  return bilinear(corners, pad, drift) - (float)(1 << (width - 1));
}

/// Takes clusters of the grid to where their charge came from, given their tracks' shifts.
GR_FN void correct(Hits* hits, GR_GLOBAL const Geometry* geometry, GR_GLOBAL const Maps* maps,
                   vfloat shift) {
  const vfloat side = sides_of(hits->z);
  const vint sector = hits->z < 0.0F ? hits->wedge + (int)geometry->wedges : hits->wedge;
  hits->z -= side * shift;
  if (maps->correction_start == 0) return;
  const Between pad = between_nodes(
      maps->pad, 0.5F + 0.5F * side * hits->y / gather_floats(geometry->row_half_width, hits->row));
  const Between drift = between_nodes(maps->drift, geometry->drift_length - side * hits->z);
  const int drift_stride = (int)geometry->rows;
  const int pad_stride = (int)(maps->drift.last_node + 1) * drift_stride;
  const vint first = (sector * (int)(maps->pad.last_node + 1) + pad.node) * pad_stride +
                     drift.node * drift_stride + hits->row;
  GR_GLOBAL const int* nodes = nodes_at(maps, maps->correction_start);
  vint words[4];
  GR_UNROLL for (int k = 0; k < 4; ++k) words[k] =
      gather_ints(nodes + k / 2 * pad_stride + k % 2 * drift_stride, first);
  hits->x += maps->x_unit * component_of(words, correction_x_bits,
                                         correction_y_bits + correction_z_bits, pad, drift);
  hits->y += maps->y_unit * component_of(words, correction_y_bits, correction_z_bits, pad, drift);
  hits->z += maps->z_unit * component_of(words, correction_z_bits, 0, pad, drift);
}

GR_FN Hit corrected_hit(Grid grid, GR_GLOBAL const Maps* maps, int index, float shift) {
  const Hit hit = hit_at(grid, index);
  if (grid.gap == 0.0F) return hit;
  Hits hits = {splat(hit.x), splat(hit.y), splat(hit.z), splat_int((int)row_of(grid.places[index])),
               splat_int((int)hit.wedge)};
  correct(&hits, grid.geometry, maps, splat(shift));
  const Hit corrected = {lane_of(hits.x, 0), lane_of(hits.y, 0), lane_of(hits.z, 0), hit.wedge};
  return corrected;
}

/// Like `initial_estimate`, in the detector's true coordinates.
GR_FN Estimate corrected_estimate(Grid grid, GR_GLOBAL const Maps* maps,
                                  GR_GLOBAL const Entry* column, u32 from_row, u32 to_row,
                                  float shift) {
  const int clusters[3] = {cluster_on(column, from_row), middle_cluster(column, from_row, to_row),
                           cluster_on(column, to_row)};
  Hit hits[3];
  for (int k = 0; k < 3; ++k) hits[k] = corrected_hit(grid, maps, clusters[k], shift);
  return estimate_from(grid.geometry, hits[0], hits[1], hits[2], from_row < to_row);
}

/// What the field does to a track with q/pT = 1 c/GeV, in each cm of the transverse plane.
typedef struct Turning {
  vfloat phi, lambda;
} Turning;

/// `field` is the turning of phi at the origin.
GR_FN Turning turning_at(GR_GLOBAL const Maps* maps, const State* state, float field) {
  const vfloat x = state->x;
  const vfloat y = state->p[p_y];
  const vfloat radius = vmax(vsqrt(x * x + y * y), splat(1e-3F));
  const Between r = between_nodes(maps->r, radius);
  const Between z = between_nodes(maps->z, state->p[p_z]);
  const int r_stride = 2 * (int)(maps->z.last_node + 1);
  GR_GLOBAL const int* nodes = nodes_at(maps, maps->field_start);
  vfloat components[2];
  GR_UNROLL for (int i = 0; i < 2; ++i) {
    vfloat corners[4];
    GR_UNROLL for (int k = 0; k < 4; ++k) corners[k] = vfrom_bits(
        gather_ints(nodes + k / 2 * r_stride + k % 2 * 2 + i, r.node * r_stride + 2 * z.node));
    components[i] = field * bilinear(corners, r, z);
  }
  const vfloat sin_phi = state->p[p_sin_phi];
  const vfloat cos_phi = cos_from_sin(sin_phi);
  const vfloat radial = components[1] / radius;
  const Turning turning = {
      components[0] - state->p[p_tan_lambda] * radial * (x * cos_phi + y * sin_phi),
      radial * (x * sin_phi - y * cos_phi)};
  return turning;
}

/// Turns the track out of the transverse plane, at a constant momentum.
GR_FN void turn_dip(State* state, vfloat angle) {
  const vfloat tan_lambda = state->p[p_tan_lambda];
  state->p[p_tan_lambda] += angle * (1.0F + tan_lambda * tan_lambda);
  state->p[p_q_over_pt] += angle * tan_lambda * state->p[p_q_over_pt];
}

#endif
