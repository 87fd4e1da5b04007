// A kernel that uses debug.h. The test of it knows this file's lines.
#include "Base/kernel/debug.h"

GR_FN void check_and_print(Work work, GR_GLOBAL const float* charges, u32 pads) {
  if (!GR_ASSERT(work, work.items <= min_u(pads, 9))) return;
  GR_FOR_EACH (i, work, work.items) {
    // clang-format off
    GR_ASSERT(work,
              charges[i] >= 0.0F);
    // clang-format on
    if (charges[i] > 2.0F) GR_PRINTF("pad %u of %lu: %.2f\n", i, (u64)pads << 32, charges[i]);
  }
}
