// What the common kernels share with the host code that launches them.
#ifndef GPURECO_KERNELS_COMMON_KERNELS_DATA_H
#define GPURECO_KERNELS_COMMON_KERNELS_DATA_H

#include "Base/kernel/types.h"

GR_NAMESPACE(gpureco::common::detail)

/// A group scans one tile, and a thread one strip of it. With an odd strip length, neighbouring
/// threads use different banks of local memory.
enum { strip_length = 33, strips_per_tile = 64, tile_size = strip_length * strips_per_tile };

typedef struct ScanTile {
  u32 offset;  ///< The sum of all earlier tiles.
  u32 strips[strips_per_tile];
  u32 values[tile_size];
} ScanTile;

enum { largest_uncrowded_bucket = 48 };

GR_END_NAMESPACE

#endif
