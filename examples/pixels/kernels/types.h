// What the kernels and the host share.
#ifndef PIXELS_KERNELS_TYPES_H
#define PIXELS_KERNELS_TYPES_H

#include "Base/kernel/fixed_sum.h"

GR_NAMESPACE(pixels)

enum { last_module = (1 << 20) - 1, last_pixel = 0xFFFF - 2 };

/// Global frame, mm.
typedef struct Placement {
  float origin[3];  ///< The centre of pixel (0, 0).
  float u_step[3];  ///< To the next pixel in u.
  float v_step[3];
} Placement;

/// Of a cluster, about its first cell. Threads add in any order, so these are no floats.
typedef struct Moments {
  FixedSum charge;
  FixedSum u;  ///< Weighted by charge, as is v.
  FixedSum v;
  u32 cells;
} Moments;

typedef struct Hit {
  u32 module;
  u32 cells;
  float position[3];  ///< Global frame, mm.
} Hit;

GR_END_NAMESPACE

#endif
