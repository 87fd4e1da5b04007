// What the fit needs of a time frame's cluster, in the bits of its place that would hold x: its
// charge, and the variances that its charge and shape add to the base ones. All three are tiny
// floats, with four bits of exponent.
#ifndef GPURECO_KERNELS_TPC_GRID_PAD_CLUSTER_H
#define GPURECO_KERNELS_TPC_GRID_PAD_CLUSTER_H

#include "Base/kernel/bits.h"
#include "Kernels/Tpc/grid/grid.h"

enum { exponent_bits = 4, charge_bits = 8, variance_bits = 5 };

/// A variance counts in this share of the base one.
GR_DEFINE float variance_unit = 1.0F / 16;

/// A cluster that is wider than usual is fused, or a part of a long one. Its centre is off by this
/// many times the excess. One that is much shorter in time has been cut off.
GR_DEFINE float error_per_excess = 1.5F;
GR_DEFINE float shortest_whole_share = 0.7F;

/// A cluster on the last pad has lost charge over the edge, and is off by so many pads. That is on
/// the same side for many rows, so this errs high.
GR_DEFINE float edge_error_pads = 2.0F;

/// Of a value from 1 to 65,536.
GR_FN vint tiny_floats(vfloat value, int bits) {
  return (vbits_of(vclamp(value, 1.0F, 65535.0F)) - (int)bits_of(1.0F)) >>
         (23 + exponent_bits - bits);
}

/// The middle of the values that have this code.
GR_FN vfloat value_of_tiny(vint code, int bits) {
  const int shift = 23 + exponent_bits - bits;
  return vfrom_bits(((code & ((1 << bits) - 1)) << shift) +
                    (int)(bits_of(1.0F) + (1U << (shift - 1))));
}

/// One cluster in each lane, in the units of the readout.
typedef struct Shapes {
  vint row;
  vfloat pad, sigma_pad, sigma_time, charge;
} Shapes;

GR_FN vint shape_bits(GR_GLOBAL const Geometry* geometry, const Shapes* shapes, float bin_length) {
  const vfloat zero = splat(0.0F);
  const vfloat pad_width = gather_floats(geometry->pad_width, shapes->row);
  const vfloat half_width = gather_floats(geometry->row_half_width, shapes->row);
  const vfloat pads_to_edge = (half_width - vabs(shapes->pad * pad_width - half_width)) / pad_width;
  const vfloat inside = vclamp(1.0F - pads_to_edge, 0.0F, 1.0F);
  const vfloat edge = edge_error_pads * pad_width * inside * inside;
  const float per_excess = geometry->usual_width_y > 0.0F ? error_per_excess : 0.0F;
  const vfloat excess_y =
      per_excess * vmax(shapes->sigma_pad * pad_width - geometry->usual_width_y, zero);
  const vfloat width_z = shapes->sigma_time * bin_length;
  const vmask is_cut_off = width_z < shortest_whole_share * geometry->usual_width_z;
  const vfloat excess_z = per_excess * vmax(width_z - geometry->usual_width_z,
                                            is_cut_off ? geometry->usual_width_z - width_z : zero);
  const ErrorModel y = geometry->error_y;
  const ErrorModel z = geometry->error_z;
  const vfloat drift =
      geometry->drift_length * reference_charge / vmax(shapes->charge, splat(1.0F));
  const vfloat variance_y = y.diffusion * drift + excess_y * excess_y + edge * edge;
  const vfloat variance_z = z.diffusion * drift + excess_z * excess_z;
  const vint added_y = tiny_floats(variance_y / (variance_unit * y.base), variance_bits);
  const vint added_z = tiny_floats(variance_z / (variance_unit * z.base), variance_bits);
  return (added_y << (int)variance_bits | added_z) << (int)charge_bits |
         tiny_floats(shapes->charge, charge_bits);
}

GR_FN vfloat charges_of(vint places) { return value_of_tiny(places, charge_bits); }

GR_FN vfloat added_variances_y(GR_GLOBAL const Geometry* geometry, vint places) {
  return value_of_tiny(places >> (int)(charge_bits + variance_bits), variance_bits) *
         (variance_unit * geometry->error_y.base);
}
GR_FN vfloat added_variances_z(GR_GLOBAL const Geometry* geometry, vint places) {
  return value_of_tiny(places >> (int)charge_bits, variance_bits) *
         (variance_unit * geometry->error_z.base);
}

#endif
