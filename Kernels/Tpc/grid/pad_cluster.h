// What the fit needs of a time frame's cluster, in the bits of its place that would hold x: its
// charge, as a tiny float with four bits of exponent, and its two widths.
#ifndef GPURECO_KERNELS_TPC_GRID_PAD_CLUSTER_H
#define GPURECO_KERNELS_TPC_GRID_PAD_CLUSTER_H

#include "Base/kernel/bits.h"
#include "Kernels/Tpc/grid/grid.h"
#include "Kernels/Tpc/kernels/material.h"

enum { charge_bits = 8, charge_shift = 23 + 4 - charge_bits };
enum { width_bits = 5, width_mask = (1 << width_bits) - 1, steps_in_usual_width = 12 };

/// A cluster that is wider than usual is fused, or a part of a long one. Its centre is off by this
/// many times the excess. One that is much shorter in time has been cut off.
GR_DEFINE float error_per_excess = 1.5F;
GR_DEFINE float shortest_whole_share = 0.7F;

/// A cluster on the last pad has lost charge over the edge, and is off by so many pads. That is on
/// the same side for many rows, so this errs high.
GR_DEFINE float edge_error_pads = 2.0F;

/// One cluster in each lane, in the units of the readout.
typedef struct Shapes {
  vint row;
  vfloat sigma_pad, sigma_time, charge;
} Shapes;

/// Where no usual width is known, every cluster has it.
GR_FN vint width_steps(vfloat width, float usual) {
  if (usual == 0.0F) return splat_int(steps_in_usual_width);
  return vindex_of(width * ((float)steps_in_usual_width / usual), width_mask);
}

GR_FN vint shape_bits(GR_GLOBAL const Geometry* geometry, const Shapes* shapes, float bin_length) {
  const vfloat pad_width = gather_floats(geometry->pad_width, shapes->row);
  const vint y = width_steps(shapes->sigma_pad * pad_width, geometry->usual_width_y);
  const vint z = width_steps(shapes->sigma_time * bin_length, geometry->usual_width_z);
  const vint charge = vbits_of(vclamp(shapes->charge, 1.0F, 65535.0F)) - (int)bits_of(1.0F);
  return (y << (int)width_bits | z) << (int)charge_bits | charge >> (int)charge_shift;
}

/// The middles of the values that have these bits.
typedef struct PadCluster {
  vfloat charge;
  vfloat width_y, width_z;  ///< In usual widths.
  vfloat pads_to_edge;      ///< From the centre of the row's last pad.
} PadCluster;

GR_FN vfloat width_in(vint bits) {
  return (to_floats(bits & (int)width_mask) + 0.5F) * (1.0F / (float)steps_in_usual_width);
}

GR_FN PadCluster pad_cluster_of(GR_GLOBAL const Geometry* geometry, vint place, vint row,
                                vfloat y) {
  const PadCluster cluster = {vfrom_bits(((place & ((1 << charge_bits) - 1)) << (int)charge_shift) +
                                         (int)(bits_of(1.0F) + (1U << (charge_shift - 1)))),
                              width_in(place >> (int)charge_bits >> (int)width_bits),
                              width_in(place >> (int)charge_bits),
                              (gather_floats(geometry->row_half_width, row) - vabs(y)) /
                                  gather_floats(geometry->pad_width, row)};
  return cluster;
}

/// What a cluster's charge and shape add to the variances that its track's angles give.
GR_FN Resolution added_variances(GR_GLOBAL const Geometry* geometry, const PadCluster* cluster,
                                 vint row) {
  const vfloat zero = splat(0.0F);
  const vfloat inside = vclamp(1.0F - cluster->pads_to_edge, 0.0F, 1.0F);
  const vfloat edge = edge_error_pads * gather_floats(geometry->pad_width, row) * inside * inside;
  const vfloat lack = cluster->width_z < shortest_whole_share ? 1.0F - cluster->width_z : zero;
  const vfloat excess_y =
      error_per_excess * geometry->usual_width_y * vmax(cluster->width_y - 1.0F, zero);
  const vfloat excess_z =
      error_per_excess * geometry->usual_width_z * vmax(cluster->width_z - 1.0F, lack);
  const vfloat drift = geometry->drift_length * reference_charge / cluster->charge;
  const Resolution added = {geometry->error_y.diffusion * drift + excess_y * excess_y + edge * edge,
                            geometry->error_z.diffusion * drift + excess_z * excess_z};
  return added;
}

#endif
