// Which items a launch and a group work on.
#ifndef GPURECO_KERNELS_COMMON_KERNELS_EXTENT_H
#define GPURECO_KERNELS_COMMON_KERNELS_EXTENT_H

#include "Base/kernel/dialect.h"
#include "Kernels/Common/kernels/data.h"

/// The number of items. A count that the buffers cannot hold fails the event, and gives 0.
GR_FN u32 items_in_use(Work work, Extent extent, GR_GLOBAL const u32* count) {
  if (extent.is_counted == 0) return extent.room;
  if (*count <= extent.room) return *count;
  if (is_first_thread(work)) raise_error(work, count_too_large, *count, extent.room, 0);
  return 0;
}

typedef struct Share {
  u32 begin, end;
} Share;

/// This group's part, when `count` items are dealt out in order, in runs of whole tiles.
GR_FN Share share_of(Work work, u32 count, u32 tile) {
  const u32 size = ((max_u(count, 1) - 1) / tile / work.groups + 1) * tile;
  const Share share = {min_u(work.group * size, count), min_u((work.group + 1) * size, count)};
  return share;
}

#endif
