// What the host and the kernels share. Valid C++ and OpenCL C.
#ifndef VERTEX_FINDER_KERNELS_TYPES_H
#define VERTEX_FINDER_KERNELS_TYPES_H

#include "Kernels/Tpc/event.h"

GR_NAMESPACE(vertex)

#ifndef GR_OPENCL
using gpureco::tpc::Track;
#endif

enum { bin_count = 512 };
GR_DEFINE float bin_width = 0.125F;  // cm
GR_DEFINE float lowest_z = -32.0F;   // cm

/// Of the tracks' z at the beam line.
typedef struct Histogram {
  u32 bins[bin_count];
} Histogram;

typedef struct Vertex {
  float z;     ///< cm
  u32 tracks;  ///< That point at it. With none, z means nothing.
} Vertex;

GR_END_NAMESPACE

#endif
